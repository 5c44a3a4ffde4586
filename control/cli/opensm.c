#include "control/cli/opensm.h"

#include <inttypes.h>
#include <unistd.h>

#include "control/api/state_dir.h"
#include "control/cli/display.h"
#include "control/cli/entry.h"
#include "control/cli/opensm_files.h"
#include "control/cli/service.h"
#include "control/supervisor/child.h"
#include "topo/networks.h"
#include "vm/netns/inherit.h"
#include "vm/netns/tree.h"

const char *const opensm_engines[] = {
	"ftree", "updn",       "minhop", "dnup", "file",   "lash",
	"dor",	 "torus-2QoS", "nue",	 "sssp", "dfsssp", NULL,
};

/* One run of OpenSM. */
struct instance {
	const struct supervisor_options *options;
	const struct state_dir *dir;
	struct topo_end port;
	const char *folder;
	char *const *extra_words;
};

/* An ordinary user's PATH leaves out /usr/sbin. */
static char *find_program(void)
{
	return g_find_program_in_path("opensm") ?: g_find_program_in_path("/usr/sbin/opensm");
}

static const char *routing_of(const struct supervisor_options *options, struct topo_end port)
{
	return topo_routing_at(options->topo, port) ?: "ftree";
}

/* OpenSM itself takes any name, and falls back to minhop. */
static bool check_routing(const char *routing, GError **error)
{
	g_auto(GStrv) names = g_strsplit(routing, ",", 0);
	g_autofree char *known = g_strjoinv(", ", (char **)opensm_engines);

	for (char **name = names; *name; name++)
		if (!g_strv_contains(opensm_engines, *name) && !g_str_equal(*name, "no_fallback"))
			return error_input(error, "OpenSM has no routing engine '%s'; it has %s",
					   *name, known);
	return true;
}

static char **split_arguments(const char *arguments, GError **error)
{
	g_autoptr(GError) failure = NULL;
	char **words = NULL;

	if (!arguments || g_shell_parse_argv(arguments, NULL, &words, &failure))
		return words ?: g_new0(char *, 1);
	if (g_error_matches(failure, G_SHELL_ERROR, G_SHELL_ERROR_EMPTY_STRING))
		return g_new0(char *, 1);
	error_input(error, "--sm-args has a quote or a backslash that nothing follows: %s",
		    arguments);
	return NULL;
}

bool opensm_check(const char *routing, const char *arguments, GError **error)
{
	g_auto(GStrv) words = split_arguments(arguments, error);
	g_autofree char *program = find_program();

	if (!words || (routing && !check_routing(routing, error)))
		return false;
	return program || error_failed(error, "OpenSM is not installed; get it with `sudo apt "
					      "install opensm`, or use --sm builtin");
}

/* The user's words come last, and so win. Their own -F does not move the log or the dumps. */
static char **command_line(const struct instance *instance)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_autofree char *program = find_program();
	g_autofree char *settings = g_build_filename(instance->folder, OPENSM_SETTINGS_FILE, NULL);
	g_autofree char *log = g_build_filename(instance->folder, OPENSM_LOG_FILE, NULL);
	g_autofree char *guid = g_strdup_printf(
		"0x%016" PRIx64, topo_port_at(instance->options->topo, instance->port)->guid);

	g_strv_builder_add_many(words, program, "-F", settings, "-f", log, "--dump_files_dir",
				instance->folder, "-g", guid, "-R",
				routing_of(instance->options, instance->port), NULL);
	g_strv_builder_addv(words, (const char **)instance->extra_words);
	return g_strv_builder_end(words);
}

static bool run_on_host(const struct instance *instance, pid_t *pid, GError **error)
{
	const struct topo *topo = instance->options->topo;
	g_auto(GStrv) words = command_line(instance);
	const struct service service = {
		.words = words,
		.host = topo->hosts[topo->nodes[instance->port.node].host].name,
		.log_fd = state_dir_append_to_log(instance->dir, error),
	};
	g_autofree char *entered =
		service.log_fd >= 0 ? entry_enter_fabric(instance->dir, service.host, error) : NULL;

	g_setenv("OSM_CACHE_DIR", instance->folder, true);
	g_setenv("OSM_TMP_DIR", instance->folder, true);
	return entered && service_spawn(&service, pid, error);
}

/* There is no way back from a host, so a child goes there. */
static G_NORETURN void be_starter(const struct instance *instance, int fd)
{
	g_autoptr(GError) error = NULL;
	int own[] = { fd, instance->dir->fd };
	pid_t pid = 0;

	netns_inherit_only(own, G_N_ELEMENTS(own));
	if (run_on_host(instance, &pid, &error))
		channel_reply(channel_new(fd), json_pack("{si}", "pid", pid), NULL);
	else
		channel_reply_error(channel_new(fd), error);
	_exit(EXIT_SUCCESS);
}

static json_t *start_instance(const struct instance *instance, GError **error)
{
	struct child child;
	uint32_t subnet = topo_port_at(instance->options->topo, instance->port)->subnet;

	if (!opensm_write_files(instance->options, subnet, instance->folder, error) ||
	    !child_fork(&child, "ibemu", 0, error))
		return NULL;
	if (child.pid == 0)
		be_starter(instance, child.fd);

	g_autoptr(channel_t) channel = channel_new(child.fd);
	json_t *manager = channel_receive_result(channel, CHANNEL_FOREVER, error);
	g_autofree char *log = g_build_filename(instance->folder, OPENSM_LOG_FILE, NULL);

	g_free(child_reap(child.pid));
	if (manager)
		json_object_update_new(
			manager,
			json_pack("{so so si}", "routing",
				  channel_text(routing_of(instance->options, instance->port)),
				  "log", channel_text(log), "node", instance->port.node));
	return manager;
}

static char *subnet_folder(const char *top, uint32_t subnet)
{
	return subnet ? g_strdup_printf("%s/subnet%u", top, subnet + 1) : g_strdup(top);
}

json_t *opensm_start(const struct supervisor_options *options, const char *arguments,
		     GError **error)
{
	g_auto(GStrv) words = split_arguments(arguments, error);
	g_autoptr(state_dir_t) dir = words ? state_dir_open(options->name, error) : NULL;
	g_autoptr(json_t) managers = json_array();

	if (!dir)
		return NULL;

	g_autofree char *top = g_build_filename(dir->path, OPENSM_FOLDER, NULL);

	/* The last run's cache would hand out another fabric's LIDs. */
	netns_remove_tree(top);
	for (uint32_t subnet = 0; subnet < options->topo->subnet_count; subnet++) {
		g_autofree char *folder = subnet_folder(top, subnet);
		const struct instance instance = { options, dir,
						   topo_manager_port(options->topo, subnet), folder,
						   words };

		if (instance.port.node != TOPO_NONE &&
		    json_array_append_new(managers, start_instance(&instance, error)) < 0)
			return NULL;
	}
	return g_steal_pointer(&managers);
}

void opensm_amend_report(const struct supervisor_options *options, const json_t *managers,
			 json_t *report)
{
	const char *log = member_text(json_array_get(managers, 0), "log");
	const char *routing = member_text(json_array_get(managers, 0), "routing");
	g_auto(GStrv) asked = g_strsplit(routing, ",", 0);
	g_autofree char *engine = g_strdup(member_optional_text(report, "routing"));

	json_object_set_new(report, "opensm_log", channel_text(log));
	json_object_set_new(report, "routing", channel_text(engine ?: "OpenSM's"));
	if (engine && !g_strv_contains((const char *const *)asked, engine))
		json_array_append_new(json_object_get(report, "notices"),
				      json_sprintf("OpenSM routes with %s instead of %s; see %s",
						   engine, routing, log));
}
