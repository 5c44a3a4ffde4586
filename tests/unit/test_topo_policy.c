/* OpenSM's partitions.conf, and the interfaces that partitions give the hosts. */
#include "dataplane/base/rng.h"
#include "tests/check.h"
#include "topo/load.h"

static const char sample[] = "# As OpenSM's manual has them.\n"
			     "Default=0x7fff, ipoib, mtu=5 : ALL, ALL_SWITCHES=full;\n"
			     "Fresh , ipoib : 0x123456=full, 0x3456789034=limi, 17 ;\n"
			     "Share = 0x8080 , defmember=full : 0x1, 0x2=limited; # two rules\n"
			     "Share = 0x80 :\n"
			     "  mgid=ff12:401b::0707,sl=1 # an IP group\n"
			     "  0x1=limited,\n"
			     "  SELF=full\n";

static enum topo_membership adapter_in(const struct topo_partition *partition, uint64_t guid)
{
	return topo_membership_of(partition, guid, TOPO_ALL_ADAPTERS, false);
}

static void rules_merge_and_the_latest_holds(void **state)
{
	struct topo_policy policy = { 0 };

	assert_true(topo_policy_read_conf(&policy, sample, "p", NULL));
	assert_int_equal(topo_partition_count(&policy), 3);

	const struct topo_partition *base = policy.partitions->pdata[0];
	const struct topo_partition *fresh = topo_partition_by_name(&policy, "fresh");
	const struct topo_partition *share = topo_partition_by_pkey(&policy, 0x80);
	const struct topo_group *group = &g_array_index(share->groups, struct topo_group, 0);

	assert_int_equal(adapter_in(base, 9), TOPO_LIMITED);
	assert_int_equal(topo_membership_of(base, 9, TOPO_ALL_SWITCHES, false), TOPO_FULL);
	assert_int_equal(topo_membership_of(base, 9, TOPO_ALL_ADAPTERS, true), TOPO_FULL);
	assert_int_equal(base->broadcast.mtu_code, 5);
	assert_int_equal(fresh->pkey, 1);
	assert_int_equal(fresh->broadcast.mtu_code, 4);
	assert_int_equal(adapter_in(fresh, 0x123456), TOPO_FULL);
	assert_int_equal(adapter_in(fresh, 17), TOPO_LIMITED);
	assert_int_equal(adapter_in(fresh, 18), TOPO_OUTSIDE);
	assert_int_equal(adapter_in(share, 1), TOPO_LIMITED);
	assert_false(share->has_ipoib);
	assert_memory_equal(group->mgid, "\xff\x12\x40\x1b\x80\x80", 6);
	assert_int_equal(group->sl, 1);
	topo_policy_clear(&policy);
}

static void a_wrong_rule_names_its_line(void **state)
{
	static const char *const cases[][2] = {
		{ "a=1: ALL\nb=2: ALL;", "p:2: unexpected ':' among the members" },
		{ "\na=1, ipiob: ALL;", "p:2: unknown flag 'ipiob'; did you mean 'ipoib'?" },
		{ "a=1, mtu=4096: ALL;", "p:1: mtu is '4096'" },
		{ "a=1: ALL=fool;", "p:1: unknown membership" },
		{ "a=1 ALL;", "p:1: the P_Key is" },
		{ "a=1\n\n", "p:1: expected ':'" },
		{ "a=1: mgid=fe80::1\n ALL;", "p:1: expected an MGID" },
		{ "a=1: ALL;\nb=2: 0x12", "p:2: the file ends within a rule" },
		{ "# nothing\n", "p: the file has no rule" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct topo_policy policy = { 0 };
		g_autoptr(GError) error = NULL;

		assert_false(topo_policy_read_conf(&policy, cases[i][0], "p", &error));
		if (!g_str_has_prefix(error->message, cases[i][1]))
			fail_msg("%s", error->message);
		topo_policy_clear(&policy);
	}
}

static void any_damaged_file_is_read_or_refused(void **state)
{
	static const char marks[] = "=,:;#\n 0xA";
	struct rng rng = { 1 };

	for (unsigned round = 0; round < 5000; round++) {
		g_autofree char *text = g_strdup(sample);
		struct topo_policy policy = { 0 };
		g_autoptr(GError) error = NULL;

		for (unsigned i = 0; i < 3; i++)
			text[rng_below(&rng, sizeof(sample) - 1)] =
				marks[rng_below(&rng, sizeof(marks))];

		bool is_read = topo_policy_read_conf(&policy, text, "p", &error);

		assert_int_equal(is_read, error == NULL);
		topo_policy_clear(&policy);
	}
}

static void each_rail_of_each_partition_is_an_ip_subnet(void **state)
{
	g_autoptr(topo_t) topo = topo_load_text("ibemu: 1\nswitches: {s: }\n"
						"hosts: {h1: {adapters: 2}, h2: }\n"
						"links: ['h1/ib[0-1] -- s', h2 -- s]\n"
						"partitions:\n"
						"  bare: {pkey: 1, members: all, ipoib: false}\n"
						"  storage: {pkey: 0x10, members: h1}\n",
						"t", NULL);
	const struct topo_interface *last = &topo->hosts[0].interfaces[3];

	assert_int_equal(topo->hosts[0].child_count, 2);
	assert_int_equal(topo->hosts[1].child_count, 0);
	assert_string_equal(last->name, "ib1.8010");
	assert_int_equal(last->ipv4, 0xc612c001);
	assert_int_equal(last->ipv6[7], 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rules_merge_and_the_latest_holds),
		cmocka_unit_test(a_wrong_rule_names_its_line),
		cmocka_unit_test(any_damaged_file_is_read_or_refused),
		cmocka_unit_test(each_rail_of_each_partition_is_an_ip_subnet),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
