/* The call "traffic": from its arguments to an order. */
#include "control/assembly/nodes.h"
#include "control/supervisor/calls.h"
#include "control/supervisor/partitions.h"
#include "control/supervisor/ports.h"
#include "control/supervisor/traffic.h"
#include "topo/lookup.h"

#define SIZE_MAX_BYTES (UINT64_C(1) << 40)

static bool takes_part(const struct fabric *fabric, struct topo_end end, uint16_t pkey)
{
	return end.node != TOPO_NONE &&
	       (pkey == TOPO_DEFAULT_PKEY || partitions_entry(fabric, end, pkey));
}

/* The first port of each host of the partition in the subnet of `member`, which stands for its own.
 */
static unsigned add_hosts(GArray *ranks, const struct fabric *fabric, struct topo_end member,
			  uint16_t pkey)
{
	const struct topo *topo = fabric->topo;
	uint32_t subnet = topo_port_at(topo, member)->subnet;
	unsigned member_rank = 0;

	for (uint32_t host = 0; host < topo->host_count; host++) {
		struct topo_end end = assembly_host_port(&topo->hosts[host], subnet);

		if (host == topo->nodes[member.node].host) {
			member_rank = ranks->len;
			end = member;
		}
		if (topo_end_equal(end, member) || takes_part(fabric, end, pkey))
			g_array_append_val(ranks, end);
	}
	return member_rank;
}

static bool last_host_port(const struct fabric *fabric, uint16_t pkey, struct topo_end *end,
			   GError **error)
{
	const struct topo *topo = fabric->topo;

	for (uint32_t host = topo->host_count; host--;) {
		*end = assembly_host_port(&topo->hosts[host], 0);
		if (takes_part(fabric, *end, pkey))
			return true;
	}
	return error_input(error,
			   "the fabric has no cabled host to send traffic in that partition");
}

static bool choose_ranks(const struct api_call *call, struct traffic_order *order, GArray *ranks,
			 GError **error)
{
	const struct topo *topo = call->fabric->topo;
	struct pattern *pattern = &order->pattern;
	struct topo_end ends[2] = { 0 };

	if (pattern->kind == PATTERN_PAIR) {
		if (!api_port(call, "src", &ends[0], error) ||
		    !api_port(call, "dst", &ends[1], error))
			return false;
		if (api_has(call, "partition") &&
		    !partitions_sender_entry(call->fabric, ends[0], order->pkey, error))
			return false;
		g_array_append_vals(ranks, ends, 2);
	} else {
		if (api_has(call, "dst") ? !api_port(call, "dst", ends, error)
					 : !last_host_port(call->fabric, order->pkey, ends, error))
			return false;
		if (topo->nodes[ends->node].host == TOPO_NONE)
			return error_input(error, "%s is not a host; name one",
					   topo->nodes[ends->node].name);
		pattern->victim = add_hosts(ranks, call->fabric, ends[0], order->pkey);
	}
	pattern->rank_count = ranks->len;
	return ranks->len > 1 ||
	       error_input(error, "traffic needs two hosts in one subnet and partition");
}

static bool read_order(const struct api_call *call, struct traffic_order *order, GError **error)
{
	const char *name = api_text(call, "pattern", error);
	uint64_t shift = 1;

	if (!name || !pattern_parse(name, &order->pattern.kind, error) ||
	    !api_integer(call, "size", TRAFFIC_SIZE_MIN, SIZE_MAX_BYTES, &order->size, error) ||
	    !api_integer(call, "count", 1, INT64_MAX, &order->count, error) ||
	    !partitions_argument(call, &order->pkey, &order->sl, error) ||
	    !api_integer(call, "sl", 0, IB_SL_COUNT - 1, &order->sl, error) ||
	    !api_integer(call, "seed", 0, INT64_MAX, &order->pattern.seed, error) ||
	    !api_integer(call, "shift", 1, TOPO_MAX_NODES, &shift, error) ||
	    !api_seconds(call, "duration_s", &order->duration_ps, error))
		return false;
	order->pattern.shift = (unsigned)shift;
	if (!order->count && !order->duration_ps)
		order->duration_ps = PS_PER_S;
	return true;
}

json_t *api_traffic(struct api_call *call, GError **error)
{
	g_autoptr(GArray) ranks = g_array_new(false, false, sizeof(struct topo_end));
	struct traffic_order order = { 0 };

	if (!read_order(call, &order, error) || !choose_ranks(call, &order, ranks, error))
		return NULL;
	if (order.pattern.kind == PATTERN_SHIFT && order.pattern.shift % ranks->len == 0) {
		error_input(error, "a shift of %u sends each host to itself; choose 1 to %u",
			    order.pattern.shift, ranks->len - 1);
		return NULL;
	}
	order.ranks = (const struct topo_end *)ranks->data;
	ports_refresh(call->fabric);
	traffic_run(call, &order, error);
	return NULL;
}
