/* Catches a packet as it comes in: one that matches a breakpoint, or the one being stepped. */
#include "control/assembly/filter_names.h"
#include "control/debug/sighting.h"
#include "control/shard/internal.h"
#include "dataplane/live/pause.h"
#include "dataplane/node/marks.h"
#include "topo/lookup.h"

struct breakpoint {
	unsigned id;
	struct filter *filter;
	char *owner; /* the switch or host that it is at; NULL for anywhere */
};

struct catcher {
	struct interceptor interceptor;
	struct shard *shard;
	GArray *breakpoints;

	const struct port *awaited_port; /* only compared */
	const uint8_t *awaited_bytes;

	bool has_caught; /* and the supervisor has not yet heard */
	unsigned caught_by;
	struct sighting caught;
};

static uint32_t index_of(const struct shard *shard, const struct node *node)
{
	return topo_node_by_guid(shard->topo, node->identity.guid);
}

/* One for anywhere takes each packet once, or `resume` would move it by only one hop. */
static bool applies(const struct breakpoint *breakpoint, const char *owner, const struct pkt *pkt)
{
	return breakpoint->owner ? g_str_equal(breakpoint->owner, owner)
				 : !buffer_of(pkt)->was_caught;
}

static bool matches(const struct filter *filter, const struct pkt *pkt)
{
	uint8_t bytes[TAP_PACKET_MAX];

	memcpy(bytes, pkt->bytes, pkt->size);
	marks_write(bytes, pkt);
	return filter_matches(filter, bytes, pkt->size);
}

/* The id of the breakpoint with which this packet has paused the fabric, or 0. */
static unsigned try_breakpoints(const struct catcher *catcher, struct port *port,
				const struct pkt *pkt)
{
	const struct shard *shard = catcher->shard;
	const char *owner = topo_owner_name(shard->topo, index_of(shard, port->node));

	for (unsigned i = 0; i < catcher->breakpoints->len; i++) {
		const struct breakpoint *each =
			&g_array_index(catcher->breakpoints, struct breakpoint, i);

		if (applies(each, owner, pkt) && matches(each->filter, pkt) &&
		    worker_pause(shard->worker)) {
			node_log(port->node, "breakpoint %u has paused the fabric", each->id);
			return each->id;
		}
	}
	return 0;
}

static bool catches(struct catcher *catcher, struct port *port, const struct pkt *pkt)
{
	bool is_paused = worker_is_paused(catcher->shard->worker);
	unsigned id = is_paused ? 0 : try_breakpoints(catcher, port, pkt);

	if (!id && (port != catcher->awaited_port || pkt->bytes != catcher->awaited_bytes))
		return false;
	catcher->awaited_port = NULL;
	catcher->has_caught = buffer_of(pkt)->was_caught = true;
	catcher->caught_by = id;
	return true;
}

static void receive(struct interceptor *interceptor, struct port *port, const struct pkt *pkts,
		    unsigned count)
{
	struct catcher *catcher = owner_of(interceptor, struct catcher, interceptor);
	unsigned before = 0;

	while (before < count && !catches(catcher, port, &pkts[before]))
		before++;
	port_receive(port, pkts, before);
	if (before == count)
		return;
	sighting_receive(&catcher->caught, port, &pkts[before],
			 index_of(catcher->shard, port->node));
	port_receive(port, pkts + before + 1, count - before - 1);
}

static void clear_breakpoint(void *data)
{
	struct breakpoint *breakpoint = data;

	filter_free(breakpoint->filter);
	g_free(breakpoint->owner);
}

static struct catcher *catcher_of(struct shard *shard)
{
	if (shard->catcher)
		return shard->catcher;
	shard->catcher = g_new0(struct catcher, 1);
	shard->catcher->interceptor.receive = receive;
	shard->catcher->shard = shard;
	shard->catcher->breakpoints = g_array_new(false, false, sizeof(struct breakpoint));
	g_array_set_clear_func(shard->catcher->breakpoints, clear_breakpoint);
	return shard->catcher;
}

/* With nothing to catch, it stays off the packets' way. */
static void take_post(struct catcher *catcher)
{
	bool is_needed = catcher->breakpoints->len || catcher->awaited_port;

	worker_intercept(catcher->shard->worker, is_needed ? &catcher->interceptor : NULL);
}

/* "breakpoints" replace those that it has. */
json_t *shard_breakpoints(struct shard_call *call, GError **error)
{
	struct catcher *catcher = catcher_of(call->shard);
	json_t *each;
	size_t i;

	g_array_set_size(catcher->breakpoints, 0);
	json_array_foreach(json_object_get(call->request, "breakpoints"), i, each) {
		const struct breakpoint breakpoint = {
			(unsigned)member_integer(each, "id"),
			filter_names_compile(member_optional_text(each, "filter"),
					     json_object_get(each, "lids")),
			g_strdup(member_optional_text(each, "node")),
		};

		g_array_append_val(catcher->breakpoints, breakpoint);
	}
	take_post(catcher);
	return NULL;
}

/* The packet with "bytes" is to be caught at a port. With no "bytes", none is. */
json_t *shard_await(struct shard_call *call, GError **error)
{
	struct catcher *catcher = catcher_of(call->shard);

	catcher->awaited_bytes = shard_pointer(call->request, "bytes");
	catcher->awaited_port =
		catcher->awaited_bytes ? shard_port(call->shard, call->request) : NULL;
	take_post(catcher);
	return NULL;
}

/* Takes in what is on the cables, and hands over the "sighting" of a packet that it has caught. */
json_t *shard_rest(struct shard_call *call, GError **error)
{
	struct catcher *catcher = catcher_of(call->shard);

	worker_come_to_rest(call->shard->worker);
	if (!catcher->has_caught)
		return NULL;
	catcher->has_caught = false;
	return json_pack("{so si}", "sighting",
			 shard_encode(&catcher->caught, sizeof(catcher->caught)), "breakpoint",
			 catcher->caught_by);
}
