/* Properties of random fabrics, and of random damage to their files. */
#include <inttypes.h>

#include "dataplane/base/rng.h"
#include "tests/unit/topo_check.h"
#include "topo/builder.h"
#include "topo/names.h"

enum {
	SEEDS = 60,
	DAMAGES_PER_FILE = 15,
};

static struct topo *random_fabric(struct rng *rng)
{
	struct topo_builder *builder = topo_builder_new();
	unsigned switches = 1 + rng_below(rng, 5), nodes = switches + 1 + rng_below(rng, 10);
	char name[16];

	for (unsigned i = 0; i < nodes; i++) {
		/* h01 and h1 want the same GUID. */
		g_snprintf(name, sizeof(name), "%s%0*u", i < switches ? "sw" : "h",
			   1 + (int)(i % 2), i < switches ? i : rng_below(rng, 12));
		assert_int_equal(
			i < switches ? topo_add_switch(builder, name, 1 + rng_below(rng, 8), NULL)
				     : topo_add_adapter(builder, name, 1 + rng_below(rng, 2), NULL),
			i);
	}
	/* Some of these find no free port, and must then change nothing. */
	for (unsigned i = 0; i < 2 * nodes; i++) {
		struct topo_end a = { .node = rng_below(rng, nodes) },
				b = { .node = rng_below(rng, nodes) };
		struct topo_link link = TOPO_DEFAULT_LINK;

		b.port = rng_below(rng, 4);
		link.speed = rng_below(rng, TOPO_SPEED_COUNT);
		link.width = 1u << rng_below(rng, 4);
		topo_add_cable(builder, a, b, link, NULL);
	}
	return topo_builder_finish(builder, NULL);
}

static void assert_port_is_sound(const struct topo *topo, struct topo_end end)
{
	const struct topo_port *port = topo_port_at(topo, end);
	struct topo_end peer = topo_peer(topo, end);

	assert_true(topo_end_equal(end_named(topo, topo_port_name(topo, end).text), end));
	assert_int_equal(topo_node_by_guid(topo, port->guid), end.node);
	assert_int_equal(topo_interface_at(topo, end) != NULL,
			 peer.node != TOPO_NONE && topo->nodes[end.node].host != TOPO_NONE);
	if (peer.node == TOPO_NONE)
		return;
	assert_true(topo_end_equal(topo_peer(topo, peer), end));
	assert_int_equal(topo_port_at(topo, peer)->subnet, port->subnet);
	assert_true(port->subnet < topo->subnet_count);
}

static void assert_sound(const struct topo *topo)
{
	for (uint32_t i = 0; i < topo->node_count; i++) {
		for (unsigned port = 1; port <= topo->nodes[i].port_count; port++)
			assert_port_is_sound(topo, (struct topo_end){ i, port });
		for (uint32_t j = 0; j < i; j++)
			assert_int_not_equal(topo->nodes[i].guid, topo->nodes[j].guid);
	}
	for (uint32_t i = 0; i < topo->host_count; i++) {
		assert_int_equal(topo_find_host(topo, topo->hosts[i].name, NULL), i);
		assert_true(i == 0 ||
			    topo_compare_names(topo->hosts[i - 1].name, topo->hosts[i].name) < 0);
	}
}

static void assert_same_cables(const struct topo *a, const struct topo *b)
{
	assert_counts(b, a->switch_count, a->host_count, a->cable_count);
	assert_int_equal(b->subnet_count, a->subnet_count);
	for (const struct topo_cable *cable = a->cables; cable != a->cables + a->cable_count;
	     cable++) {
		struct topo_port_name name = topo_port_name(a, cable->ends[0]);
		struct topo_link link = link_at(b, name.text);

		assert_cable(b, name.text, topo_port_name(a, cable->ends[1]).text);
		assert_memory_equal(&link, &cable->link, sizeof(link));
	}
}

static void append_dump_port(GString *text, const struct topo *topo, struct topo_end end)
{
	struct topo_end peer = topo_peer(topo, end);
	const struct topo_link *link;

	if (peer.node == TOPO_NONE)
		return;
	link = &topo->cables[topo_port_at(topo, end)->cable].link;
	g_string_append_printf(
		text, "[%u]\t\"%c-%016" PRIx64 "\"[%u]\t# \"%s\" lid 0 %ux%s\n", end.port,
		"SH"[topo->nodes[peer.node].type], topo -> nodes[peer.node].guid, peer.port,
		topo->nodes[peer.node].description, link->width, topo_speed_name(link->speed));
}

static GString *as_dump(const struct topo *topo)
{
	GString *text = g_string_new(NULL);

	for (uint32_t i = topo->node_count; i-- > 0;) {
		const struct topo_node *node = &topo->nodes[i];

		g_string_append_printf(text, "%s\t%u \"%c-%016" PRIx64 "\"\t# \"%s\"\n",
				       node->type == TOPO_SWITCH ? "Switch" : "Ca",
				       node->port_count, "SH"[node->type], node -> guid,
				       node -> description);
		for (unsigned port = 1; port <= node->port_count; port++)
			append_dump_port(text, topo, (struct topo_end){ i, port });
	}
	return text;
}

static GString *as_yaml(const struct topo *topo)
{
	GString *text = g_string_new("ibemu: 1\nswitches:\n");

	for (uint32_t i = 0; i < topo->switch_count; i++)
		g_string_append_printf(text, "  %s: {ports: %u}\n", topo->nodes[i].name,
				       topo->nodes[i].port_count);
	g_string_append(text, "hosts:\n");
	for (const struct topo_host *host = topo->hosts; host < topo->hosts + topo->host_count;
	     host++) {
		g_string_append_printf(text, "  %s:\n    adapters:\n", host->name);
		for (unsigned i = 0; i < host->adapter_count; i++)
			g_string_append_printf(text, "    - ports: %u\n",
					       topo->nodes[host->adapters[i]].port_count);
	}
	g_string_append(text, "links:\n");
	for (const struct topo_cable *cable = topo->cables;
	     cable != topo->cables + topo->cable_count; cable++)
		g_string_append_printf(text, "- link: %s -- %s\n  speed: %s\n  width: %u\n",
				       topo_port_name(topo, cable->ends[0]).text,
				       topo_port_name(topo, cable->ends[1]).text,
				       topo_speed_name(cable->link.speed), cable->link.width);
	return text;
}

static GString *(*const writers[])(const struct topo *topo) = { as_dump, as_yaml };

static void a_random_fabric_is_the_same_through_either_format(void **state)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		g_autoptr(topo_t) built = random_fabric(&(struct rng){ seed });

		assert_sound(built);
		for (size_t i = 0; i < G_N_ELEMENTS(writers); i++) {
			g_autoptr(GString) text = writers[i](built);
			g_autoptr(topo_t) read = load(text->str);

			assert_sound(read);
			assert_same_cables(built, read);
		}
	}
}

static void damage(GString *text, struct rng *rng)
{
	static const char marks[] = "\n\"'[]{}(),:-#&*x09 \t\xff";
	uint32_t at = rng_below(rng, (uint32_t)text->len);

	switch (rng_below(rng, 3)) {
	case 0:
		g_string_truncate(text, at);
		break;
	case 1:
		g_string_erase(text, at, 1 + rng_below(rng, MIN(40, (uint32_t)text->len - at)));
		break;
	default:
		text->str[at] = marks[rng_below(rng, sizeof(marks) - 1)];
	}
}

static void a_damaged_file_is_sound_or_refused_with_its_place(void **state)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct rng rng = { seed };
		g_autoptr(topo_t) built = random_fabric(&rng);

		for (unsigned i = 0; i < DAMAGES_PER_FILE * G_N_ELEMENTS(writers); i++) {
			g_autoptr(GString) text = writers[i % G_N_ELEMENTS(writers)](built);
			g_autoptr(GError) error = NULL;
			g_autoptr(topo_t) read = NULL;

			damage(text, &rng);
			read = topo_load_text(text->str, "t", &error);
			if (read)
				assert_sound(read);
			else
				assert_true(g_str_has_prefix(error->message, "t:") &&
					    g_utf8_validate(error->message, -1, NULL));
		}
	}
}

static void whatever_is_removed_the_rest_stays_cabled_as_it_was(void **state)
{
	g_autoptr(topo_t) base = load(TOPO_DEFAULT_SPEC);

	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		g_autoptr(GString) text = g_string_new("ibemu: 1\nfrom: fat-tree\nremove:\n");
		g_autoptr(topo_t) topo = NULL;
		struct rng rng = { seed };
		uint64_t gone = 0, cables = 0;

		for (uint32_t i = 0; i < base->node_count; i++) {
			if (rng_below(&rng, 4))
				continue;
			gone |= UINT64_C(1) << i;
			g_string_append_printf(text, "- %s\n", topo_owner_name(base, i));
		}
		topo = load(text->str);
		assert_sound(topo);
		for (uint32_t i = 0; i < base->cable_count; i++) {
			const struct topo_end *ends = base->cables[i].ends;

			if ((gone >> ends[0].node | gone >> ends[1].node) & 1)
				continue;
			assert_cable(topo, topo_port_name(base, ends[0]).text,
				     topo_port_name(base, ends[1]).text);
			cables++;
		}
		assert_int_equal(topo->cable_count, cables);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_random_fabric_is_the_same_through_either_format),
		cmocka_unit_test(a_damaged_file_is_sound_or_refused_with_its_place),
		cmocka_unit_test(whatever_is_removed_the_rest_stays_cabled_as_it_was),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
