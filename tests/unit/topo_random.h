/* Random topologies that use all that the model holds. */
#pragma once

#include <inttypes.h>

#include "dataplane/base/rng.h"
#include "tests/check.h"
#include "topo/draft.h"

#define PICK(rng, ...) \
	((const char *[]){ __VA_ARGS__ })[rng_below(rng, sizeof((const char *[]){ __VA_ARGS__ }) / \
								 sizeof(const char *))]

static inline bool one_in(struct rng *rng, uint32_t count)
{
	return rng_below(rng, count) == 0;
}

static inline void add_random_node(struct topo_builder *builder, struct rng *rng, bool is_switch)
{
	const char *stem = is_switch ? PICK(rng, "leaf", "spine", "r1-s", "abcdef0123456")
				     : PICK(rng, "h", "h", "gpu1x", "n.");
	g_autofree char *numbered =
		g_strdup_printf("%s%0*u", stem, 1 + one_in(rng, 4), rng_below(rng, 12));
	g_autofree char *by_rack =
		g_strdup_printf("%u-%s", rng_below(rng, 4), is_switch ? "sw" : "n");
	const char *usual = one_in(rng, 4) ? by_rack : numbered;
	const char *name = one_in(rng, 20) ? PICK(rng, "all", "null", "no", "1e3") : usual;

	if (is_switch)
		topo_add_switch(builder, name, one_in(rng, 4) ? 64 : 1 + rng_below(rng, 24), NULL);
	else if (one_in(rng, 8))
		topo_add_node(builder, one_in(rng, 2) ? TOPO_ROUTER : TOPO_ADAPTER, name,
			      1 + rng_below(rng, 2), NULL);
	else
		topo_add_adapter(builder, name, 1 + one_in(rng, 3), NULL);
}

/* Some of the GUIDs are ones that another node or port would be given. */
static inline uint64_t random_guid(const struct topo *topo, struct rng *rng, GHashTable *taken)
{
	uint64_t guid = one_in(rng, 2)
				? 1 + rng_below(rng, 40)
				: topo_guid_from_name(topo, rng_below(rng, topo->node_count)) +
					  rng_below(rng, 3);

	return g_hash_table_add(taken, g_memdup2(&guid, sizeof(guid))) ? guid : 0;
}

static inline void vary_nodes(struct topo *topo, struct rng *rng)
{
	g_autoptr(GHashTable) taken =
		g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	uint16_t lid = 0;

	for (struct topo_node *node = topo->nodes; node < topo->nodes + topo->node_count; node++) {
		bool is_switch = node->type == TOPO_SWITCH;
		struct topo_port *port =
			&node->ports[is_switch ? 0 : 1 + rng_below(rng, node->port_count)];

		node->guid = one_in(rng, 4) ? random_guid(topo, rng, taken) : 0;
		port->guid = one_in(rng, 4) ? random_guid(topo, rng, taken) : 0;
		node->system_guid = one_in(rng, 4) ? 7 : 0;
		node->vendor_id = one_in(rng, 2) ? 0x2c9 : 0;
		node->device_id = one_in(rng, 4) ? 0x1021 : 0;
		port->lid = one_in(rng, 3) ? lid += 4 : 0;
		port->lmc = port->lid ? (uint8_t)rng_below(rng, 3) : 0;
		if (!one_in(rng, 8))
			continue;
		g_free(node->description);
		node->description =
			one_in(rng, 8) ? g_strnfill(65 + rng_below(rng, 200), 'x')
				       : g_strdup(PICK(rng, "", "~", "it's \"#1\": [a], {b}  c ",
						       "caf\xe9 \\x41", "caf\xc3\xa9\\", "a\nb\tc",
						       "\xc2\x85\xef\xbb\xbf", "w=1 s=9", "0x10"));
	}
}

static inline struct topo_link random_link(struct rng *rng, struct topo_link link)
{
	if (one_in(rng, 2))
		return link;
	link.speed = rng_below(rng, TOPO_SPEED_COUNT);
	link.width = one_in(rng, 2) ? 4 : 1u << rng_below(rng, 4);
	link.mtu = one_in(rng, 2) ? 4096 : 256u << rng_below(rng, 5);
	link.length_mm = one_in(rng, 4) ? 0 : 1 + rng_below(rng, 100000);
	return link;
}

/* What finds no free port is left out, so some of the meshes have flaws. */
static inline void add_random_cables(struct topo_builder *builder, struct rng *rng,
				     uint32_t switches)
{
	struct topo_link usual = random_link(rng, TOPO_DEFAULT_LINK);
	uint32_t nodes = builder->topo->node_count;

	for (unsigned round = 0; round < 2 * nodes; round++) {
		bool is_mesh = one_in(rng, 12);
		uint32_t a = rng_below(rng, is_mesh ? switches : nodes);
		uint32_t b = rng_below(rng, one_in(rng, 20) ? nodes : switches);
		unsigned side = is_mesh ? 2 + rng_below(rng, 2) : 1, cables = 1 + one_in(rng, 3);
		unsigned port = one_in(rng, 10) ? rng_below(rng, 24) : TOPO_ANY_PORT;
		struct topo_link link = one_in(rng, 4) ? random_link(rng, usual) : usual;

		for (unsigned i = 0; i < side * side * cables; i++)
			topo_add_cable(builder,
				       (struct topo_end){ (a + i / cables / side) % nodes, 0 },
				       (struct topo_end){ (b + i / cables % side) % nodes, port },
				       link, NULL);
	}
}

static inline void add_random_partitions(struct topo *topo, struct rng *rng)
{
	g_autoptr(GString) conf = g_string_new(NULL);

	for (unsigned rule = 1 + rng_below(rng, 5); rule-- > 0;) {
		g_string_append_printf(
			conf, "%s=%s%s :%s",
			PICK(rng, "a", "A", "", "default", "x y", "pkey-0x1", "\xff"),
			PICK(rng, "0x7fff", "1", "2", "3"),
			PICK(rng, "", ", ipoib", ", sl=3, rate=21, mtu=5",
			     ", Q_Key=0, TClass=1, FlowLabel=2"),
			PICK(rng, "", "", "mgid=ff12:401b::1, sl=1\n"));
		for (unsigned i = rng_below(rng, 8); i-- > 0;) {
			const struct topo_node *node =
				&topo->nodes[rng_below(rng, topo->node_count)];

			if (one_in(rng, 3))
				g_string_append(conf, PICK(rng, "ALL", "ALL_CAS", "ALL_SWITCHES",
							   "ALL_ROUTERS", "SELF", "0x999"));
			else
				g_string_append_printf(
					conf, "%#" PRIx64,
					node->ports[1 + rng_below(rng, node->port_count)].guid);
			g_string_append(conf, PICK(rng, "=full,", "=limited,"));
		}
		g_string_append(conf, ";\n");
	}
	assert_true(topo_policy_read_conf(&topo->sm.policy, conf->str, "conf", NULL));
}

static inline void add_random_management(struct topo *topo, struct rng *rng)
{
	struct topo_qos *qos = topo->sm.policy.qos = g_new0(struct topo_qos, 1);

	for (unsigned sl = 0; sl < TOPO_SL_COUNT; sl++)
		qos->sl_to_vl[sl] = (uint8_t)rng_below(rng, TOPO_DATA_VLS);
	for (unsigned i = rng_below(rng, TOPO_ARBITRATION_ENTRIES + 1); i-- > 0;)
		(one_in(rng, 2) ? qos->high : qos->low)[i] =
			(struct topo_weight){ rng_below(rng, TOPO_DATA_VLS), rng_below(rng, 256) };
	qos->high_limit = (uint8_t)rng_below(rng, 3);
	for (uint32_t host = 0; host < topo->host_count; host++) {
		if (topo->hosts[host].interface_count && one_in(rng, 4))
			topo->sm.host = host;
		else if (topo->hosts[host].interface_count && one_in(rng, 3))
			g_array_append_vals(topo->sm.standbys,
					    &(struct topo_standby){ host, one_in(rng, 4) }, 1);
	}
	topo->sm.priority = one_in(rng, 2) ? TOPO_NONE : rng_below(rng, 16);
	topo->sm.routing = one_in(rng, 2) ? NULL : g_strdup("ftree,updn");
	topo->sm.policy.adaptive = one_in(rng, 2);
	topo->sm.policy.congestion_control = one_in(rng, 2);
	add_random_partitions(topo, rng);
}

static inline struct topo *random_topology(struct rng *rng)
{
	struct topo_builder *builder = topo_builder_new();

	for (unsigned i = 1 + rng_below(rng, 10); i-- > 0;)
		add_random_node(builder, rng, true);

	uint32_t switches = builder->topo->node_count;

	for (unsigned i = rng_below(rng, 16); i-- > 0;)
		add_random_node(builder, rng, false);
	if (one_in(rng, 2))
		vary_nodes(builder->topo, rng);
	add_random_cables(builder, rng, switches);

	struct topo *topo = topo_builder_finish(builder, NULL);

	assert_non_null(topo);
	if (one_in(rng, 2))
		add_random_management(topo, rng);
	return topo;
}
