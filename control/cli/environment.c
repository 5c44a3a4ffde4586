#include "control/cli/environment.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "vm/verbs/addresses.h"
#include "vm/verbs/protocol.h"

#define PRELOAD_SEPARATORS " :"
/* The shim's own default says the same, but a program's default would replace that. */
#define ASAN_ANY_ORDER "verify_asan_link_order=0"

char *environment_own_program(void)
{
	char *path = g_file_read_link("/proc/self/exe", NULL);

	return path ? path : g_strdup("ibemu");
}

char *environment_find_shim(GError **error)
{
	g_autofree char *program = environment_own_program();
	g_autofree char *folder = g_path_get_dirname(program);
	g_autofree char *in_prefix = g_canonicalize_filename(IBEMU_SHIM_FROM_PROGRAM, folder);
	const char *const places[] = { folder, in_prefix, IBEMU_SHIM_FOLDER };

	for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
		g_autofree char *path = g_build_filename(places[i], IBEMU_SHIM_NAME, NULL);

		if (access(path, R_OK) == 0)
			return g_steal_pointer(&path);
	}
	error_failed(error, "cannot find %s in %s or %s; build or install ibemu again",
		     IBEMU_SHIM_NAME, folder, in_prefix);
	return NULL;
}

/* LD_PRELOAD cannot quote a path, so an awkward one goes by way of a link. */
static char *find_preloadable_shim(const char *fabric_folder, GError **error)
{
	g_autofree char *shim = environment_find_shim(error);

	if (!shim || !strpbrk(shim, PRELOAD_SEPARATORS))
		return g_steal_pointer(&shim);

	g_autofree char *link =
		g_strdup_printf("%s/%08x-%s", fabric_folder, g_str_hash(shim), IBEMU_SHIM_NAME);

	if (strpbrk(link, PRELOAD_SEPARATORS))
		error_failed(error,
			     "cannot preload %s, since its path has a space or a colon; set "
			     "IBEMU_RUNTIME_DIR to a path that has none",
			     shim);
	else if (symlink(shim, link) < 0 && errno != EEXIST)
		error_errno(error, "cannot make the link %s", link);
	else
		return g_steal_pointer(&link);
	return NULL;
}

/* On a host already, the shim is in the list, and perhaps another build's. */
static GString *other_libraries(void)
{
	g_auto(GStrv) libraries =
		g_strsplit_set(g_getenv("LD_PRELOAD") ?: "", PRELOAD_SEPARATORS, 0);
	GString *list = g_string_new(NULL);

	for (char **library = libraries; *library; library++)
		if (**library && !g_str_has_suffix(*library, IBEMU_SHIM_NAME))
			g_string_append_printf(list, "%s:", *library);
	return list;
}

static void preload(const char *shim)
{
	g_autoptr(GString) list = other_libraries();

	g_setenv("LD_PRELOAD", g_string_append(list, shim)->str, true);
}

void environment_leave_host(void)
{
	g_autoptr(GString) list = other_libraries();

	if (!g_getenv(VERBS_FOLDER_VARIABLE))
		return;
	g_setenv("LD_PRELOAD", list->str, true);
	g_unsetenv(VERBS_FOLDER_VARIABLE);
	g_unsetenv(ADDRESSES_VARIABLE);
}

static void admit_address_sanitizer(void)
{
	const char *own = g_getenv("ASAN_OPTIONS");
	g_autofree char *options = g_strjoin(":", ASAN_ANY_ORDER, own, NULL);

	if (!own || !strstr(own, ASAN_ANY_ORDER))
		g_setenv("ASAN_OPTIONS", options, true);
}

bool environment_set_for_host(const char *fabric_folder, const char *host,
			      const char *addresses_path, GError **error)
{
	g_autofree char *shim = find_preloadable_shim(fabric_folder, error);
	g_autofree char *folder = g_build_filename(fabric_folder, VERBS_HOSTS_FOLDER, host, NULL);

	if (!shim)
		return false;
	preload(shim);
	admit_address_sanitizer();
	g_setenv(VERBS_FOLDER_VARIABLE, folder, true);
	if (addresses_path)
		g_setenv(ADDRESSES_VARIABLE, addresses_path, true);
	else
		g_unsetenv(ADDRESSES_VARIABLE);
	return true;
}
