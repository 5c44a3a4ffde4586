/* The mpirun command. */
#include "control/cli/client.h"
#include "control/cli/display.h"
#include "control/cli/mpi_launcher.h"
#include "control/cli/mpi_settings.h"

/* Debian's plain `mpirun` may be MPICH's. */
static char *find_mpirun(GError **error)
{
	g_autofree char *plain = g_find_program_in_path("mpirun");
	g_autofree char *debian = plain ? g_strconcat(plain, ".openmpi", NULL) : NULL;

	if (!plain) {
		error_failed(
			error,
			"there is no mpirun on the PATH; install Open MPI, as with `apt-get install openmpi-bin`");
		return NULL;
	}
	return g_file_test(debian, G_FILE_TEST_IS_EXECUTABLE) ? g_steal_pointer(&debian)
							      : g_steal_pointer(&plain);
}

/* With no `text`, any that is not empty will do. */
static bool has_member(const json_t *rows, const char *key, const char *text)
{
	const json_t *row;
	size_t i;

	json_array_foreach(rows, i, row)
		if (text ? g_str_equal(member_text(row, key), text) : *member_text(row, key))
			return true;
	return false;
}

/* Open MPI would wait for ever for a daemon on such a host. NULL if it can take part. */
static const char *obstacle(const json_t *status, const json_t *host)
{
	if (has_member(json_object_get(status, "guests"), "host", member_text(host, "name")))
		return "a guest has taken its place";
	if (has_member(json_object_get(host, "ports"), "state", "active"))
		return NULL;
	return member_length(status, "sm")
		       ? "it has no active port (see `ibemu status`)"
		       : "no subnet manager has activated it (see `ibemu up --sm`)";
}

/* Those that can take part, in the topology's order. By default, all with a cable must. */
static char **list_hosts(const struct call *call, GError **error)
{
	g_autoptr(json_t) status =
		client_call(call, json_pack("{ss}", "call", "status"), CLIENT_TIMEOUT_MS, error);
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	const json_t *node, *unfit = NULL;
	size_t i;

	json_array_foreach(json_object_get(status, "nodes"), i, node) {
		if (!has_member(json_object_get(node, "ports"), "ip", NULL))
			continue;
		if (!obstacle(status, node))
			g_strv_builder_add(builder, member_text(node, "name"));
		else if (!unfit)
			unfit = node;
	}

	g_auto(GStrv) hosts = g_strv_builder_end(builder);

	if (*hosts && (!unfit || mpi_settings_name_hosts(call->program)))
		return g_steal_pointer(&hosts);
	if (unfit)
		error_failed(error, "%s cannot run a rank: %s%s", member_text(unfit, "name"),
			     obstacle(status, unfit), *hosts ? "; choose others with --host" : "");
	else if (status)
		error_failed(error, "the fabric has no host with a cable");
	return NULL;
}

static int run_job(const char *host, char *const *arguments, GError **error)
{
	g_autofree char *program = find_mpirun(error);
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	if (!program)
		return EXIT_IBEMU_FAILED;
	g_strv_builder_add(builder, program);
	g_strv_builder_addv(builder, (const char **)arguments);

	g_auto(GStrv) words = g_strv_builder_end(builder);

	return mpi_launcher_run(host, words, error);
}

static int mpirun(const struct call *call, GError **error)
{
	g_auto(GStrv) hosts = list_hosts(call, error);
	g_autoptr(state_dir_t) dir = hosts ? state_dir_open(client_fabric_name(call), error) : NULL;
	struct mpi_launcher launcher;
	int status = EXIT_IBEMU_FAILED;

	if (!dir)
		return status;
	g_setenv("IBEMU_FABRIC", dir->name, true);
	mpi_settings_apply(call->program);
	if (mpi_launcher_start(&launcher, dir->path, error) &&
	    mpi_settings_offer_hosts(call->program, (const char *const *)hosts, launcher.folder,
				     error))
		status = run_job(hosts[0], call->program, error);
	mpi_launcher_stop(&launcher);
	return status;
}

const struct command command_mpirun = {
	.name = "mpirun",
	.operands = "ARGS...",
	.summary = "Run an Open MPI job across the hosts",
	.description =
		"Runs Open MPI's mpirun with ARGS on the first host. Ranks are dealt to the hosts in turn, one each without -np, and talk through UCX over verbs only. Settings in ARGS, the environment and ~/.openmpi/mca-params.conf win over these.\n"
		"The exit status is mpirun's, or 125 if ibemu itself fails.",
	.example = "ibemu mpirun ./collectives\n"
		   "ibemu mpirun --host h1,h16 ./collectives",
	.flags = FLAGS(&flag_name, &flag_help),
	.takes_program = true,
	.passes_flags_on = true,
	.run = mpirun,
};
