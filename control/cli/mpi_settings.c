#include "control/cli/mpi_settings.h"

#include "control/cli/command.h"

struct setting {
	const char *name, *value;
};

/* Debian turns UCX off, and with no other layer on offer a job cannot fall back to TCP unseen. */
static const struct setting layers[] = {
	{ "pml", "ucx" },
	{ "osc", "ucx" },
	{ "btl", "self" },
};

static const struct setting parameters[] = {
	/* By default Open MPI uses UCX only with Mellanox adapters, and openib only with RoCE. */
	{ "opal_common_ucx_tls", "any" },
	{ "opal_common_ucx_devices", "any" },
	{ "btl_openib_allow_ib", "1" },
	{ "btl_openib_warn_no_device_params_found", "0" },
	/* All hosts have the same processors: each would bind its first rank to the first. */
	{ "hwloc_base_binding_policy", "none" },
	{ "rmaps_base_mapping_policy", "node" },
	{ "rmaps_base_oversubscribe", "1" },
	/* A daemon that launched others would pass on its own host's environment. */
	{ "plm_rsh_no_tree_spawn", "1" },
};

static const struct setting variables[] = {
	/* Left to itself, UCX finds that all ranks are on one machine, and uses shared memory. */
	{ "UCX_TLS", "rc_verbs,ud_verbs,self" },
	{ "OMPI_ALLOW_RUN_AS_ROOT", "1" },
	{ "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1" },
};

/* mpirun takes each of its flags with one dash or two. */
static bool is_flag(const char *word, const char *const *names)
{
	return word[0] == '-' && g_strv_contains(names, word + (word[1] == '-' ? 2 : 1));
}

static bool has_flag(char *const *arguments, const char *const *names)
{
	for (; *arguments; arguments++)
		if (is_flag(*arguments, names))
			return true;
	return false;
}

static bool is_in_arguments(char *const *arguments, const char *parameter)
{
	for (; *arguments; arguments++)
		if (is_flag(arguments[0], WORDS("mca", "gmca")) &&
		    g_strcmp0(arguments[1], parameter) == 0)
			return true;
	return false;
}

static bool is_in_own_file(const char *parameter)
{
	g_autofree char *path =
		g_build_filename(g_get_home_dir(), ".openmpi/mca-params.conf", NULL);
	g_autofree char *pattern = g_strdup_printf("^\\s*%s\\s*=", parameter);
	g_autofree char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) &&
	       g_regex_match_simple(pattern, text, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

static bool user_sets(char *const *arguments, const char *parameter)
{
	g_autofree char *variable = g_strconcat("OMPI_MCA_", parameter, NULL);

	return g_getenv(variable) || is_in_arguments(arguments, parameter) ||
	       is_in_own_file(parameter);
}

static void offer(char *const *arguments, const char *parameter, const char *value)
{
	g_autofree char *variable = g_strconcat("OMPI_MCA_", parameter, NULL);

	if (!user_sets(arguments, parameter))
		g_setenv(variable, value, true);
}

void mpi_settings_apply(char *const *arguments)
{
	/* The layers go together: one of ours beside one of the user's would overrule theirs. */
	bool user_chooses = user_sets(arguments, "pml") || user_sets(arguments, "btl") ||
			    user_sets(arguments, "mtl");

	for (size_t i = 0; !user_chooses && i < G_N_ELEMENTS(layers); i++)
		offer(arguments, layers[i].name, layers[i].value);
	for (size_t i = 0; i < G_N_ELEMENTS(parameters); i++)
		offer(arguments, parameters[i].name, parameters[i].value);
	for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
		g_setenv(variables[i].name, variables[i].value, false);
}

bool mpi_settings_name_hosts(char *const *arguments)
{
	return has_flag(arguments,
			WORDS("H", "host", "hostfile", "machinefile", "default-hostfile")) ||
	       user_sets(arguments, "orte_default_hostfile");
}

bool mpi_settings_offer_hosts(char *const *arguments, const char *const *hosts, const char *folder,
			      GError **error)
{
	g_autofree char *path = g_build_filename(folder, "hostfile", NULL);
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GError) cause = NULL;

	if (mpi_settings_name_hosts(arguments))
		return true;
	for (; *hosts; hosts++)
		g_string_append_printf(text, "%s slots=1\n", *hosts);
	offer(arguments, "orte_default_hostfile", path);
	return g_file_set_contents_full(path, text->str, -1, G_FILE_SET_CONTENTS_NONE, 0600,
					&cause) ||
	       error_failed(error, "cannot write the host file: %s", cause->message);
}
