/* The writers: what they spell, what they say is lost, and that the readers get it all back. */
#include "tests/unit/topo_check.h"
#include "tests/unit/topo_random.h"
#include "topo/draft.h"
#include "topo/generate.h"
#include "topo/range.h"
#include "topo/write/cable_list.h"
#include "topo/write/fold.h"
#include "topo/write/write.h"

enum {
	SEEDS = 50
};

/* The losses come back as lines. */
static char *written(topo_writer *write, const struct topo *topo, char **losses)
{
	g_autoptr(GPtrArray) list = g_ptr_array_new_null_terminated(1, g_free, true);
	char *text = write(topo, list);

	*losses = g_strjoinv("\n", (char **)list->pdata);
	return text;
}

static void assert_written(topo_writer *write, const char *source, const char *text,
			   const char *losses)
{
	g_autoptr(topo_t) topo = load(source);
	g_autofree char *got_losses = NULL;
	g_autofree char *got = written(write, topo, &got_losses);

	if (text)
		assert_string_equal(got, text);
	assert_string_equal(got_losses, losses);
}

/* A dump holds no MTU, no length and nothing of an empty port. */
static void assert_same_port(const struct topo *a, struct topo_end x, const struct topo *b,
			     struct topo_end y, bool is_dump)
{
	const struct topo_port *p = topo_port_at(a, x), *q = topo_port_at(b, y);

	assert_int_equal(p->cable == TOPO_NONE, q->cable == TOPO_NONE);
	if (is_dump && p->cable == TOPO_NONE && a->nodes[x.node].type != TOPO_SWITCH)
		return;
	assert_true(p->guid == q->guid && p->lid == q->lid && p->lmc == q->lmc);
	if (p->cable == TOPO_NONE)
		return;

	const struct topo_link *k = &a->cables[p->cable].link, *l = &b->cables[q->cable].link;

	assert_true(k->speed == l->speed && k->width == l->width);
	assert_true(is_dump || (k->mtu == l->mtu && k->length_mm == l->length_mm));
	assert_int_equal(a->nodes[topo_peer(a, x).node].guid, b->nodes[topo_peer(b, y).node].guid);
	assert_int_equal(topo_peer(a, x).port, topo_peer(b, y).port);
}

static int compare_guids(const void *a, const void *b)
{
	uint64_t x = (*(struct topo_node *const *)a)->guid,
		 y = (*(struct topo_node *const *)b)->guid;

	return (x > y) - (x < y);
}

static GPtrArray *nodes_by_guid(const struct topo *topo)
{
	GPtrArray *nodes = g_ptr_array_new();

	for (uint32_t i = 0; i < topo->node_count; i++)
		g_ptr_array_add(nodes, &topo->nodes[i]);
	g_ptr_array_sort(nodes, compare_guids);
	return nodes;
}

static void assert_same_nodes(const struct topo *a, const struct topo *b, const char *losses,
			      bool is_dump)
{
	g_autoptr(GPtrArray) xs = nodes_by_guid(a);
	g_autoptr(GPtrArray) ys = nodes_by_guid(b);

	assert_int_equal(a->node_count, b->node_count);
	for (unsigned i = 0; i < xs->len; i++) {
		const struct topo_node *x = xs->pdata[i], *y = ys->pdata[i];

		if (!strstr(losses, "a name is lost")) {
			assert_string_equal(x->name, y->name);
			assert_int_equal(x->host, y->host);
		}
		if (!strstr(losses, "a description loses"))
			assert_string_equal(x->description, y->description);
		assert_true(x->type == y->type && x->port_count == y->port_count);
		assert_true(x->guid == y->guid && x->system_guid == y->system_guid);
		assert_true(x->vendor_id == y->vendor_id && x->device_id == y->device_id);
		for (unsigned port = 0; port <= x->port_count; port++)
			assert_same_port(a, (struct topo_end){ x - a->nodes, port }, b,
					 (struct topo_end){ y - b->nodes, port }, is_dump);
	}
}

static void assert_same_group(const struct topo_group *a, const struct topo_group *b)
{
	assert_memory_equal(a, b, sizeof(*a));
}

static void assert_same_membership(const struct topo_partition *a, const struct topo_partition *b,
				   uint64_t guid)
{
	for (enum topo_audience kind = TOPO_ALL_ADAPTERS; kind <= TOPO_ALL_ROUTERS; kind++)
		for (int is_manager = 0; is_manager < 2; is_manager++)
			assert_int_equal(topo_membership_of(a, guid, kind, is_manager),
					 topo_membership_of(b, guid, kind, is_manager));
}

static void assert_same_partition(const struct topo_partition *a, const struct topo_partition *b)
{
	g_autoptr(GList) guids = g_hash_table_get_keys(a->rules);

	assert_string_equal(a->name, b->name);
	assert_true(a->pkey == b->pkey && a->has_ipoib == b->has_ipoib);
	assert_same_group(&a->broadcast, &b->broadcast);
	assert_int_equal(a->groups->len, b->groups->len);
	for (unsigned i = 0; i < a->groups->len; i++)
		assert_same_group(&g_array_index(a->groups, struct topo_group, i),
				  &g_array_index(b->groups, struct topo_group, i));
	assert_int_equal(g_hash_table_size(a->rules), g_hash_table_size(b->rules));
	assert_same_membership(a, b, UINT64_MAX);
	for (const GList *guid = guids; guid; guid = guid->next)
		assert_same_membership(a, b, *(uint64_t *)guid->data);
}

static void assert_same_management(const struct topo *a, const struct topo *b)
{
	const struct topo_policy *p = &a->sm.policy, *q = &b->sm.policy;

	assert_true(a->sm.host == b->sm.host && a->sm.priority == b->sm.priority);
	assert_int_equal(g_strcmp0(a->sm.routing, b->sm.routing), 0);
	assert_int_equal(a->sm.standbys->len, b->sm.standbys->len);
	assert_memory_equal(a->sm.standbys->data, b->sm.standbys->data,
			    a->sm.standbys->len * sizeof(struct topo_standby));
	assert_true(p->adaptive == q->adaptive && p->congestion_control == q->congestion_control);
	assert_int_equal(!p->qos, !q->qos);
	assert_memory_equal(p->qos, q->qos, p->qos ? sizeof(*p->qos) : 0);
	assert_int_equal(topo_partition_count(p), topo_partition_count(q));
	for (unsigned i = 0; i < topo_partition_count(p); i++)
		assert_same_partition(p->partitions->pdata[i], q->partitions->pdata[i]);
}

static void assert_survives_yaml(const struct topo *topo)
{
	g_autofree char *losses = NULL;
	g_autofree char *text = written(topo_write_yaml, topo, &losses);
	g_autoptr(topo_t) copy = load(text);

	assert_string_equal(losses, "");
	assert_same_nodes(topo, copy, losses, false);
	assert_same_management(topo, copy);
}

/* Returns the losses. */
static char *through_dump(const struct topo *topo)
{
	char *losses;
	g_autofree char *text = written(topo_write_dump, topo, &losses);
	g_autoptr(topo_t) copy = load(text);

	assert_same_nodes(topo, copy, losses, true);
	return losses;
}

static void assert_survives_both(const char *source)
{
	g_autoptr(topo_t) topo = load(source);
	g_autofree char *losses = through_dump(topo);

	assert_survives_yaml(topo);
	/* The presets have lengths and settings for the manager. */
	assert_null(strchr(losses, '\n'));
	assert_true(!*losses || g_str_has_suffix(losses, "lengths") ||
		    g_str_has_suffix(losses, "settings"));
}

static void every_generator_survives_yaml_and_a_dump(void **state)
{
	/* Presets at full size are slow under the sanitizers, and a system test has them. */
	for (const struct topo_generator *kind = topo_generators; kind->kind; kind++) {
		bool is_preset = strpbrk(kind->kind, "0123456789");
		g_autofree char *spec = g_strconcat(kind->kind, is_preset ? ":mini" : "", NULL);

		assert_survives_both(spec);
	}
	assert_survives_both("leaf-spine:rails=2,uplinks=3,speed=EDR,uplink-speed=HDR,width=2");
	assert_survives_both("ring:switches=2");
}

/* Skips the test if the file is not there. */
static char *shared_file(const char *name)
{
	char *path = g_build_filename(g_getenv("IBEMU_SOURCE_DIR") ?: ".", "../shared/topologies",
				      name, NULL);

	if (g_file_test(path, G_FILE_TEST_EXISTS))
		return path;
	g_free(path);
	print_message("%s is another project's file, and is not beside this checkout\n", name);
	skip();
	g_assert_not_reached();
}

static void every_real_file_survives_yaml_and_a_dump(void **state)
{
	static const char *const names[] = {
		"mixed-ufm-lab-2021.topo",
		"manpage-2007.topo",
		"ibtopotool-3.topo",
		"loginoff-152.topo",
		"ndr-dgx-2025.topo",
		"hdr-selene-storage-2021.topo",
		"ibsim-net.net",
		"ibsim-net.2sw2path4hca2port.net",
		"derived-router.topo",
		"avakas-2016.ports",
		"slurm-azure.topology.conf",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *path = shared_file(names[i]);

		assert_survives_both(path);
	}
}

static void a_real_partitions_conf_survives_yaml(void **state)
{
	g_autofree char *path = shared_file("bentwire.partitions.conf");
	g_autoptr(topo_t) topo = load("fat-tree");

	assert_true(topo_read_partitions(&topo->sm.policy, path, NULL));
	assert_survives_yaml(topo);
}

static void a_random_topology_survives_yaml_whole_and_a_dump_but_for_its_losses(void **state)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		g_autoptr(topo_t) topo = random_topology(&(struct rng){ seed });

		assert_survives_yaml(topo);
		g_free(through_dump(topo));
	}
}

static void assert_folded(const char *list, enum topo_folding folding, const char *expected)
{
	g_autoptr(GPtrArray) names = topo_expand(list, NULL);
	g_autofree char *folded = topo_fold_list(names, folding);

	assert_string_equal(folded, expected);
}

static void names_fold_into_the_ranges_that_a_person_would_write(void **state)
{
	static const char *const lists[] = {
		"h[1-16]",
		"n[001-016,020],login",
		"leaf[1-4]:[1-2]",
		"sw[2-5,1]:3",
		"h[8-10,011]",
		"r[1-2]n[1-3]/ib0",
		"host-0002c903007b78b0,host-0002c903007b78b1",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		assert_folded(lists[i], TOPO_FOLD_ANY, lists[i]);
	assert_folded("r[1-2]n[1-2],a[1-2]b", TOPO_FOLD_ENDING, "r1n[1-2],r2n[1-2],a1b,a2b");
}

static void a_term_stays_within_what_the_reader_takes(void **state)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	unsigned total = 0;

	for (unsigned i = 0; i < TOPO_MAX_RANGE + 2000; i++)
		g_ptr_array_add(names, g_strdup_printf("h%u", i > TOPO_MAX_RANGE ? 2 * i : i));

	g_autoptr(GArray) terms = topo_fold((char **)names->pdata, names->len, TOPO_FOLD_ANY);

	for (unsigned i = 0; i < terms->len; i++) {
		const struct topo_term *term = &g_array_index(terms, struct topo_term, i);

		assert_true(term->count <= TOPO_MAX_RANGE && strlen(term->text) < 256);
		total += term->count;
	}
	assert_int_equal(total, names->len);
}

static void regular_cabling_becomes_ranges_and_meshes(void **state)
{
	assert_written(
		topo_write_yaml, "leaf-spine:uplinks=2,rails=2,speed=HDR,uplink-speed=NDR",
		"ibemu: 1\nspeed: HDR\n"
		"switches:\n  leaf[1-4]: {ports: 8}\n  spine[1-2]: {ports: 8}\n"
		"hosts:\n  h[1-8]: {adapters: 2}\n"
		"links:\n  - h[1-8]/ib0 -- leaf[1,3]:[1-4]\n  - h[1-8]/ib1 -- leaf[2,4]:[1-4]\n"
		"  - mesh: leaf[1-4] -- spine[1-2]\n    cables: 2\n    speed: NDR\n",
		"");
	assert_written(topo_write_yaml, "ring",
		       "ibemu: 1\nswitches:\n  sw[1-5]: {ports: 3}\nhosts:\n  h[1-5]:\n"
		       "links:\n  - h[1-5] -- sw[1-5]:1\n  - sw[1-5]:2 -- sw[2-5,1]:3\n",
		       "");
}

static void a_tidy_file_comes_back_as_it_was_typed(void **state)
{
	static const char text[] =
		"ibemu: 1\nlength: 2.5m\n"
		"switches:\n  sw[1-4]:\n"
		"hosts:\n  h[1-3]:\n  login:\n    vendor-id: 0x2c9\n    adapters:\n"
		"      - {description: {escaped: 'caf\\xe9'}, lid: 4, lmc: 1}\n"
		"      - {ports: [{}, {lid: 9}]}\n"
		"routers:\n  gateway: {ports: 2}\n"
		"aggregation-nodes:\n  sharp1:\n"
		"links:\n  - h[1-3] -- sw[1-3]:1\n  - login/ib0 -- sw4:1\n"
		"  - mesh: sw[1-4] -- sw[1-4]\n    cables: 2\n"
		"sm: {host: h1, routing: updn, standby: 'h[2-3]'}\n"
		"partitions:\n  default:\n"
		"  storage:\n    pkey: 0x10\n    limited: login\n    members: all\n"
		"    overrides:\n      - limited: 'h3,port 0x0000000000000999'\n    rate: 100G\n"
		"qos:\n  sl2vl: {1: 0}\n  low: [{0: 65}, {1: 65}, {0: 130}]\n";

	assert_written(topo_write_yaml, text, text, "");
}

static void the_settings_that_only_writers_need_are_checked(void **state)
{
#define SWITCH "ibemu: 1\nswitches:\n  sw: "
#define PARTITION "ibemu: 1\nfrom: single\npartitions:\n  p: {pkey: 1, "
	static const struct refusal refusals[] = {
		{ SWITCH "{description: {escaped: 'a\\x00'}}\n",
		  "t:3: cannot read the escape at '\\x00'" },
		{ SWITCH "{description: {escaped: 'a\\'}}\n", "t:3: cannot read the escape" },
		{ "ibemu: 1\nrouters:\n  r: {ports: [{}], port-guid: 0x1}\n",
		  "t:3: port-guid stands beside" },
		{ PARTITION "name: 'a;b'}\n", "t:4: a partition's name cannot hold" },
		{ PARTITION "rate: 101G}\n", "t:4: unknown rate '101G'; did you mean" },
		{ PARTITION "members: port x}\n", "t:4: 'x' is not a GUID" },
		{ PARTITION "groups: [{mgid: 'fe80::1'}]}\n", "t:4: a group needs an mgid" },
	};

	assert_refusals(refusals, G_N_ELEMENTS(refusals));
}

static void a_dump_says_what_it_loses(void **state)
{
	assert_written(topo_write_dump,
		       "ibemu: 1\nmtu: 2048\nswitches:\n  sw: {description: \"a\\nb\"}\n"
		       "hosts:\n  h1: {ports: [{}, {lid: 9}]}\nlinks:\n- h1 -- sw\nqos:\n",
		       NULL,
		       "ibnetdiscover's format has no place for: MTUs; QoS settings\n"
		       "a description loses its control characters, and all after 160 bytes (sw)\n"
		       "a name is lost unless the node's description gives it (sw)\n"
		       "a port with no cable loses its GUID and LID (h1/ib0)");
}

#define SLURM_HEAD "# topology.conf, for TopologyPlugin=topology/tree\n"
#define SLURM_LOSS "Slurm's topology.conf has no place for: adapters and port numbers"

static void slurm_gets_a_tree_and_a_word_on_what_is_no_tree(void **state)
{
	assert_written(
		topo_write_slurm, "leaf-spine:leaves=2,uplinks=2",
		SLURM_HEAD
		"SwitchName=leaf1 Nodes=h[1-4]\nSwitchName=leaf2 Nodes=h[5-8]\n"
		"SwitchName=spine1 Switches=leaf[1-2]\nSwitchName=spine2 Switches=leaf[1-2]\n",
		SLURM_LOSS);
	assert_written(topo_write_slurm, "ring:switches=2",
		       SLURM_HEAD "SwitchName=sw1 Nodes=h1\nSwitchName=sw2 Nodes=h2\n",
		       SLURM_LOSS
		       "\ncables between switches of one tier are left out (sw1 and 1 more)");
}

static void a_cable_has_the_type_that_its_length_allows(void **state)
{
	static const uint32_t lengths_mm[] = { 3000, 30001 };
	g_autoptr(topo_t) topo =
		load("ibemu: 1\nfrom: leaf-spine:leaves=2,spines=1,hosts=1\n"
		     "hosts:\n  a: {ports: 2}\n  b: {ports: 2}\nlinks:\n"
		     "- {link: a -- b, length: 3.001}\n- {link: a -- b, length: 30, width: 2}\n");
	g_autoptr(GArray) defaults =
		g_array_append_vals(g_array_new(false, false, sizeof(uint32_t)), lengths_mm, 2);
	g_autoptr(GArray) cables = topo_list_cables(topo, defaults);
	g_autofree char *csv = topo_write_cable_list(topo, cables);

	assert_string_equal(
		csv,
		"from,from_port,to,to_port,speed,width,length_m,type\n"
		"a/ib0,1,b/ib0,1,NDR,4X,3.001,AOC\na/ib0,2,b/ib0,2,NDR,2X,30,AOC\n"
		"h1/ib0,1,leaf1,1,NDR,4X,3,DAC\nh2/ib0,1,leaf2,1,NDR,4X,3,DAC\n"
		"leaf1,2,spine1,1,NDR,4X,30.001,optics\nleaf2,2,spine1,2,NDR,4X,30.001,optics\n");
}

static void a_cell_never_starts_a_formula(void **state)
{
	static const char *const cells[] = {
		"=1+1", "+a", "-a", "@a", "\ta", "=a,\"b\"", "a-b", ""
	};
	g_autoptr(GString) row = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(cells); i++)
		topo_append_csv_cell(g_string_append_c(row, '|'), cells[i]);
	assert_string_equal(row->str, "|'=1+1|'+a|'-a|'@a|'\ta|\"'=a,\"\"b\"\"\"|a-b|");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_generator_survives_yaml_and_a_dump),
		cmocka_unit_test(every_real_file_survives_yaml_and_a_dump),
		cmocka_unit_test(a_real_partitions_conf_survives_yaml),
		cmocka_unit_test(
			a_random_topology_survives_yaml_whole_and_a_dump_but_for_its_losses),
		cmocka_unit_test(names_fold_into_the_ranges_that_a_person_would_write),
		cmocka_unit_test(a_term_stays_within_what_the_reader_takes),
		cmocka_unit_test(regular_cabling_becomes_ranges_and_meshes),
		cmocka_unit_test(a_tidy_file_comes_back_as_it_was_typed),
		cmocka_unit_test(the_settings_that_only_writers_need_are_checked),
		cmocka_unit_test(a_dump_says_what_it_loses),
		cmocka_unit_test(slurm_gets_a_tree_and_a_word_on_what_is_no_tree),
		cmocka_unit_test(a_cable_has_the_type_that_its_length_allows),
		cmocka_unit_test(a_cell_never_starts_a_formula),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
