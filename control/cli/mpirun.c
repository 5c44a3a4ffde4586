/* The mpirun command. */
#include "control/cli/client.h"
#include "control/cli/mpi_hosts.h"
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
	g_autoptr(json_t) fabric =
		client_call(call, call_request(call, "status"), CLIENT_TIMEOUT_MS, error);
	g_auto(GStrv) hosts =
		fabric ? mpi_hosts_list(fabric, mpi_settings_name_hosts(call->program), error)
		       : NULL;
	g_autoptr(state_dir_t) dir = hosts ? state_dir_open(client_fabric_name(call), error) : NULL;
	struct mpi_launcher launcher;
	int status = EXIT_IBEMU_FAILED;

	if (!dir)
		return status;
	g_setenv("IBEMU_FABRIC", dir->name, true);
	mpi_settings_apply(call->program);
	if (mpi_launcher_start(&launcher, dir->path, fabric, error) &&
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
