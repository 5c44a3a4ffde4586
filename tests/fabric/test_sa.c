/* The subnet administrator: paths, groups, and the multicast tables behind them. */
#include "dataplane/base/rng.h"
#include "dataplane/switch/switch.h"
#include "tests/fabric/asker.h"

enum {
	FULL = UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER,
	SEND_ONLY = UMAD_SA_MCM_JOIN_STATE_SEND_ONLY_NON_MEMBER,
	SEND_ONLY_FULL = UMAD_SA_MCM_JOIN_STATE_SEND_ONLY_FULL_MEMBER,
};

static const union ib_gid broadcast = { { 0xff, 0x12, 0x40, 0x1b, 0xff, 0xff, [12] = 0xff, 0xff,
					  0xff, 0xff } };
static const union ib_gid other_group = { { 0xff, 0x12, 0x40, 0x1b, 0xff, 0xff, [15] = 1 } };
static const struct sa_destination traits = {
	.pkey = IB_PKEY_DEFAULT, .qkey = 7, .mtu = 2048, .rate_mbps = 10000, .sl = 9
};

static const char narrow_middle[] = "ibemu: 1\n"
				    "switches: {a: , b: }\n"
				    "hosts: {h1: , h2: , h3: {lid: 16, lmc: 1}}\n"
				    "links:\n"
				    "  - h[1-2] -- a\n"
				    "  - {link: a -- b, speed: FDR, mtu: 2048}\n"
				    "  - h3 -- b\n";

static enum sa_outcome find_path(struct asker *asker, const char *to)
{
	union ib_gid gid = port_gid(lab_port(asker->lab, to));

	sa_find_path(&asker->client, &asker->query, &gid, IB_PKEY_DEFAULT);
	return asker_await_query(asker);
}

static enum sa_outcome join(struct asker *asker, const union ib_gid *mgid, unsigned join_state,
			    const struct sa_destination *like)
{
	sa_join(&asker->client, &asker->query, mgid, join_state, like);
	return asker_await_query(asker);
}

static enum sa_outcome leave(struct asker *asker, const union ib_gid *mgid, unsigned join_state)
{
	sa_leave(&asker->client, &asker->query, mgid, join_state);
	return asker_await_query(asker);
}

static struct port *peer_of(struct lab *lab, const struct port *port)
{
	return virtual_fabric_port(&lab->fabric,
				   topo_peer(lab->topo, virtual_fabric_end(&lab->fabric, port)));
}

/* How many adapters the multicast tables lead to from `from`. */
static unsigned count_receivers(struct lab *lab, const struct port *from, uint16_t mlid)
{
	const struct port *input = peer_of(lab, from);
	unsigned count = 0;

	if (input->node->type != NODE_SWITCH)
		return 1;
	node_foreach_port(output, input->node)
		if (output != input && output->state == PORT_ACTIVE &&
		    port_mask_has(switch_mft_ports(switch_of(input->node), mlid), output->number))
			count += count_receivers(lab, output, mlid);
	return count;
}

static void path_has_the_mtu_and_rate_of_its_narrowest_link(void **state)
{
	struct lab *lab = lab_create_from_text(narrow_middle);
	struct asker *asker = asker_open(lab, "h2");

	lab_manage(lab, NULL);
	assert_int_equal(find_path(asker, "h1"), SA_ANSWERED);
	assert_int_equal(asker->answer.lid, lab_port(lab, "h1")->settings.lid);
	assert_int_equal(asker->answer.mtu, 4096);
	assert_int_equal(asker->answer.rate_mbps, 400000);
	assert_int_equal(find_path(asker, "h3"), SA_ANSWERED);
	assert_int_equal(asker->answer.lid, 16);
	assert_int_equal(asker->answer.mtu, 2048);
	assert_int_equal(asker->answer.rate_mbps, 56000);
	assert_int_equal(find_path(asker, "b"), SA_ANSWERED);
	assert_int_equal(find_path(asker, "h2"), SA_ANSWERED);
	lab_destroy(lab);
}

static void managers_own_host_is_answered_without_the_cable(void **state)
{
	struct lab *lab = lab_create("single");
	struct asker *asker = asker_open(lab, "h1");

	lab_manage(lab, NULL);

	uint64_t sent = lab_port(lab, "h1")->counters.xmit_packets;

	assert_int_equal(find_path(asker, "h2"), SA_ANSWERED);
	assert_int_equal(lab_port(lab, "h1")->counters.xmit_packets, sent);
	sa_find_path(&asker->client, &asker->query, &other_group, IB_PKEY_DEFAULT);
	assert_int_equal(asker_await_query(asker), SA_REFUSED);
	assert_int_equal(asker->query.status, SA_STATUS(NO_RECORDS));
	lab_destroy(lab);
}

static int ask_paths(struct asker *asker, uint8_t method, uint64_t components,
		     struct ib_path_record record)
{
	union mad mad;

	mad_init(&mad, UMAD_CLASS_SUBN_ADM, method, UMAD_SA_ATTR_PATH_REC);
	mad.sa.comp_mask = htobe64(components);
	*(struct ib_path_record *)mad.sa.data = record;
	return asker_ask(asker, mad, asker->client.port->settings.sm_lid);
}

static void path_table_obeys_its_components(void **state)
{
	struct lab *lab = lab_create_from_text(narrow_middle);
	struct asker *asker = asker_open(lab, "h2");
	const struct umad_sa_packet *response = &asker->response.sa;
	const struct ib_path_record *paths = (const void *)response->data;
	const uint64_t ends = PATH_HAS_SLID | PATH_HAS_DGID;
	struct ib_path_record asked = { .slid = htobe16(1), .dgid = port_gid(lab_port(lab, "h3")) };

	lab_manage(lab, NULL);
	assert_int_equal(ask_paths(asker, UMAD_SA_METHOD_GET_TABLE, ends, asked), 0);
	assert_int_equal(be32toh(response->rmpp_hdr.paylen_newwin), 20 + 2 * 64);
	assert_int_equal(be16toh(paths[1].dlid), 17);

	asked.mtu = sa_exactly(5);
	assert_int_equal(ask_paths(asker, UMAD_SA_METHOD_GET_TABLE, ends | PATH_HAS_MTU, asked), 0);
	assert_int_equal(be32toh(response->rmpp_hdr.paylen_newwin), 20);
	asked.mtu = bits_of(SA_SELECTOR, UMAD_SA_SELECTOR_LESS_THAN) | 4;
	assert_int_equal(ask_paths(asker, UMAD_METHOD_GET,
				   ends | PATH_HAS_MTU | PATH_HAS_MTU_SELECTOR, asked),
			 0);
	assert_int_equal(paths->mtu, sa_exactly(3));

	assert_int_equal(ask_paths(asker, UMAD_SA_METHOD_GET_TABLE, PATH_HAS_SLID, asked), 0);
	assert_int_equal(be32toh(response->rmpp_hdr.paylen_newwin), 2 * 20 + 6 * 64);
	assert_int_equal(ask_paths(asker, UMAD_METHOD_GET, PATH_HAS_SLID, asked),
			 SA_STATUS(TOO_MANY_RECORDS));
	assert_int_equal(ask_paths(asker, UMAD_METHOD_GET, 0, asked), SA_STATUS(INSUF_COMPS));
	assert_int_equal(ask_paths(asker, UMAD_METHOD_SET, ends, asked),
			 UMAD_STATUS_ATTR_NOT_SUPPORTED);
	lab_destroy(lab);
}

static void broadcast_group_is_there_and_fits_every_link(void **state)
{
	struct lab *lab = lab_create_from_text(narrow_middle);
	struct asker *asker = asker_open(lab, "h2");
	struct sm *sm = lab_manage(lab, NULL);

	assert_int_equal(join(asker, &broadcast, FULL, NULL), SA_ANSWERED);
	assert_int_equal(asker->answer.lid, 0xc000);
	assert_int_equal(asker->answer.qkey, 0xb1b);
	assert_int_equal(asker->answer.mtu, 2048);
	assert_int_equal(leave(asker, &broadcast, FULL), SA_ANSWERED);
	assert_int_equal(sm_status(sm).groups, 1);
	lab_destroy(lab);
}

static void wrong_joins_are_refused_with_their_reason(void **state)
{
	struct lab *lab = lab_create("single");
	struct asker *asker = asker_open(lab, "h2");

	lab_manage(lab, NULL);
	join(asker, &other_group, FULL, NULL);
	assert_int_equal(asker->query.status, SA_STATUS(INSUF_COMPS));
	join(asker, &other_group, SEND_ONLY, &traits);
	assert_int_equal(asker->query.status, SA_STATUS(REQ_INVALID));
	join(asker, &broadcast, FULL, &traits);
	assert_int_equal(asker->query.status, SA_STATUS(REQ_INVALID));
	leave(asker, &broadcast, FULL);
	assert_int_equal(asker->query.status, SA_STATUS(REQ_INVALID));

	assert_int_equal(join(asker, &(union ib_gid){ 0 }, FULL, &traits), SA_ANSWERED);
	assert_memory_equal(asker->answer.gid.raw, "\xff\x12\xa0\x1b", 4);
	assert_int_equal(asker->answer.sl, 9);

	const union ib_gid chosen = asker->answer.gid;

	leave(asker, &chosen, FULL | SEND_ONLY);
	assert_int_equal(asker->query.status, SA_STATUS(REQ_INVALID));

	union mad leave_for_another = asker->query.request.message.mad;

	leave_for_another.sa.data[offsetof(struct umad_sa_mcmember_record, scope_state)] = FULL;
	assert_int_equal(asker_ask(asker_open(lab, "h1"), leave_for_another, 1),
			 SA_STATUS(REQ_DENIED));
	lab_destroy(lab);
}

static void mlid_is_freed_when_the_last_join_state_goes(void **state)
{
	struct lab *lab = lab_create("single");
	struct asker *asker = asker_open(lab, "h2");
	struct sm *sm = lab_manage(lab, NULL);

	for (unsigned round = 0; round < 1100; round++) {
		assert_int_equal(join(asker, &other_group, FULL | SEND_ONLY_FULL, &traits),
				 SA_ANSWERED);
		assert_int_equal(asker->answer.lid, 0xc001);
		assert_int_equal(count_receivers(lab, lab_port(lab, "h1"), 0xc001), 1);
		assert_int_equal(leave(asker, &other_group, FULL), SA_ANSWERED);
		assert_int_equal(count_receivers(lab, lab_port(lab, "h1"), 0xc001), 0);
		assert_int_equal(sm_status(sm).groups, 2);
		assert_int_equal(leave(asker, &other_group, SEND_ONLY_FULL), SA_ANSWERED);
		assert_int_equal(sm_status(sm).groups, 1);
	}
	lab_destroy(lab);
}

static GPtrArray *open_all_hosts(struct lab *lab)
{
	GPtrArray *askers = g_ptr_array_new();

	for (uint32_t host = 0; host < lab->topo->host_count; host++)
		g_ptr_array_add(askers, asker_open(lab, lab->topo->hosts[host].name));
	return askers;
}

static void join_all(const GPtrArray *askers)
{
	for (unsigned i = 0; i < askers->len; i++) {
		struct asker *asker = askers->pdata[i];

		sa_join(&asker->client, &asker->query, &broadcast, FULL, NULL);
	}
	for (unsigned i = 0; i < askers->len; i++)
		assert_int_equal(asker_await_query(askers->pdata[i]), SA_ANSWERED);
}

static void joins_that_come_together_share_their_smps(void **state)
{
	struct lab *lab = lab_create("leaf-spine:leaves=64,spines=32,hosts=32");
	g_autoptr(GPtrArray) askers = open_all_hosts(lab);
	struct sm *sm = lab_manage(lab, NULL);
	uint64_t sets = sm_status(sm).sets;

	join_all(askers);
	assert_int_equal(count_receivers(lab, lab_port(lab, "h2048"), 0xc000), 2047);
	/* Five positions in each of 64 leaves and a spine, some of them twice. */
	assert_in_range(sm_status(sm).sets - sets, 65 * 5, 2 * 65 * 5);
	assert_int_equal(lab_drops(lab, DROP_NONE), 0);
	assert_true(lab_now(lab) < 100 * PS_PER_MS);
	lab_destroy(lab);
}

static void trees_follow_a_sweep_and_an_unchanged_one_sets_nothing(void **state)
{
	struct lab *lab = lab_create("fat-tree:k=4");
	g_autoptr(GPtrArray) askers = open_all_hosts(lab);
	struct sm *sm = lab_manage(lab, NULL);

	join_all(askers);

	uint64_t sets = sm_status(sm).sets;

	sm_sweep(sm);
	assert_int_equal(lab_await_sweep(lab, sm).sets, sets);
	world_disconnect(lab_port(lab, "leaf1:3"));
	world_disconnect(lab_port(lab, "leaf8:4"));
	world_disconnect(lab_port(lab, "h5"));
	sm_sweep(sm);
	assert_true(lab_await_sweep(lab, sm).is_up);
	assert_int_equal(count_receivers(lab, lab_port(lab, "h2"), 0xc000), 14);
	lab_destroy(lab);
}

static void tables_are_right_whenever_an_answer_comes(void **state)
{
	struct lab *lab = lab_create("fat-tree:k=4");
	g_autoptr(GPtrArray) askers = open_all_hosts(lab);
	struct rng rng = { 7 };
	unsigned members = 0;

	lab_manage(lab, NULL);
	assert_int_equal(join(askers->pdata[0], &broadcast, SEND_ONLY, NULL), SA_ANSWERED);
	for (unsigned round = 0; round < 300; round++) {
		unsigned host = 1 + rng_below(&rng, 15);
		struct asker *asker = askers->pdata[host];

		members ^= 1u << host;
		assert_int_equal(members & 1u << host ? join(asker, &broadcast, FULL, NULL)
						      : leave(asker, &broadcast, FULL),
				 SA_ANSWERED);
		assert_int_equal(count_receivers(lab, lab_port(lab, "h1"), 0xc000),
				 __builtin_popcount(members));
	}
	lab_destroy(lab);
}

struct reregistrations {
	struct port_watcher watcher;
	unsigned count;
};

static void count_reregistration(struct port_watcher *watcher, unsigned events)
{
	owner_of(watcher, struct reregistrations, watcher)->count +=
		!!(events & PORT_EVENT_REREGISTER);
}

static void new_manager_has_active_ports_join_again(void **state)
{
	struct lab *lab = lab_create("single");
	struct reregistrations seen = { .watcher.changed = count_reregistration };
	struct sm *sm = sm_create(lab_port(lab, "h1"), &(struct sm_options){ 0 });

	adapter_watch(lab_port(lab, "h2"), &seen.watcher);
	lab_await_sweep(lab, sm);
	assert_int_equal(seen.count, 0);
	sm_destroy(sm);
	lab_manage(lab, NULL);
	assert_int_equal(seen.count, 1);
	adapter_unwatch(lab_port(lab, "h2"), &seen.watcher);
	lab_destroy(lab);
}

/* Sound requests with a few bytes changed, so that they get past the first checks. */
static void any_damaged_request_is_answered(void **state)
{
	static const uint8_t methods[] = { UMAD_METHOD_GET, UMAD_METHOD_SET,
					   UMAD_SA_METHOD_GET_TABLE, UMAD_SA_METHOD_DELETE };
	struct lab *lab = lab_create_from_text(narrow_middle);
	struct asker *asker = asker_open(lab, "h2");
	struct rng rng = { 3 };
	union mad sound[2];

	lab_manage(lab, NULL);
	find_path(asker, "h3");
	sound[0] = asker->query.request.message.mad;
	join(asker, &other_group, FULL, &traits);
	sound[1] = asker->query.request.message.mad;
	for (unsigned round = 0; round < 5000; round++) {
		union mad mad = sound[round % 2];

		mad.header.method = methods[rng_below(&rng, G_N_ELEMENTS(methods))];
		mad.sa.comp_mask ^= htobe64(UINT64_C(1) << rng_below(&rng, 24));
		mad.sa.data[rng_below(&rng, 64)] = (uint8_t)rng_next(&rng);
		assert_int_not_equal(asker_ask(asker, mad, 1), ASKER_TIMED_OUT);
	}
	lab_destroy(lab);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(path_has_the_mtu_and_rate_of_its_narrowest_link),
		cmocka_unit_test(managers_own_host_is_answered_without_the_cable),
		cmocka_unit_test(path_table_obeys_its_components),
		cmocka_unit_test(broadcast_group_is_there_and_fits_every_link),
		cmocka_unit_test(wrong_joins_are_refused_with_their_reason),
		cmocka_unit_test(mlid_is_freed_when_the_last_join_state_goes),
		cmocka_unit_test(joins_that_come_together_share_their_smps),
		cmocka_unit_test(trees_follow_a_sweep_and_an_unchanged_one_sets_nothing),
		cmocka_unit_test(tables_are_right_whenever_an_answer_comes),
		cmocka_unit_test(new_manager_has_active_ports_join_again),
		cmocka_unit_test(any_damaged_request_is_answered),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
