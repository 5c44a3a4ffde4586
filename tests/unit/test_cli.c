#include <stdlib.h>

#include "control/api/quantity.h"
#include "control/cli/call.h"
#include "control/cli/display.h"
#include "tests/check.h"

static void sizes_are_powers_of_two(void **state)
{
	static const char *const bad[] = { "",	   "K",	  "-1",		  " 1",
					   "1.5K", "4KK", "17179869184G", "18446744073709551616" };
	uint64_t bytes;

	assert_true(quantity_parse_size("4k", &bytes));
	assert_int_equal(bytes, 4096);
	assert_true(quantity_parse_size("010", &bytes));
	assert_int_equal(bytes, 10);
	assert_true(quantity_parse_size("8G", &bytes));
	assert_int_equal(bytes, UINT64_C(8) << 30);
	for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
		assert_false(quantity_parse_size(bad[i], &bytes));
}

static void durations_are_seconds_unless_they_have_a_unit(void **state)
{
	static const char *const bad[] = { "", ".", "s", "-1", "inf", "nan", "1e999", "1 s", "1d" };
	double seconds;

	assert_true(quantity_parse_duration(".5", &seconds));
	assert_float_equal(seconds, 0.5, 0);
	assert_true(quantity_parse_duration("250ms", &seconds));
	assert_float_equal(seconds, 0.25, 0);
	assert_true(quantity_parse_duration("2m", &seconds));
	assert_float_equal(seconds, 120, 0);
	for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
		assert_false(quantity_parse_duration(bad[i], &seconds));
}

static void flags_anywhere_fill_the_request(void **state)
{
	g_auto(GStrv) words = g_strsplit("--size=4K h1 -c7 h2 --duration 2s --json", " ", 0);
	g_autoptr(json_t) expected = json_pack("{s:s, s:i, s:i, s:f}", "call", "traffic", "size",
					       4096, "count", 7, "duration_s", 2.0);
	g_autoptr(json_t) request = NULL;
	struct call call;

	assert_true(call_parse(&call, &command_traffic, words, NULL));
	request = call_request(&call, "traffic");
	assert_true(json_equal(request, expected));
	assert_true(g_strv_equal((const char *const *)call.operands, WORDS("h1", "h2")));
	call_clear(&call);
}

static void a_program_keeps_its_own_flags(void **state)
{
	static const char *const lines[] = { "h1 --name x -- ping -- -h",
					     "--name x h1 ping -- -h" };

	for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
		g_auto(GStrv) words = g_strsplit(lines[i], " ", 0);
		struct call call;

		assert_true(call_parse(&call, &command_exec, words, NULL));
		assert_string_equal(call_text(&call, &flag_name), "x");
		assert_false(call_has(&call, &flag_help));
		assert_true(
			g_strv_equal((const char *const *)call.program, WORDS("ping", "--", "-h")));
		call_clear(&call);
	}
}

/* What follows is the shell's. */
static void end_at_operator(char **words)
{
	while (*words && !g_strv_contains(WORDS("|", ">", "&", "&&"), *words))
		words++;
	for (; *words; words++)
		g_clear_pointer(words, g_free);
}

/* An example may call other commands than its own. */
static void expect_to_parse(const char *line)
{
	g_auto(GStrv) words = NULL;
	g_autoptr(GError) error = NULL;
	struct call call;

	assert_true(g_shell_parse_argv(line, NULL, &words, NULL));
	end_at_operator(words);

	const struct command *command = command_find(words + 1, &error);
	g_auto(GStrv) name = command ? g_strsplit(command->name, " ", 0) : NULL;

	if (!command || !call_parse(&call, command, words + 1 + g_strv_length(name), &error))
		fail_msg("%s: %s", line, error->message);
	call_clear(&call);
}

static void every_example_parses(void **state)
{
	for (const struct command *const *command = commands; *command; command++) {
		g_auto(GStrv) lines = g_strsplit((*command)->example, "\n", 0);

		for (char **line = lines; *line && g_str_has_prefix(*line, "ibemu "); line++)
			expect_to_parse(*line);
	}
}

static void a_table_aligns_and_escapes(void **state)
{
	g_autoptr(json_t) rows =
		json_pack("[{s:s, s:i, s:{s:i, s:i}}, {s:s, s:i}]", "node", "\033[m\xc2\x9b", "n",
			  7, "drops", "a", 1, "b", 2, "node", "\u4ea4\u6362", "n", 100);
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	display_table(out, WORDS("node", "n", "drops"), rows);
	fclose(out);
	assert_string_equal(text, "NODE              N  DROPS\n"
				  "\\x1b[m\\xc2\\x9b    7  a=1 b=2\n"
				  "\u4ea4\u6362            100  -\n");
	free(text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sizes_are_powers_of_two),
		cmocka_unit_test(durations_are_seconds_unless_they_have_a_unit),
		cmocka_unit_test(flags_anywhere_fill_the_request),
		cmocka_unit_test(a_program_keeps_its_own_flags),
		cmocka_unit_test(every_example_parses),
		cmocka_unit_test(a_table_aligns_and_escapes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
