/* The administrator's records, and what partitions and QoS leave in them and in the ports. */
#include "control/sm/election.h"
#include "dataplane/base/rng.h"
#include "dataplane/wire/multipath.h"
#include "tests/fabric/asker.h"

static const char partitioned[] = "ibemu: 1\n"
				  "from: single:hosts=4\n"
				  "partitions:\n"
				  "  default: {limited: all}\n"
				  "  own: {pkey: 0x10, members: h2, limited: 'h[3-4]', sl: 3}\n"
				  "qos: {sl2vl: {3: 6}, low: {6: 130}, high_limit: 9}\n";

static struct sm *manage(struct lab *lab)
{
	return lab_manage(lab, &(struct sm_options){ .policy = lab->topo->sm.policy });
}

static void tables_are_whole(void **state)
{
	static const unsigned counts[][2] = {
		{ UMAD_SA_ATTR_NODE_REC, 36 },	      { UMAD_SA_ATTR_PORT_INFO_REC, 116 },
		{ UMAD_SA_ATTR_LINK_REC, 96 },	      { UMAD_SA_ATTR_SWITCH_INFO_REC, 20 },
		{ UMAD_SA_ATTR_LINEAR_FT_REC, 20 },   { UMAD_SA_ATTR_MCAST_FT_REC, 20 },
		{ UMAD_SA_ATTR_SLVL_REC, 416 },	      { UMAD_SA_ATTR_VL_ARB_REC, 192 },
		{ UMAD_SA_ATTR_PKEY_TABLE_REC, 116 }, { UMAD_SA_ATTR_GUID_INFO_REC, 36 },
		{ UMAD_SA_ATTR_SM_INFO_REC, 1 },      { UMAD_SA_ATTR_SERVICE_REC, 0 },
	};
	struct lab *lab = lab_create("fat-tree:k=4");
	struct asker *asker = asker_open(lab, "h9");

	manage(lab);
	assert_int_equal(
		asker_sa(asker, UMAD_SA_METHOD_GET_TABLE, UMAD_SA_ATTR_PKEY_TABLE_REC, 0, "", 0),
		SA_STATUS(REQ_INVALID));
	asker->sm_key = htobe64(SM_KEY + 1);
	assert_int_equal(asker_sa(asker, UMAD_METHOD_GET, UMAD_ATTR_CLASS_PORT_INFO, 0, "", 0),
			 ASKER_TIMED_OUT);
	asker->sm_key = htobe64(SM_KEY);
	for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
		assert_int_equal(asker_count(asker, (uint16_t)counts[i][0], 0, "", 0),
				 counts[i][1]);
	lab_destroy(lab);
}

static void table_arrives_at_the_greatest_slowdown(void **state)
{
	struct lab *lab = lab_create("fat-tree:k=4");
	struct asker *asker = asker_open(lab, "h9");

	manage(lab);
	lab->fabric.world.driver.slowdown = 1e9;
	assert_int_equal(asker_count(asker, UMAD_SA_ATTR_NODE_REC, 0, "", 0), 36);
	lab_destroy(lab);
}

static void components_narrow_a_table(void **state)
{
	enum {
		NODE_TYPE = 1 << 4,
		DESCRIPTION = 1 << 14,
		PORT_STATE = 1 << 15
	};
	const struct ib_node_record node = { .info.node_type = NODE_SWITCH,
					     .description = "h3 HCA-1" };
	const struct ib_port_record port = { .info.speed_state = PORT_DOWN };
	struct lab *lab = lab_create("fat-tree:k=4");
	struct asker *asker = asker_open(lab, "h9");

	world_disconnect(lab_port(lab, "leaf1:3"));
	manage(lab);
	assert_int_equal(asker_count(asker, UMAD_SA_ATTR_NODE_REC, NODE_TYPE, &node, sizeof(node)),
			 20);
	assert_int_equal(
		asker_count(asker, UMAD_SA_ATTR_PORT_INFO_REC, PORT_STATE, &port, sizeof(port)), 2);
	assert_int_equal(asker_sa(asker, UMAD_METHOD_GET, UMAD_SA_ATTR_NODE_REC, DESCRIPTION, &node,
				  sizeof(node)),
			 0);
	assert_int_equal(be16toh(((struct ib_node_record *)asker->response.sa.data)->lid),
			 lab_port(lab, "h3")->settings.lid);
	assert_int_equal(asker_sa(asker, UMAD_METHOD_GET, UMAD_SA_ATTR_NODE_REC, NODE_TYPE, &node,
				  sizeof(node)),
			 SA_STATUS(TOO_MANY_RECORDS));
	lab_destroy(lab);
}

static void service_lasts_for_its_lease_or_until_it_is_deleted(void **state)
{
	const uint64_t identity = SERVICE_HAS_ID | SERVICE_HAS_GID;
	struct ib_service_record record = { .lease_s = htobe32(2), .key = { 9 } };
	struct lab *lab = lab_create("single");
	struct asker *asker = asker_open(lab, "h2");

	manage(lab);
	assert_int_equal(asker_sa(asker, UMAD_METHOD_SET, UMAD_SA_ATTR_SERVICE_REC,
				  identity | SERVICE_HAS_LEASE, &record, sizeof(record)),
			 0);
	assert_int_equal(((struct ib_service_record *)asker->response.sa.data)->key[0], 0);
	record.id = htobe64(7);
	assert_int_equal(asker_sa(asker, UMAD_METHOD_SET, UMAD_SA_ATTR_SERVICE_REC, identity,
				  &record, sizeof(record)),
			 0);
	assert_int_equal(asker_count(asker, UMAD_SA_ATTR_SERVICE_REC, 0, "", 0), 2);
	lab_run(lab, 2 * PS_PER_S);
	assert_int_equal(asker_count(asker, UMAD_SA_ATTR_SERVICE_REC, 0, "", 0), 1);
	assert_int_equal(asker_sa(asker, UMAD_SA_METHOD_DELETE, UMAD_SA_ATTR_SERVICE_REC, identity,
				  &record, sizeof(record)),
			 0);
	assert_int_equal(asker_count(asker, UMAD_SA_ATTR_SERVICE_REC, 0, "", 0), 0);
	lab_destroy(lab);
}

static size_t paths_between(struct asker *asker, const char *from, const char *to)
{
	const struct ib_path_record path = {
		.slid = htobe16(lab_port(asker->lab, from)->settings.lid),
		.dlid = htobe16(lab_port(asker->lab, to)->settings.lid)
	};

	return asker_count(asker, UMAD_SA_ATTR_PATH_REC, PATH_HAS_SLID | PATH_HAS_DLID, &path,
			   sizeof(path));
}

static void paths_and_joins_keep_to_partitions(void **state)
{
	const union ib_gid broadcast = { { 0xff, 0x12, 0x40, 0x1b, 0x80, 0x10, [12] = 0xff, 0xff,
					   0xff, 0xff } };
	struct lab *lab = lab_create_from_text(partitioned);
	struct asker *asker = asker_open(lab, "h1");

	manage(lab);
	assert_int_equal(paths_between(asker, "h3", "h4"), 0);
	assert_int_equal(paths_between(asker, "h3", "h2"), 1);
	assert_int_equal(be16toh(((struct ib_path_record *)asker->response.sa.data)->pkey), 0x8010);
	assert_int_equal(path_sl((struct ib_path_record *)asker->response.sa.data), 3);
	sa_join(&asker->client, &asker->query, &broadcast, UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER,
		NULL);
	assert_int_equal(asker_await_query(asker), SA_REFUSED);
	lab_destroy(lab);
}

static void path_to_a_group_has_its_mlid(void **state)
{
	struct lab *lab = lab_create_from_text(partitioned);
	struct asker *asker = asker_open(lab, "h2"), *outsider = asker_open(lab, "h1");
	const union ib_gid broadcast = { { 0xff, 0x12, 0x40, 0x1b, 0x80, 0x10, [12] = 0xff, 0xff,
					   0xff, 0xff } };

	manage(lab);
	sa_find_path(&asker->client, &asker->query, &broadcast, 0x8010);
	assert_int_equal(asker_await_query(asker), SA_ANSWERED);
	assert_int_equal(asker->answer.lid, 0xc001);
	assert_int_equal(asker->answer.sl, 3);
	sa_find_path(&outsider->client, &outsider->query, &broadcast, 0x8010);
	assert_int_equal(asker_await_query(outsider), SA_REFUSED);
	lab_destroy(lab);
}

/* From h1 and those after it to the hosts after them, by RMPP. `missing` bytes are cut off. */
static int ask_for_multiple(struct asker *asker, uint8_t each_side, uint8_t most, size_t missing)
{
	const struct ib_multipath_record head = { .reversible_count = most,
						  .mtu = sa_exactly(3),
						  .source_count = each_side,
						  .destination_count = each_side };
	g_autoptr(GByteArray) record =
		g_byte_array_append(g_byte_array_new(), (const void *)&head, sizeof(head));
	union mad mad;

	for (unsigned i = 1; i <= 2u * each_side; i++) {
		g_autofree char *name = g_strdup_printf("h%u", i);
		union ib_gid gid = port_gid(lab_port(asker->lab, name));

		g_byte_array_append(record, gid.raw, sizeof(gid));
	}

	g_autoptr(GBytes) body = g_bytes_new(record->data, record->len - missing);

	mad_init(&mad, UMAD_CLASS_SUBN_ADM, UMAD_SA_METHOD_GET_MULTI, UMAD_SA_ATTR_MULTI_PATH_REC);
	mad.sa.comp_mask = htobe64(MULTIPATH_HAS_COUNTS |
				   (PATH_HAS_COUNT | PATH_HAS_MTU) >> MULTIPATH_COMPONENT_SHIFT);
	return asker_ask_with_body(asker, mad, body, asker->client.port->settings.sm_lid);
}

static void multipath_record_gives_paths_that_share_no_end_first(void **state)
{
	struct lab *lab = lab_create("fat-tree:k=4");
	struct asker *asker = asker_open(lab, "h9");

	manage(lab);
	assert_int_equal(ask_for_multiple(asker, 8, 0, 0), 0);
	assert_int_equal(mad_attribute(&asker->response), UMAD_SA_ATTR_PATH_REC);
	assert_int_equal(g_bytes_get_size(asker->body), 64 * sizeof(struct ib_path_record));
	assert_int_equal(ask_for_multiple(asker, 2, 2, 0), 0);
	assert_int_equal(g_bytes_get_size(asker->body), 2 * sizeof(struct ib_path_record));

	const struct ib_path_record *paths = g_bytes_get_data(asker->body, NULL);

	assert_int_not_equal(paths[0].slid, paths[1].slid);
	assert_int_not_equal(paths[0].dlid, paths[1].dlid);
	assert_int_equal(paths[1].mtu, sa_exactly(3));
	assert_int_equal(ask_for_multiple(asker, 8, 0, 1), SA_STATUS(REQ_INVALID));
	assert_int_equal(ask_for_multiple(asker, 1, 0, 56), SA_STATUS(REQ_INVALID));
	assert_int_equal(ask_for_multiple(asker, 0, 0, 0), SA_STATUS(REQ_INVALID));
	lab_destroy(lab);
}

static void policy_is_set_once_and_keeps_the_indexes_that_it_finds(void **state)
{
	struct lab *lab = lab_create_from_text(partitioned);
	struct port *host = lab_port(lab, "h3"), *far = lab_port(lab, "sw1:3");

	host->settings.pkeys[1] = 0x8099;
	host->settings.pkeys[5] = 0x8010;

	struct sm *sm = manage(lab);
	uint64_t sets = sm_status(sm).sets;

	assert_memory_equal(host->settings.pkeys, ((uint16_t[]){ 0x7fff, 0, 0, 0, 0, 0x10 }), 12);
	assert_memory_equal(far->settings.pkeys, host->settings.pkeys, sizeof(far->settings.pkeys));
	assert_true(far->settings.enforce_pkeys_in && far->settings.enforce_pkeys_out);
	assert_int_equal(port_vl_of(far, 2, 3), 6);
	assert_int_equal(host->arbiter.low.entries[0].weight, 130);
	assert_int_equal(far->arbiter.high_limit, 9);
	sm_sweep(sm);
	assert_int_equal(lab_await_sweep(lab, sm).sets, sets);
	lab_destroy(lab);
}

static void any_query_is_answered(void **state)
{
	struct lab *lab = lab_create_from_text(partitioned);
	struct asker *asker = asker_open(lab, "h2");
	struct rng rng = { 9 };

	manage(lab);
	for (unsigned round = 0; round < 3000; round++) {
		const uint64_t record[] = { htobe64(rng_next(&rng) & 0x0007070700000000),
					    rng_next(&rng) };
		uint64_t components = rng_next(&rng);

		assert_int_not_equal(
			asker_sa(asker, round % 2 ? UMAD_METHOD_GET : UMAD_SA_METHOD_GET_TABLE,
				 (uint16_t)rng_below(&rng, 0x40), components >> rng_below(&rng, 64),
				 record, sizeof(record)),
			ASKER_TIMED_OUT);
	}
	lab_destroy(lab);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tables_are_whole),
		cmocka_unit_test(table_arrives_at_the_greatest_slowdown),
		cmocka_unit_test(components_narrow_a_table),
		cmocka_unit_test(service_lasts_for_its_lease_or_until_it_is_deleted),
		cmocka_unit_test(paths_and_joins_keep_to_partitions),
		cmocka_unit_test(path_to_a_group_has_its_mlid),
		cmocka_unit_test(multipath_record_gives_paths_that_share_no_end_first),
		cmocka_unit_test(policy_is_set_once_and_keeps_the_indexes_that_it_finds),
		cmocka_unit_test(any_query_is_answered),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
