#include "dataplane/base/rng.h"
#include "dataplane/dissect/filter_program.h"
#include "tests/check.h"
#include "tests/samples.h"

/* Sets of samples. */
enum {
	ACK = 1 << SAMPLE_ACK,
	REQUEST = 1 << SAMPLE_ARP_REQUEST,
	REPLY = 1 << SAMPLE_ARP_REPLY,
	SMP = 1 << SAMPLE_SMP,
	SA = 1 << SAMPLE_SA,
	PING = 1 << SAMPLE_PING,
	TCP = 1 << SAMPLE_TCP,
	UDP6 = 1 << SAMPLE_UDP6,
	MLD = 1 << SAMPLE_MLD,
	CREDIT = 1 << SAMPLE_CREDIT,
	IP = PING | TCP | UDP6 | MLD,
	ALL = (1 << SAMPLE_COUNT) - 1,
	DATA = ALL & ~CREDIT,
};

static const struct example {
	const char *text;
	unsigned matches;
} examples[] = {
	{ "op == ack && dst == h16 && psn > 5", ACK },
	{ "op eq ACK and dst eq h16 and psn gt 5", ACK },
	{ "op == send", DATA & ~ACK },
	{ "op in {write, read}", 0 },
	{ "opcode==0x64", DATA & ~ACK },
	{ "src == h16", REQUEST },
	{ "src == \"node one\"", DATA & ~REQUEST },
	{ "dst == h16/ib1:1", ACK | REPLY },
	{ "dst != h16", REQUEST },
	{ "!(dst == h16)", REQUEST | CREDIT },
	{ "lid == 4", ACK | REQUEST | REPLY },
	{ "lid != 4", IP | SMP | SA },
	{ "dlid >= 0xc000", REQUEST },
	{ "slid le 1", DATA & ~REQUEST },
	{ "vl in {3..15}", SMP | CREDIT },
	{ "vl not in {0 2, 15}", CREDIT },
	{ "vl < 0", 0 },
	{ "dst > 255.255.255.255", 0 },
	{ "sl == 2", IP },
	{ "qp <= 1", SMP | SA },
	{ "srcqp == 0x405", REQUEST },
	{ "psn", DATA },
	{ "pkey & 0x8000", DATA },
	{ "qp & 0xf0 == 0x40", IP },
	{ "len < 30 or len > 134", SMP | SA | CREDIT },
	{ "mad.class == SubnAdm", SA },
	{ "mad.method in {getresp}", SMP },
	{ "mad.attribute == 0x11", SMP | SA },
	{ "mad.attribute == NodeInfo", SMP },
	{ "mad.attribute != NodeInfo", SA },
	{ "mad.status == 0", SMP | SA },
	{ "tcp.port == 5201", TCP },
	{ "udp.port == 40000", UDP6 },
	{ "mad", SMP | SA },
	{ "smp", SMP },
	{ "sa", SA },
	{ "perf or cm or uc or malformed", 0 },
	{ "ipoib", IP | REQUEST | REPLY },
	{ "arp", REQUEST | REPLY },
	{ "ip", PING | TCP },
	{ "ipv6", UDP6 | MLD },
	{ "icmp", PING },
	{ "icmpv6", MLD },
	{ "multicast and grh", REQUEST },
	{ "rc xor ud", DATA },
	{ "flow-control", CREDIT },
	{ "tcp or udp and ipv6", TCP | UDP6 },
	{ "not tcp and ip", PING },
};

static unsigned samples_matching(const char *text)
{
	GError *error = NULL;
	struct filter *filter = filter_compile(text, &sample_names, &error);
	unsigned matches = 0;

	if (!filter)
		fail_msg("%s", error->message);
	for (int kind = 0; kind < SAMPLE_COUNT; kind++) {
		struct sample sample = sample_of(kind);

		matches |= (unsigned)filter_matches(filter, sample.bytes, sample.size) << kind;
	}
	filter_free(filter);
	return matches;
}

static void assert_matches(const char *text, unsigned wanted)
{
	if (samples_matching(text) != wanted)
		fail_msg("`%s` matches %#x, not %#x", text, samples_matching(text), wanted);
}

static void each_example_picks_its_packets(void **state)
{
	for (size_t i = 0; i < G_N_ELEMENTS(examples); i++)
		assert_matches(examples[i].text, examples[i].matches);
}

static void assert_refused(const char *text, int column, const char *cause)
{
	g_autofree char *wanted =
		g_strdup_printf("bad filter: %s\n  %s\n  %*s^", cause, text, column, "");
	g_autoptr(GError) error = NULL;

	assert_null(filter_compile(text, &sample_names, &error));
	assert_int_equal(error->code, IBEMU_ERROR_INPUT);
	assert_string_equal(error->message, wanted);
}

static void mistakes_are_named_and_pointed_at(void **state)
{
	assert_refused("", 0, "expected a field, a protocol or '('");
	assert_refused("arp && pns > 5", 7, "there is no field 'pns'; did you mean 'psn'?");
	assert_refused("op == akc", 6, "'akc' is no value of op; did you mean 'ack'?");
	assert_refused("vl = 3", 3, "'=' is no operator; did you mean '=='?");
	assert_refused("vl == 16", 6, "vl is at most 15");
	assert_refused("vl == -1", 6, "'-1' is no value of vl; give a number from 0 to 15");
	assert_refused("src == h99", 7, "there is no node 'h99'");
	assert_refused("src == unmanaged", 7, "unmanaged has no LID yet; filter by number instead");
	assert_refused("src > h16", 6, "this stands for 2 values, and only one fits here");
	assert_refused("src == \"h1", 7, "this quote is not closed");
	assert_refused("vl in {1, 5..2}", 10, "this range runs backwards");
	assert_refused("vl in {1", 8, "expected ',' or '}'");
	assert_refused("tcp == 1", 4, "tcp is a protocol and has no value; write it alone");
	assert_refused("(tcp", 4, "expected an operator or ')'");
	assert_refused("tcp udp", 4, "expected an operator, such as == or &&");
}

static void deepest_nesting_is_evaluated_and_deeper_is_refused(void **state)
{
	g_autoptr(GString) text = g_string_new("tcp or udp xor ip and arp");

	/* Each level leaves three operands waiting, and passes on the value inside it. */
	for (int level = 0; level < FILTER_NESTING_MAX; level++)
		g_string_append_c(g_string_prepend(text, "rc or cm xor len and ("), ')');
	assert_matches(text->str, ACK | TCP | UDP6);
	g_string_append_c(g_string_prepend_c(text, '('), ')');
	assert_null(filter_compile(text->str, NULL, NULL));
}

/* Appends an expression with only the parentheses that it needs, and returns what it matches. */
static unsigned invent(GString *text, struct rng *rng, int depth, unsigned outer_binding)
{
	static const char *const operators[][2] = {
		{ "||", " or " }, { "^^", " xor " }, { "&&", " and " }, { "!", " not " }
	};
	const struct example *example = &examples[rng_below(rng, G_N_ELEMENTS(examples))];
	unsigned binding = rng_below(rng, 4), left = 0;

	if (depth == 0) {
		g_string_append_printf(text, "(%s)", example->text);
		return example->matches;
	}
	g_string_append(text, binding < outer_binding ? "(" : "");
	if (binding < 3)
		left = invent(text, rng, (int)rng_below(rng, (uint32_t)depth), binding);
	g_string_append(text, operators[binding][rng_below(rng, 2)]);

	unsigned right = invent(text, rng, depth - 1, binding);

	g_string_append(text, binding < outer_binding ? ")" : "");
	return (unsigned[]){ left | right, left ^ right, left & right, ALL & ~right }[binding];
}

static void random_expressions_agree_with_set_algebra(void **state)
{
	struct rng rng = { 1 };

	for (int round = 0; round < 2000; round++) {
		g_autoptr(GString) text = g_string_new(NULL);
		unsigned wanted = invent(text, &rng, 6, 0);

		assert_matches(text->str, wanted);
	}
}

static void random_comparisons_agree_with_arithmetic(void **state)
{
	static const char *const orders[] = { "==", "!=", "<",	"<=", ">",  ">=",
					      "eq", "ne", "lt", "le", "gt", "ge" };
	struct sample ack = sample_of(SAMPLE_ACK);
	struct rng rng = { 2 };

	for (int round = 0; round < 5000; round++) {
		unsigned a = rng_below(&rng, 16), b = rng_below(&rng, 16);
		unsigned order = rng_below(&rng, G_N_ELEMENTS(orders));
		g_autofree char *text = g_strdup_printf("vl %s %#x", orders[order], b);
		struct filter *filter = filter_compile(text, NULL, NULL);
		bool truths[] = { a == b, a != b, (a < b), a <= b, (a > b), a >= b };

		lrh_set_vl((struct ib_lrh *)ack.bytes, a);
		assert_int_equal(filter_matches(filter, ack.bytes, ack.size), truths[order % 6]);
		filter_free(filter);
	}
}

static void mangled_text_compiles_or_gets_a_caret(void **state)
{
	struct rng rng = { 3 };
	unsigned compiled = 0;

	for (int round = 0; round < 20000; round++) {
		g_autofree char *text =
			g_strdup(examples[rng_below(&rng, G_N_ELEMENTS(examples))].text);
		struct sample sample = sample_of(rng_below(&rng, SAMPLE_COUNT));
		g_autoptr(GError) error = NULL;

		text[rng_below(&rng, (uint32_t)strlen(text))] = (char)rng_next(&rng);
		sample.bytes[rng_below(&rng, 60)] = (uint8_t)rng_next(&rng);

		struct filter *filter = filter_compile(text, &sample_names, &error);

		assert_true(filter ? !error : g_str_has_suffix(error->message, "^"));
		if (filter)
			filter_matches(filter, sample.bytes, sample.size);
		compiled += filter != NULL;
		filter_free(filter);
	}
	assert_in_range(compiled, 100, 5000);
}

static void manual_lists_every_field(void **state)
{
	g_autofree char *path =
		g_build_filename(g_getenv("IBEMU_SOURCE_DIR") ?: ".", "docs/captures.md", NULL);
	g_autofree char *manual = NULL;

	assert_true(g_file_get_contents(path, &manual, NULL, NULL));
	for (const struct filter_field *field = filter_fields; field->name; field++) {
		g_autofree char *quoted = g_strdup_printf("`%s`", field->name);

		if (!strstr(manual, quoted))
			fail_msg("%s does not mention %s", path, quoted);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_example_picks_its_packets),
		cmocka_unit_test(mistakes_are_named_and_pointed_at),
		cmocka_unit_test(deepest_nesting_is_evaluated_and_deeper_is_refused),
		cmocka_unit_test(random_expressions_agree_with_set_algebra),
		cmocka_unit_test(random_comparisons_agree_with_arithmetic),
		cmocka_unit_test(mangled_text_compiles_or_gets_a_caret),
		cmocka_unit_test(manual_lists_every_field),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
