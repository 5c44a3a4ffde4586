#include "vm/qemu/tools.h"

#include <elf.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static char *find_on_path(const char *program, const char *package, GError **error)
{
	char *path = g_find_program_in_path(program);

	if (!path)
		error_failed(error, "a guest needs %s; install it with `apt-get install %s`",
			     program, package);
	return path;
}

char *qemu_find_tool(const char *program, const char *package, GError **error)
{
	static const char *const folders[] = { "/usr/sbin", "/sbin" };
	g_autoptr(GError) failure = NULL;
	char *path = find_on_path(program, package, &failure);

	for (size_t i = 0; !path && i < G_N_ELEMENTS(folders); i++) {
		path = g_build_filename(folders[i], program, NULL);
		if (access(path, X_OK) < 0)
			g_clear_pointer(&path, g_free);
	}
	if (!path)
		g_propagate_error(error, g_steal_pointer(&failure));
	return path;
}

char *qemu_find_emulator(GError **error)
{
	struct utsname system;

	if (uname(&system) == 0 && !g_str_equal(system.machine, "x86_64")) {
		error_failed(error,
			     "guests are assembled only on x86_64, and this machine is %s; run one "
			     "of your own, with `ibemu vm attach`",
			     system.machine);
		return NULL;
	}
	return find_on_path("qemu-system-x86_64", "qemu-system-x86", error);
}

/* A program that names no interpreter needs no library. */
static bool is_static(const char *path)
{
	g_autofree char *bytes = NULL;
	Elf64_Ehdr file;
	Elf64_Phdr segment;
	size_t size;

	if (!g_file_get_contents(path, &bytes, &size, NULL) || size < sizeof(file) ||
	    memcmp(bytes, ELFMAG, SELFMAG) != 0)
		return false;
	memcpy(&file, bytes, sizeof(file));
	if (file.e_phoff > size || file.e_phnum > (size - file.e_phoff) / sizeof(segment))
		return false;
	for (unsigned i = 0; i < file.e_phnum; i++) {
		memcpy(&segment, bytes + file.e_phoff + i * sizeof(segment), sizeof(segment));
		if (segment.p_type == PT_INTERP)
			return false;
	}
	return true;
}

char *qemu_find_busybox(GError **error)
{
	g_autofree char *path = find_on_path("busybox", "busybox-static", error);

	if (path && !is_static(path)) {
		error_failed(error,
			     "a guest needs a busybox that is linked statically, and %s is not; "
			     "install one with `apt-get install busybox-static`",
			     path);
		return NULL;
	}
	return g_steal_pointer(&path);
}

char *qemu_run_tool(const char *folder, const char *const *words, GError **error)
{
	g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", true);
	g_autofree char *output = NULL, *complaint = NULL;
	g_autoptr(GError) failure = NULL;
	int wait_status;

	if (!g_spawn_sync(folder, (char **)words, environment, G_SPAWN_SEARCH_PATH, NULL, NULL,
			  &output, &complaint, &wait_status, &failure)) {
		error_failed(error, "%s", failure->message);
		return NULL;
	}
	if (wait_status != 0) {
		error_failed(error, "%s failed (%s)", words[0],
			     g_strdelimit(g_strstrip(complaint), "\n", ' '));
		return NULL;
	}
	return g_steal_pointer(&output);
}
