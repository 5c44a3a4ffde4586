/* One fabric in every format, as people save it, and cut short at every byte. */
#include "tests/unit/topo_check.h"
#include "topo/input.h"

static const char *const files[] = {
	"ibemu: 1\nswitches:\n  leaf1:\n    ports: 3\n  top: {ports: 1}\nhosts:\n  n[1-2]:\nlinks:\n"
	"  - n[1-2] -- leaf1\n  - link: leaf1 -- top\n    width: 4X\n",

	"Switch\t1 \"S-0000000000000020\"\t# \"top\" base port 0 lid 2 lmc 0\n"
	"[1]\t\"S-0000000000000010\"[3]\t# \"leaf1\" lid 1 4xNDR\n"
	"Switch\t3 \"S-0000000000000010\"\t# \"leaf1\" base port 0 lid 1 lmc 0\n"
	"[1]\t\"H-00000000000000a0\"[1](a1)\t# \"n1 HCA-1\" lid 3 4xNDR\n"
	"[2]\t\"H-00000000000000b0\"[1](b1)\t# \"n2 HCA-1\" lid 4 4xNDR\n"
	"[3]\t\"S-0000000000000020\"[1]\t# \"top\" lid 2 4xNDR\n"
	"Ca\t1 \"H-00000000000000a0\"\t# \"n1 HCA-1\"\n"
	"[1](a1)\t\"S-0000000000000010\"[1]\t# lid 3 lmc 0 \"leaf1\" lid 1 4xNDR\n"
	"Ca\t1 \"H-00000000000000b0\"\t# \"n2 HCA-1\"\n"
	"[1](b1)\t\"S-0000000000000010\"[2]\t# lid 4 lmc 0 \"leaf1\" lid 1 4xNDR\n",

	"Switch\t3 \"leaf1\"\n[1]\t\"n1\"[1]\n[2]\t\"n2\"[1]\n[3]\t\"top\"[1]\n\n"
	"Switch\t1 \"top\"\n[1]\t\"leaf1\"[3]\n\n"
	"Hca\t1 \"n1\"\n[1]\t\"leaf1\"[1]\n\nHca\t1 \"n2\"\n[1]\t\"leaf1\"[2]\n",

	"SW  1  3 0x10 4x NDR - SW  2  1 0x20 ( 'leaf1' - 'top' )\n"
	"SW  1  2 0x10 4x NDR - CA  4  1 0xb1 ( 'leaf1' - 'n2 HCA-1' )\n"
	"SW  1  1 0x10 4x NDR - CA  3  1 0xa1 ( 'leaf1' - 'n1 HCA-1' )\n"
	"SW  2  1 0x20 4x NDR - SW  1  3 0x10 ( 'top' - 'leaf1' )\n"
	"CA  4  1 0xb1 4x NDR - SW  1  2 0x10 ( 'n2 HCA-1' - 'leaf1' )\n"
	"CA  3  1 0xa1 4x NDR - SW  1  1 0x10 ( 'n1 HCA-1' - 'leaf1' )\n",

	"SwitchName=leaf1\tNodes=n[1-2]\nSwitchName=top  Switches=leaf1\n",

	"from,from_port,to,to_port,speed\nn1/ib0,1,leaf1,1,NDR\nn2/ib0,1,leaf1,2,NDR\n"
	"leaf1,3,top,1,NDR\n",
};

/* Those that list each cable at both ends. */
static bool is_redundant(size_t file)
{
	return file >= 1 && file <= 3;
}

static void assert_is_the_fabric(const char *text, unsigned warnings)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(topo_t) topo = topo_load_text(text, "t", &error);

	if (!topo)
		g_error("%s, in %s", error->message, text);
	assert_counts(topo, 2, 2, 3);
	assert_true(
		topo_end_equal(topo_peer(topo, end_named(topo, "n2")), end_named(topo, "leaf1:2")));
	assert_true(topo_end_equal(topo_peer(topo, end_named(topo, "top:1")),
				   end_named(topo, "leaf1:3")));
	assert_int_equal(g_strv_length(topo->warnings), warnings);
}

static void line_ends_spacing_and_case_change_nothing(void **state)
{
	static const char *const edits[][2] = {
		{ "\n", "\n" },	       { "\n", "\r\n" },  { "\n", "\r" },
		{ "\n", "\n\n" },      { "\n", " \t\n" }, { "\n", "\n\t\n" },
		{ "\t", "   " },       { "  ", "\t" },	  { "\n", "\n# a remark\n" },
		{ "\n", "\033[0m\n" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
		g_autofree char *upper = g_ascii_strup(files[i], -1);
		g_autofree char *lower = g_ascii_strdown(files[i], -1);

		assert_is_the_fabric(upper, 0);
		assert_is_the_fabric(lower, 0);
		for (size_t j = 0; j < G_N_ELEMENTS(edits); j++) {
			g_autoptr(GString) text = g_string_new(files[i]);

			g_string_replace(text, edits[j][0], edits[j][1], 0);
			assert_is_the_fabric(text->str, 0);
		}
	}
}

static void encodings_change_nothing(void **state)
{
	static const char *const encodings[] = { "UTF-8", "UTF-16LE", "UTF-16BE" };

	for (size_t i = 0; i < G_N_ELEMENTS(files) * G_N_ELEMENTS(encodings); i++) {
		g_autofree char *marked = g_strconcat("\xef\xbb\xbf", files[i / 3], "\x1a", NULL);
		size_t size;
		g_autofree char *bytes =
			g_convert(marked, -1, encodings[i % 3], "UTF-8", NULL, &size, NULL);
		g_autofree char *text = topo_decode_input(bytes, size, NULL);

		assert_string_equal(text, files[i / 3]);
	}
}

static void what_is_pasted_around_a_file_is_skipped_with_a_warning(void **state)
{
	static const char *const frames[][2] = {
		{ "[root@login1 ~]# cat fabric\n", "[root@login1 ~]#\n" },
		{ "ann@login1:~/ib$ cat fabric\n", "(venv) ann@login1:~/ib$ exit\n" },
		{ "ibwarn: [4711] mad_rpc: _do_madrpc failed\n", "$\n" },
		{ "Last login: Mon Jan  5 10:00:01 2026\nWarning: your password expires\n", "" },
		{ "[1] 4711\nibemu: warning: 2 subnets\n", "" },
		{ "```yaml\n", "```\n" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
		for (size_t j = 0; j < G_N_ELEMENTS(frames); j++) {
			g_autofree char *text =
				g_strconcat(frames[j][0], files[i], frames[j][1], NULL);

			assert_is_the_fabric(text, 2);
		}
	}
}

/*
 * Where no line repeats another, a cut between two lines leaves a
 * sound file of a smaller fabric.
 */
static void a_file_that_is_cut_short_is_refused_or_warned_of(void **state)
{
	for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
		for (size_t size = 1; size < strlen(files[i]); size++) {
			g_autofree char *text = g_strndup(files[i], size);
			g_autoptr(topo_t) topo = topo_load_text(text, "t", NULL);

			if (topo && !topo->warnings[0] &&
			    (is_redundant(i) || text[size - 1] != '\n'))
				fail_msg("accepted in silence: %s", text);
		}
	}
}

static void workbooks_and_caches_are_named_as_such(void **state)
{
	static const char *const starts[][2] = { { "PK\3\4\0", "save the sheet as CSV" },
						 { "\x2b\x83\xe7\x8f\0", "--load-cache" },
						 { "\x1f\x8b\x08\0\0", "unpack it" } };

	for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
		g_autoptr(GError) error = NULL;

		assert_null(topo_decode_input(starts[i][0], 5, &error));
		assert_contains(error->message, starts[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(line_ends_spacing_and_case_change_nothing),
		cmocka_unit_test(encodings_change_nothing),
		cmocka_unit_test(what_is_pasted_around_a_file_is_skipped_with_a_warning),
		cmocka_unit_test(a_file_that_is_cut_short_is_refused_or_warned_of),
		cmocka_unit_test(workbooks_and_caches_are_named_as_such),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
