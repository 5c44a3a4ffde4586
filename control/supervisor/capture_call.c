/* The call "capture": from its arguments to links, a filter and names for LIDs. */
#include "control/supervisor/calls.h"
#include "control/supervisor/capture.h"
#include "control/supervisor/monitors.h"
#include "control/supervisor/naming.h"
#include "control/supervisor/ports.h"
#include "control/supervisor/trace.h"
#include "topo/gateways.h"
#include "topo/link_layers.h"
#include "topo/lookup.h"

static void add_cable(GArray *cables, const struct topo *topo, struct topo_end end)
{
	uint32_t cable = topo_port_at(topo, end)->cable;

	for (unsigned i = 0; i < cables->len; i++)
		if (g_array_index(cables, uint32_t, i) == cable)
			return;
	if (cable != TOPO_NONE)
		g_array_append_val(cables, cable);
}

static bool add_ports(GArray *cables, struct fabric *fabric, const json_t *names, GError **error)
{
	json_t *name;
	size_t i;

	json_array_foreach(names, i, name) {
		g_autoptr(GArray) ends = ports_find(fabric, json_string_value(name), error);

		if (!ends)
			return false;
		for (unsigned each = 0; each < ends->len; each++)
			add_cable(cables, fabric->topo, g_array_index(ends, struct topo_end, each));
	}
	return true;
}

static bool add_leg(GArray *cables, const struct fabric *fabric, struct topo_leg leg,
		    GError **error)
{
	g_autoptr(GArray) hops = g_array_new(false, false, sizeof(struct trace_hop));

	if (topo_is_ethernet(fabric->topo, leg.from))
		return error_input(
			error,
			"on Ethernet each flow has a path of its own; name the hosts' ports, or capture all links");
	if (!trace_path(fabric, leg.from, leg.to, 0, TOPO_DEFAULT_PKEY, hops, error))
		return false;
	add_cable(cables, fabric->topo, leg.from);
	for (unsigned i = 0; i < hops->len; i++) {
		const struct trace_hop *hop = &g_array_index(hops, struct trace_hop, i);

		add_cable(cables, fabric->topo, (struct topo_end){ hop->node, hop->out_port });
	}
	return true;
}

/* Answers may come back another way, so both ways count. */
static bool add_path(GArray *cables, const struct api_call *call, const json_t *names,
		     GError **error)
{
	const struct fabric *fabric = call->fabric;
	g_autoptr(json_t) request = json_pack("{sO? sO?}", "src", json_array_get(names, 0), "dst",
					      json_array_get(names, 1));
	const struct api_call path = { .fabric = call->fabric, .request = request };
	struct topo_end ends[2];

	if (json_array_size(names) != G_N_ELEMENTS(ends))
		return error_input(error, "a path has two ends; name both, and no more");
	if (!trace_end_port(&path, "src", &ends[0], error) ||
	    !trace_end_port(&path, "dst", &ends[1], error))
		return false;
	for (unsigned from = 0; from < 2; from++) {
		g_autoptr(GArray) legs = trace_legs(fabric->topo, ends[from], ends[!from]);

		for (unsigned i = 0; i < legs->len; i++)
			if (!add_leg(cables, fabric, g_array_index(legs, struct topo_leg, i),
				     error))
				return false;
	}
	return true;
}

static const char *named_monitor(const struct api_call *call)
{
	const json_t *names = json_object_get(call->request, "ports");
	const char *first = json_string_value(json_array_get(names, 0));

	return json_array_size(names) == 1 && monitors_has(call->fabric, first) ? first : NULL;
}

static bool add_mirrored(GArray *cables, const struct fabric *fabric, const char *monitor,
			 GError **error)
{
	struct topo_end end = monitors_port(fabric, monitor);

	if (end.node != TOPO_NONE)
		add_cable(cables, fabric->topo, end);
	return cables->len ||
	       error_input(error, "%s mirrors a port that has no cable; see `ibemu patch list`",
			   monitor);
}

static bool choose_cables(GArray *cables, const struct api_call *call, GError **error)
{
	if (named_monitor(call))
		return add_mirrored(cables, call->fabric, named_monitor(call), error);
	if (api_flag(call, "all"))
		for (uint32_t cable = 0; cable < call->fabric->topo->cable_count; cable++)
			g_array_append_val(cables, cable);
	if (!add_ports(cables, call->fabric, json_object_get(call->request, "ports"), error) ||
	    (api_has(call, "path") &&
	     !add_path(cables, call, json_object_get(call->request, "path"), error)))
		return false;
	return cables->len ||
	       error_input(
		       error,
		       "there is no link to capture; name a port that has a cable, or ask for a 'path' or for 'all'");
}

static bool read_order(const struct api_call *call, struct capture_order *order, GError **error)
{
	const char *format = api_text(call, "format", error);
	const char *label = api_optional_text(call, "label");
	uint64_t snaplen = 0;

	if (!format || !capture_format_parse(format, &order->options.format, error) ||
	    !api_integer(call, "count", 0, INT64_MAX, &order->options.packet_limit, error) ||
	    !api_integer(call, "snaplen", 0, INT32_MAX, &snaplen, error) ||
	    !api_seconds(call, "duration_s", &order->duration_ps, error))
		return false;
	order->options.label = label ? label : "the capture";
	order->options.snaplen = (unsigned)snaplen;
	order->taps.once = api_flag(call, "once");
	order->taps.lossless = api_flag(call, "lossless");
	order->taps.link_packets = api_flag(call, "link_packets");
	order->owner = api_flag(call, "detach") ? NULL : call->client;
	order->output_fd = call->fds.count ? call->fds.fd[0] : -1;
	return true;
}

/* Without a descriptor, a call only checks its arguments, so that a mistake costs no file. */
static json_t *start(struct fabric *fabric, const struct capture_order *order, GError **error)
{
	unsigned id = order->output_fd < 0 ? 0 : capture_start(fabric, order, error);

	return id || order->output_fd < 0
		       ? json_pack("{si si}", "id", id, "links", order->links->len)
		       : NULL;
}

static bool add_ethernet_sides(GArray *sides, struct fabric *fabric, const char *name,
			       GError **error)
{
	g_autoptr(GArray) ends = ports_find(fabric, name, error);

	for (unsigned i = 0; ends && i < ends->len; i++) {
		struct topo_end end = g_array_index(ends, struct topo_end, i);
		unsigned at = 0;

		if (!topo_interface_at(fabric->topo, end))
			return error_input(
				error, "%s has no Ethernet side; only a host's port can have one",
				name);
		while (at < sides->len &&
		       !topo_end_equal(end, g_array_index(sides, struct topo_end, at)))
			at++;
		if (at == sides->len)
			g_array_append_val(sides, end);
	}
	return ends != NULL;
}

static bool check_ethernet(const struct api_call *call, const struct capture_order *order,
			   GError **error)
{
	enum capture_format format = order->options.format;

	if (format != CAPTURE_PCAPNG && format != CAPTURE_PCAP)
		return error_input(error,
				   "--ethernet needs -w; for lines, use `-w - | tshark -r -`");
	if (api_has(call, "filter") || order->taps.once || order->taps.link_packets)
		return error_input(
			error,
			"--filter, --once and --link-packets are about InfiniBand packets, and do not go with --ethernet");
	return member_length(call->request, "ports") ||
	       error_input(error, "--ethernet needs the names of hosts");
}

static json_t *capture_ethernet(const struct api_call *call, GError **error)
{
	g_autoptr(GArray) sides = g_array_new(false, false, sizeof(struct topo_end));
	struct capture_order order = { .links = sides, .is_guests_side = true };
	json_t *name;
	size_t i;

	if (!read_order(call, &order, error) || !check_ethernet(call, &order, error))
		return NULL;
	json_array_foreach(json_object_get(call->request, "ports"), i, name)
		if (!add_ethernet_sides(sides, call->fabric, json_string_value(name), error))
			return NULL;
	return start(call->fabric, &order, error);
}

static json_t *capture_cables(struct api_call *call, GError **error)
{
	struct fabric *fabric = call->fabric;
	g_autoptr(GArray) cables = g_array_new(false, false, sizeof(uint32_t));
	struct capture_order order = { .links = cables, .monitor = named_monitor(call) };

	ports_refresh(fabric);
	if (!read_order(call, &order, error) || !choose_cables(cables, call, error))
		return NULL;

	struct topo_end first = fabric->topo->cables[g_array_index(cables, uint32_t, 0)].ends[0];
	g_autoptr(naming) lids = naming_new(fabric, topo_port_at(fabric->topo, first)->subnet);
	const char *text = api_optional_text(call, "filter");
	struct filter *filter = text ? filter_compile(text, &lids->names, error) : NULL;

	if (text && !filter)
		return NULL;
	order.options.filter = filter;
	order.options.names = &lids->names;

	json_t *result = start(fabric, &order, error);

	if (filter)
		filter_free(filter);
	return result;
}

json_t *api_capture(struct api_call *call, GError **error)
{
	return api_flag(call, "ethernet") ? capture_ethernet(call, error)
					  : capture_cables(call, error);
}
