#include "control/supervisor/load.h"

#include "control/supervisor/calls.h"
#include "control/supervisor/ports.h"
#include "control/supervisor/process.h"
#include "topo/lookup.h"

static void append_decoded(GArray *records, const json_t *text)
{
	size_t size = 0;
	g_autofree uint8_t *bytes =
		json_is_string(text) ? g_base64_decode(json_string_value(text), &size) : NULL;

	g_array_append_vals(records, bytes, (unsigned)(size / g_array_get_element_size(records)));
}

static void add_vitals(struct vitals *vitals, const json_t *reply)
{
	for (enum vitals_kind kind = 0; kind < VITALS_KINDS; kind++)
		append_decoded(vitals->records[kind], json_array_get(reply, kind));
}

void load_fetch_vitals(struct fabric *fabric, struct vitals *vitals)
{
	g_autoptr(json_t) replies = processes_call(fabric, json_pack("{ss}", "call", "vitals"));
	json_t *reply;
	size_t i;

	json_array_foreach(replies, i, reply)
		add_vitals(vitals, reply);
}

bool load_fetch_nodes(struct fabric *fabric, const GArray *ends, struct vitals *vitals,
		      GError **error)
{
	for (unsigned i = 0; i < ends->len; i++) {
		uint32_t node = g_array_index(ends, struct topo_end, i).node;

		if (i && node == g_array_index(ends, struct topo_end, i - 1).node)
			continue;

		g_autoptr(json_t) reply =
			process_call(fabric_process(fabric, node),
				     json_pack("{ss si}", "call", "vitals", "node", node), error);

		if (!reply)
			return false;
		add_vitals(vitals, reply);
	}
	return true;
}

/* By cable and side. The ports of a process that does not answer read as zero. */
static struct port_load *fetch_loads(struct fabric *fabric)
{
	const struct topo *topo = fabric->topo;
	g_autoptr(json_t) replies = processes_call(fabric, json_pack("{ss}", "call", "load"));
	g_autoptr(GArray) loads = g_array_new(false, false, sizeof(struct port_load));
	struct port_load *in_order = g_new0(struct port_load, 2 * (size_t)topo->cable_count);
	json_t *reply;
	size_t i;

	json_array_foreach(replies, i, reply)
		append_decoded(loads, reply);
	for (i = 0; i < loads->len; i++) {
		const struct port_load *load = &g_array_index(loads, struct port_load, i);
		uint32_t cable = topo_port_at(topo, load->end)->cable;

		in_order[2 * cable + topo_end_equal(load->end, topo->cables[cable].ends[1])] =
			*load;
	}
	return in_order;
}

static json_t *name_ports(const struct topo *topo)
{
	json_t *names = json_array();

	for (uint32_t i = 0; i < 2 * topo->cable_count; i++)
		json_array_append_new(
			names,
			json_string(topo_port_name(topo, topo->cables[i / 2].ends[i % 2]).text));
	return names;
}

/* It depends only on which ports are cabled, in which order, and fits a JavaScript number. */
static json_int_t hash_cabling(const struct topo *topo)
{
	uint32_t hash = 0;

	for (uint32_t i = 0; i < 2 * topo->cable_count; i++) {
		struct topo_end end = topo->cables[i / 2].ends[i % 2];

		hash = (hash * 1000003 + g_str_hash(topo->nodes[end.node].name)) * 257 + end.port;
	}
	return hash;
}

static void add_columns(json_t *report, const struct port_load *loads, size_t count)
{
	static const char *const keys[] = { "xmit_bytes", "xmit_packets", "wait_us", "queued_bytes",
					    "mbps" };
	json_t *columns[G_N_ELEMENTS(keys)];

	for (size_t key = 0; key < G_N_ELEMENTS(keys); key++)
		json_object_set_new(report, keys[key], columns[key] = json_array());
	for (const struct port_load *load = loads; load < loads + count; load++) {
		const uint64_t values[] = { load->xmit_bytes, load->xmit_packets,
					    load->wait_ps / PS_PER_US,
					    (uint64_t)load->queued_blocks * FLOW_BLOCK_SIZE,
					    load->mbps };

		for (size_t key = 0; key < G_N_ELEMENTS(keys); key++)
			json_array_append_new(columns[key], json_integer((json_int_t)values[key]));
	}
}

json_t *api_load(struct api_call *call, GError **error)
{
	struct fabric *fabric = call->fabric;
	ps_t before_ps = fabric_now(fabric);
	g_autofree struct port_load *loads = fetch_loads(fabric);
	json_t *report =
		json_pack("{sI sI sf so*}", "time_us",
			  (json_int_t)((before_ps + fabric_now(fabric)) / 2 / PS_PER_US), "cabling",
			  hash_cabling(fabric->topo), "slowdown", fabric->options.slowdown, "ports",
			  api_flag(call, "names") ? name_ports(fabric->topo) : NULL);

	add_columns(report, loads, 2 * (size_t)fabric->topo->cable_count);
	return report;
}
