/* The Wireshark profile, and the command that puts it among the user's. */
#include "control/cli/call.h"
#include "control/cli/display.h"

#define PROFILE "ibemu"
#define COLUMN(title, format) "\t\"" title "\", \"" format "\""
#define FIELD(title, field) COLUMN(title, "%Cus:" field ":0:R") ",\n"
#define COLOUR(name, filter, background) "@" name "@" filter "@[" background "][0,0,0]\n"
#define BUTTON(label, filter) "\"TRUE\",\"" label "\",\"" filter "\",\"\"\n"

#define IS_ACK "infiniband.bth.opcode == 17"
#define IS_NAK "infiniband.aeth.syndrome > 31"

/* clang-format off */
static const struct {
	const char *name, *text;
} files[] = {
	{ "preferences",
	  "gui.column.format:\n"
	  COLUMN("No.", "%m") ",\n"
	  COLUMN("Time", "%t") ",\n"
	  FIELD("Hop", "frame.interface_name")
	  FIELD("SLID", "infiniband.lrh.slid")
	  FIELD("DLID", "infiniband.lrh.dlid")
	  FIELD("VL", "infiniband.lrh.vl")
	  FIELD("QP", "infiniband.bth.destqp")
	  FIELD("PSN", "infiniband.bth.psn")
	  COLUMN("Protocol", "%p") ",\n"
	  COLUMN("Length", "%L") ",\n"
	  FIELD("Note", "frame.comment")
	  COLUMN("Info", "%i") "\n" },
	/* The first rule that matches wins. */
	{ "colorfilters",
	  COLOUR("Fault or retransmission", "frame.comment", "65535,44975,44975")
	  COLOUR("NAK", IS_NAK, "65535,51400,33410")
	  COLOUR("Flow control", "infiniband_link", "59110,59110,59110")
	  COLOUR("Subnet management (VL 15)", "infiniband.lrh.vl == 15", "65535,62194,47545")
	  COLOUR("General services (QP 1)", "infiniband.bth.destqp == 1", "65535,65535,57568")
	  COLOUR("Multicast LID", "infiniband.lrh.dlid >= 0xc000", "61680,55512,65535")
	  COLOUR("ACK", IS_ACK, "56540,63736,56540")
	  COLOUR("First hop", "frame.interface_name matches \"^[^ ]*/ib\"", "47545,56540,65535")
	  COLOUR("Last hop", "frame.interface_name matches \"> .*/ib\"", "47545,61680,60395")
	  COLOUR("Between switches, on VL 0", "infiniband.lrh.vl == 0", "59624,62451,65535")
	  COLOUR("Between switches, on another VL", "infiniband.lrh.vl > 0", "65535,58596,61680") },
	{ "dfilter_buttons",
	  BUTTON("Data", "infiniband.bth.destqp > 1")
	  BUTTON("Management", "infiniband.bth.destqp <= 1")
	  BUTTON("NAKs", IS_NAK)
	  BUTTON("Notes", "frame.comment") },
};
/* clang-format on */

static const struct flag flag_folder = {
	.name = "folder",
	.type = FLAG_PATH,
	.value_name = "DIR",
	.help = "Write the profile's files here instead",
};

static const struct flag flag_replace = { .name = "force",
					  .help = "Replace files that you have changed" };

/* As Wireshark looks for it: its old place counts only if the new one does not exist. */
static char *profile_folder(void)
{
	g_autofree char *modern = g_build_filename(g_get_user_config_dir(), "wireshark", NULL);
	g_autofree char *old = g_build_filename(g_get_home_dir(), ".wireshark", NULL);
	bool is_old =
		!g_file_test(modern, G_FILE_TEST_IS_DIR) && g_file_test(old, G_FILE_TEST_IS_DIR);

	return g_build_filename(g_getenv("WIRESHARK_CONFIG_DIR")
					?: is_old ? old
						  : modern,
				"profiles", PROFILE, NULL);
}

/* Wireshark saves the user's own settings into the same files. */
static bool check_unchanged(const char *folder, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
		g_autofree char *path = g_build_filename(folder, files[i].name, NULL);
		g_autofree char *text = NULL;

		if (g_file_get_contents(path, &text, NULL, NULL) &&
		    !g_str_equal(text, files[i].text))
			return error_failed(error, "%s differs from ibemu's; --force replaces it",
					    path);
	}
	return true;
}

static bool write_files(const char *folder, GError **error)
{
	if (g_mkdir_with_parents(folder, 0777) < 0)
		return error_errno(error, "cannot make the folder %s", folder);
	for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
		g_autofree char *path = g_build_filename(folder, files[i].name, NULL);
		g_autoptr(GError) cause = NULL;

		if (!g_file_set_contents(path, files[i].text, -1, &cause))
			return error_failed(error, "cannot write %s: %s", path, cause->message);
	}
	return true;
}

static int install(const struct call *call, GError **error)
{
	g_autofree char *folder = g_strdup(call_text(call, &flag_folder)) ?: profile_folder();
	g_autoptr(json_t) report =
		json_pack("{ss so}", "profile", PROFILE, "folder", channel_text(folder));

	if ((!call_has(call, &flag_replace) && !check_unchanged(folder, error)) ||
	    !write_files(folder, error))
		return exit_status(false);
	if (call_has(call, &flag_json))
		display_json(stdout, report);
	else
		display_line("the profile is in %s; `wireshark -C " PROFILE "` uses it", folder);
	return exit_status(true);
}

const struct command command_wireshark = {
	.name = "wireshark",
	.summary = "Add ibemu's profile to your Wireshark",
	.description =
		"Writes the profile 'ibemu' into your Wireshark folder. It has columns for the hop, LIDs, VL, queue pair and PSN, and colours for hops, VLs, management, ACKs, NAKs and faults. Your other profiles are not touched.",
	.example = "ibemu wireshark\nibemu capture --path h1 h16 -w - | wireshark -C ibemu -k -i -",
	.flags = FLAGS(&flag_folder, &flag_replace, &flag_json, &flag_help),
	.run = install,
};
