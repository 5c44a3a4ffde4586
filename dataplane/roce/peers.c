/* The paths to other ports, and the frames that wait for them while others go by. */
#include "dataplane/roce/internal.h"
#include "dataplane/wire/gid_table.h"

enum {
	/* With this many frames waiting, the outside is held back. */
	HELD_MAX = 256
};

static void ask(struct peer *peer)
{
	struct roce *roce = peer->roce;

	roce->counters[ROCE_PATH_QUERIES]++;
	sa_find_path(&roce->mad, &peer->query, &peer->gid,
		     roce->qp.port->settings.pkeys[roce->qp.pkey_index]);
}

/* A solicitation for an address that proves to be no GID is no loss. */
static void drop_frame(void *data, void *context)
{
	g_autoptr(GBytes) frame = data;
	struct roce *roce = context;
	struct rocev2_packet packet;
	size_t size;
	const uint8_t *bytes = g_bytes_get_data(frame, &size);

	roce->peers.held--;
	if (rocev2_parse(&packet, bytes + ETH_HLEN, size - ETH_HLEN) == ROCEV2_SOUND)
		roce->counters[ROCE_DROP_NO_PATH]++;
}

/* Only ports that exist are kept, so the table is no larger than the subnet. */
static void forget(struct peer *peer)
{
	struct peers *peers = &peer->roce->peers;

	sa_cancel(&peer->query);
	g_queue_foreach(&peer->backlog, drop_frame, peer->roce);
	g_queue_clear(&peer->backlog);
	TAILQ_REMOVE(&peers->all, peer, link);
	g_hash_table_remove(peers->by_gid, &peer->gid);
}

static void open_path(struct peer *peer, const struct sa_destination *path)
{
	peer->path = *path;
	peer->is_usable = peer->is_fresh = true;
	while (peer->backlog.length)
		g_queue_push_tail(&peer->roce->peers.released, g_queue_pop_head(&peer->backlog));
}

/* Traffic outlives the manager, so its silence does not end a path that we have. */
static void path_found(struct sa_query *query, enum sa_outcome outcome,
		       const struct sa_destination *answer)
{
	struct peer *peer = owner_of(query, struct peer, query);
	struct roce *roce = peer->roce;

	if (answer)
		open_path(peer, answer);
	else if (outcome == SA_REFUSED || !peer->is_usable)
		forget(peer);
	roce_sender_kick(roce);
}

static struct peer *add(struct roce *roce, const union ib_gid *gid)
{
	struct peer *peer = g_new(struct peer, 1);

	*peer = (struct peer){ .roce = roce, .gid = *gid, .query.done = path_found };
	g_hash_table_insert(roce->peers.by_gid, &peer->gid, peer);
	TAILQ_INSERT_TAIL(&roce->peers.all, peer, link);
	return peer;
}

const struct sa_destination *peers_path(struct roce *roce, const union ib_gid *gid)
{
	struct peer *peer = g_hash_table_lookup(roce->peers.by_gid, gid);

	if (unlikely(!peer))
		peer = add(roce, gid);
	if (unlikely(!peer->is_fresh) && !sa_is_pending(&peer->query))
		ask(peer);
	if (likely(peer->is_usable))
		return &peer->path;
	g_queue_push_tail(&peer->backlog, g_bytes_new(roce->sender.frame, roce->sender.size));
	roce->peers.held++;
	return NULL;
}

bool peers_can_hold(const struct roce *roce)
{
	return roce->peers.held < HELD_MAX;
}

GBytes *peers_take_released(struct roce *roce)
{
	if (likely(!roce->peers.released.length))
		return NULL;
	roce->peers.held--;
	return g_queue_pop_head(&roce->peers.released);
}

void peers_reset(struct roce *roce, bool keep_using)
{
	struct peer *peer;

	TAILQ_FOREACH(peer, &roce->peers.all, link) {
		peer->is_fresh = false;
		peer->is_usable &= keep_using;
		if (peer->backlog.length)
			ask(peer);
		else
			sa_cancel(&peer->query);
	}
}

void peers_init(struct roce *roce)
{
	roce->peers.by_gid = g_hash_table_new_full(gid_key_hash, gid_keys_equal, NULL, g_free);
	TAILQ_INIT(&roce->peers.all);
}

void peers_clear(struct roce *roce)
{
	while (!TAILQ_EMPTY(&roce->peers.all))
		forget(TAILQ_FIRST(&roce->peers.all));
	g_queue_clear_full(&roce->peers.released, (GDestroyNotify)g_bytes_unref);
	g_hash_table_unref(roce->peers.by_gid);
}
