/* The ports that ARP and neighbour discovery have named, and the paths to them. */
#include "dataplane/ipoib/internal.h"

enum {
	NEIGHBORS_MAX = IB_LID_UNICAST_MAX
};

struct neighbor {
	struct destination destination;
	bool path_is_fresh;
	struct ipoib_address address;
	struct mac mac;
	uint64_t mac_number;
	uint16_t source_lid; /* that its packets come from; 0 until one has */
};

static struct neighbor *neighbor_of(struct destination *destination)
{
	return owner_of(destination, struct neighbor, destination);
}

static struct neighbor *find(const struct ipoib *ipoib, struct mac mac)
{
	return g_hash_table_lookup(ipoib->neighbors.by_mac, &(uint64_t){ mac_to_number(mac) });
}

static struct neighbor *find_by_lid(const struct ipoib *ipoib, uint16_t lid)
{
	return g_hash_table_lookup(ipoib->neighbors.by_lid, GUINT_TO_POINTER(lid));
}

void neighbors_ask(struct destination *destination)
{
	struct neighbor *neighbor = neighbor_of(destination);
	struct ipoib *ipoib = destination->ipoib;

	if (likely(neighbor->path_is_fresh) || sa_is_pending(&destination->query))
		return;
	destination_note_query(destination, IPOIB_PATH_QUERIES);
	sa_find_path(&ipoib->mad, &destination->query, &neighbor->address.gid, ipoib->pkey);
}

static void path_found(struct sa_query *query, enum sa_outcome outcome,
		       const struct sa_destination *answer)
{
	struct neighbor *neighbor = owner_of(query, struct neighbor, destination.query);
	struct destination *destination = &neighbor->destination;

	if (answer)
		destination_open(destination, answer, ipoib_address_qpn(&neighbor->address));
	/* Traffic outlives the manager, so its silence does not end a path that we have. */
	else if (outcome == SA_REFUSED || !destination->is_usable)
		destination_fail(destination, IPOIB_DROP_NO_PATH);
	neighbor->path_is_fresh = answer != NULL;
	if (destination->backlog_bytes)
		neighbors_ask(destination);
}

static struct neighbor *add(struct ipoib *ipoib, struct mac mac)
{
	if (g_hash_table_size(ipoib->neighbors.by_mac) == NEIGHBORS_MAX)
		return NULL;

	struct neighbor *neighbor = g_new0(struct neighbor, 1);

	destination_init(&neighbor->destination, ipoib, path_found);
	neighbor->mac = mac;
	neighbor->mac_number = mac_to_number(mac);
	g_hash_table_insert(ipoib->neighbors.by_mac, &neighbor->mac_number, neighbor);
	return neighbor;
}

static void forget_path(struct neighbor *neighbor)
{
	neighbor->path_is_fresh = neighbor->destination.is_usable = false;
}

static void note_source_lid(struct ipoib *ipoib, struct neighbor *neighbor, uint16_t lid)
{
	GHashTable *by_lid = ipoib->neighbors.by_lid;

	if (neighbor->source_lid && neighbor->source_lid != lid) {
		forget_path(neighbor);
		if (find_by_lid(ipoib, neighbor->source_lid) == neighbor)
			g_hash_table_remove(by_lid, GUINT_TO_POINTER(neighbor->source_lid));
	}
	neighbor->source_lid = lid;
	g_hash_table_insert(by_lid, GUINT_TO_POINTER(lid), neighbor);
}

static bool came_from_qp(const struct frame *frame, const struct ipoib_address *address)
{
	return deth_source_qpn(datagram_deth(frame)) == ipoib_address_qpn(address);
}

bool neighbors_learn(struct ipoib *ipoib, const struct ipoib_address *address,
		     const struct frame *frame)
{
	struct mac mac = ipoib_mac_for_guid(be64toh(address->gid.guid));
	struct neighbor *neighbor = find(ipoib, mac);

	if (!neighbor)
		neighbor = add(ipoib, mac);
	if (!neighbor)
		return false;
	if (!gids_equal(&neighbor->address.gid, &address->gid))
		forget_path(neighbor);
	neighbor->address = *address;
	neighbor->destination.address.qpn = ipoib_address_qpn(address);
	if (frame && came_from_qp(frame, address))
		note_source_lid(ipoib, neighbor, be16toh(frame->lrh->slid));
	return true;
}

struct mac neighbors_sender_of(const struct ipoib *ipoib, const struct frame *frame)
{
	if (unlikely(frame->grh))
		return ipoib_mac_for_guid(be64toh(frame->grh->sgid.guid));

	uint16_t lid = be16toh(frame->lrh->slid);
	const struct neighbor *neighbor = find_by_lid(ipoib, lid);

	if (likely(neighbor && came_from_qp(frame, &neighbor->address)))
		return neighbor->mac;
	return ipoib_mac_for_stranger(lid, deth_source_qpn(datagram_deth(frame)));
}

struct mac ipoib_mac_at(const struct ipoib *ipoib, uint16_t lid)
{
	const struct neighbor *neighbor = find_by_lid(ipoib, lid);

	return neighbor ? neighbor->mac : ipoib_mac_for_stranger(lid, 0);
}

struct destination *neighbors_destination(struct ipoib *ipoib, struct mac mac)
{
	struct neighbor *neighbor = find(ipoib, mac);

	return neighbor ? &neighbor->destination : NULL;
}

const struct ipoib_address *ipoib_resolve(const struct ipoib *ipoib, struct mac mac)
{
	if (mac_to_number(mac) == mac_to_number(ipoib->mac))
		return &ipoib->address;

	const struct neighbor *neighbor = find(ipoib, mac);

	return neighbor ? &neighbor->address : NULL;
}

void neighbors_reset(struct ipoib *ipoib, bool keep_using)
{
	GHashTableIter iterator;
	void *value;

	g_hash_table_iter_init(&iterator, ipoib->neighbors.by_mac);
	while (g_hash_table_iter_next(&iterator, NULL, &value)) {
		struct neighbor *neighbor = value;

		neighbor->path_is_fresh = false;
		if (keep_using)
			sa_cancel(&neighbor->destination.query);
		else
			destination_close(&neighbor->destination);
		if (neighbor->destination.backlog_bytes)
			neighbors_ask(&neighbor->destination);
	}
}

void neighbors_init(struct ipoib *ipoib)
{
	ipoib->neighbors.by_mac = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
	ipoib->neighbors.by_lid = g_hash_table_new(NULL, NULL);
}

void neighbors_clear(struct ipoib *ipoib)
{
	neighbors_reset(ipoib, false);
	g_hash_table_unref(ipoib->neighbors.by_lid);
	g_hash_table_unref(ipoib->neighbors.by_mac);
}
