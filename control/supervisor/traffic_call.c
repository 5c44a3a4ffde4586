/* The call "traffic": from its arguments to an order for datagrams, or to a workload over RC. */
#include "control/supervisor/calls.h"
#include "control/supervisor/partitions.h"
#include "control/supervisor/ports.h"
#include "control/supervisor/traffic.h"
#include "control/supervisor/workload.h"
#include "control/workload/rank_set.h"
#include "topo/lookup.h"
#include "topo/networks.h"

static bool takes_part(const struct fabric *fabric, struct topo_end end, uint16_t pkey)
{
	return end.node != TOPO_NONE &&
	       (pkey == TOPO_DEFAULT_PKEY || partitions_entry(fabric, end, pkey));
}

/* Each host's first port in the partition and in the subnet of `member`, whose rank it returns. */
static unsigned add_hosts(GArray *ranks, const struct fabric *fabric, struct topo_end member,
			  uint16_t pkey)
{
	const struct topo *topo = fabric->topo;
	uint32_t subnet = topo_port_at(topo, member)->subnet;
	unsigned member_rank = 0;

	for (uint32_t host = 0; host < topo->host_count; host++) {
		struct topo_end end = topo_host_port(topo, host, subnet);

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
		*end = topo_host_port(topo, host, 0);
		if (takes_part(fabric, *end, pkey))
			return true;
	}
	return error_input(error,
			   "the fabric has no cabled host to send traffic in that partition");
}

/* The members of the partition among "hosts", or among all adapters. */
static bool add_set(GArray *ranks, const struct api_call *call, uint16_t pkey, GError **error)
{
	g_autoptr(GArray) set =
		rank_set_parse(call->fabric->topo, api_optional_text(call, "hosts"), error);

	for (unsigned i = 0; set && i < set->len; i++)
		if (takes_part(call->fabric, g_array_index(set, struct topo_end, i), pkey))
			g_array_append_val(ranks, g_array_index(set, struct topo_end, i));
	return set != NULL;
}

static bool add_pair(GArray *ranks, const struct api_call *call, uint16_t pkey, GError **error)
{
	struct topo_end ends[2];

	if (!api_port(call, "src", &ends[0], error) || !api_port(call, "dst", &ends[1], error))
		return false;
	if (api_has(call, "partition") &&
	    !partitions_sender_entry(call->fabric, ends[0], pkey, error))
		return false;
	g_array_append_vals(ranks, ends, 2);
	return true;
}

/* Without "hosts", datagrams go between the hosts of the victim's subnet. */
static bool add_subnet(GArray *ranks, const struct api_call *call, struct traffic_order *order,
		       GError **error)
{
	const struct topo *topo = call->fabric->topo;
	struct topo_end victim = { 0 };

	if (api_has(call, "dst") ? !api_port(call, "dst", &victim, error)
				 : !last_host_port(call->fabric, order->pkey, &victim, error))
		return false;
	if (topo->nodes[victim.node].host == TOPO_NONE)
		return error_input(error, "%s is not a host; name one",
				   topo->nodes[victim.node].name);
	order->pattern.victim = add_hosts(ranks, call->fabric, victim, order->pkey);
	return true;
}

static bool find_victim(const GArray *ranks, const struct api_call *call, unsigned *victim,
			GError **error)
{
	g_autofree char *name = NULL;

	*victim = ranks->len - 1;
	if (!api_has(call, "dst"))
		return true;
	name = api_node_name(call, "dst", error);
	return name && rank_set_find(call->fabric->topo, (const struct topo_end *)ranks->data,
				     ranks->len, name, victim, error);
}

static bool choose_ranks(const struct api_call *call, struct traffic_order *order, GArray *ranks,
			 GError **error)
{
	if (api_has(call, "src"))
		return add_pair(ranks, call, order->pkey, error);
	if (!api_has(call, "hosts"))
		return add_subnet(ranks, call, order, error);
	return add_set(ranks, call, order->pkey, error) &&
	       find_victim(ranks, call, &order->pattern.victim, error);
}

static bool check_count(const GArray *ranks, GError **error)
{
	return ranks->len > 1 ||
	       error_input(error, "traffic needs two hosts in one subnet and partition");
}

static bool read_order(const struct api_call *call, struct traffic_order *order, GError **error)
{
	const char *name = api_text(call, "pattern", error);
	uint64_t shift = 1;

	if (!name || !pattern_parse(name, &order->pattern.kind, error) ||
	    !api_integer(call, "size", TRAFFIC_SIZE_MIN, WORKLOAD_SIZE_MAX, &order->size, error) ||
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

static bool send_datagrams(const struct api_call *call, GArray *ranks, GError **error)
{
	struct traffic_order order = { 0 };

	if (!read_order(call, &order, error) || !choose_ranks(call, &order, ranks, error) ||
	    !check_count(ranks, error))
		return false;
	if (order.pattern.kind == PATTERN_SHIFT && order.pattern.shift % ranks->len == 0)
		return error_input(error, "a shift of %u sends each host to itself; choose 1 to %u",
				   order.pattern.shift, ranks->len - 1);
	order.pattern.rank_count = ranks->len;
	order.ranks = (const struct topo_end *)ranks->data;
	ports_refresh(call->fabric);
	return traffic_run(call, &order, error);
}

/* The workload itself checks the ranges. */
static bool read_options(const struct api_call *call, struct workload_options *options,
			 GError **error)
{
	const struct {
		const char *key;
		uint64_t *value;
	} numbers[] = {
		{ "size", &options->size },
		{ "count", &options->count },
		{ "chunk", &options->chunk },
		{ "groups", &options->groups },
		{ "group_size", &options->group_size },
		{ "seed", &options->seed },
		{ "shift", &options->shift },
		{ "sl", &options->sl },
		{ "ack_timeout", &options->timeout },
	};

	*options = (struct workload_options){
		.name = api_text(call, "pattern", error),
		.flows_text = api_optional_text(call, "flows_text"),
		.flows_name = api_optional_text(call, "flows_name"),
		.checks = true,
	};
	if (!options->name || !partitions_argument(call, &options->pkey, &options->sl, error))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
		if (!api_integer(call, numbers[i].key, 0, INT64_MAX, numbers[i].value, error))
			return false;
	return true;
}

static bool run_workload(const struct api_call *call, GArray *ranks, GError **error)
{
	bool is_pair = api_has(call, "src");
	struct workload_options options;
	g_autofree char *victim = NULL;

	if (!read_options(call, &options, error) ||
	    !(is_pair ? add_pair : add_set)(ranks, call, options.pkey, error) ||
	    !check_count(ranks, error))
		return false;
	if (!is_pair && api_has(call, "dst")) {
		options.victim = victim = api_node_name(call, "dst", error);
		if (!victim)
			return false;
	}
	ports_refresh(call->fabric);
	return workload_launch(call, ranks, &options, error);
}

/* Datagrams are the default where the pattern has them, but for bisection, which is sim's. */
static bool choose_transport(const struct api_call *call, bool *uses_rc, GError **error)
{
	const char *transport = api_optional_text(call, "transport");
	const char *name = api_text(call, "pattern", error);
	enum pattern_kind kind;

	if (!name)
		return false;
	if (transport && !g_str_equal(transport, "rc") && !g_str_equal(transport, "ud"))
		return error_input(error, "the transport is ud or rc, not '%s'", transport);
	*uses_rc = transport ? g_str_equal(transport, "rc")
			     : !pattern_parse(name, &kind, NULL) || kind == PATTERN_BISECTION;

	bool is_pair = g_str_equal(name, "pair");

	/* Over RC, a pair that names no ends is the first rank and the last. */
	if (api_has(call, "src") ? !is_pair : is_pair && !*uses_rc)
		return error_input(error, "give \"src\" and \"dst\", or a pattern without \"src\"");
	return !*uses_rc || !api_has(call, "duration_s") ||
	       error_input(
		       error,
		       "over RC, a workload runs until it is done; give it a size, not a duration");
}

json_t *api_traffic(struct api_call *call, GError **error)
{
	g_autoptr(GArray) ranks = g_array_new(false, false, sizeof(struct topo_end));
	bool uses_rc = false;

	if (!api_has(call, "pattern"))
		json_object_set_new(call->request, "pattern", json_string("pair"));
	if (!choose_transport(call, &uses_rc, error))
		return NULL;
	if (uses_rc)
		run_workload(call, ranks, error);
	else
		send_datagrams(call, ranks, error);
	return NULL;
}
