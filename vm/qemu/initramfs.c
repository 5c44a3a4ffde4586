#include "vm/qemu/initramfs.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vm/qemu/init_script.h> /* the build makes it from init.sh */

#include "vm/qemu/tools.h"

static void pad_to_word(GString *archive)
{
	g_string_append_len(archive, "\0\0\0", (gssize)(-archive->len % 4));
}

/* An entry of cpio's "newc" format: 13 numbers, the name, the contents. */
static void add_entry(GString *archive, const char *name, unsigned mode, const char *bytes,
		      size_t size)
{
	enum {
		INODE,
		MODE,
		LINKS = 4,
		SIZE = 6,
		NAME_SIZE = 11,
		NUMBERS = 13
	};
	const size_t numbers[NUMBERS] = {
		[INODE] = archive->len + 1,	[MODE] = mode, [LINKS] = 1, [SIZE] = size,
		[NAME_SIZE] = strlen(name) + 1,
	};

	g_string_append(archive, "070701");
	for (unsigned i = 0; i < NUMBERS; i++)
		g_string_append_printf(archive, "%08zx", numbers[i]);
	g_string_append_len(archive, name, (gssize)numbers[NAME_SIZE]);
	pad_to_word(archive);
	g_string_append_len(archive, bytes, (gssize)size);
	pad_to_word(archive);
}

static bool add_file(GString *archive, const char *name, const char *path, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autofree char *bytes = NULL;
	size_t size;

	if (!g_file_get_contents(path, &bytes, &size, &failure))
		return error_failed(error, "%s", failure->message);
	add_entry(archive, name, S_IFREG | 0755, bytes, size);
	return true;
}

static bool add_unpacked(GString *archive, const char *name, const char *path, const char *tool,
			 GError **error)
{
	const char *const words[] = { tool, "-dc", path, NULL };
	int fd = memfd_create("module", MFD_CLOEXEC), wait_status = -1;
	g_autofree char *unpacked = g_strdup_printf("/proc/self/fd/%d", fd);
	GPid pid;

	if (fd < 0)
		return error_errno(error, "cannot make a file in memory");
	if (g_spawn_async_with_fds(NULL, (char **)words, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL,
				   NULL, &pid, -1, fd, -1, NULL))
		waitpid(pid, &wait_status, 0);

	bool ok = wait_status == 0 ? add_file(archive, name, unpacked, error)
				   : error_failed(error, "%s cannot unpack %s", tool, path);

	close(fd);
	return ok;
}

/* Neither busybox nor the kernel can be counted on to read a compressed module. */
static bool add_module(GString *archive, const char *name, const char *path, GError **error)
{
	static const struct {
		const char *suffix, *program, *package;
	} formats[] = {
		{ ".xz", "xz", "xz-utils" },
		{ ".zst", "zstd", "zstd" },
		{ ".gz", "gzip", "gzip" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		if (!g_str_has_suffix(path, formats[i].suffix))
			continue;

		g_autofree char *tool =
			qemu_find_tool(formats[i].program, formats[i].package, error);

		return tool && add_unpacked(archive, name, path, tool, error);
	}
	return add_file(archive, name, path, error);
}

/* They are numbered, as init.sh loads them in the order of their names. */
static bool add_modules(GString *archive, const struct qemu_kernel *kernel, GError **error)
{
	g_auto(GStrv) paths = qemu_kernel_modules(kernel, error);

	add_entry(archive, "modules", S_IFDIR | 0755, "", 0);
	for (unsigned i = 0; paths && paths[i]; i++) {
		g_autofree char *base = g_path_get_basename(paths[i]);
		g_autofree char *name =
			g_strdup_printf("modules/%03u-%.*s.ko", i, (int)strcspn(base, "."), base);

		if (!add_module(archive, name, paths[i], error))
			return false;
	}
	return paths != NULL;
}

static void set_variable(GString *script, const char *name, const char *value)
{
	g_autofree char *quoted = g_shell_quote(value ? value : "");

	g_string_append_printf(script, "%s=%s\n", name, quoted);
}

static void add_settings(GString *archive, const struct qemu_kernel *kernel,
			 const struct qemu_settings *settings)
{
	g_autoptr(GString) script = g_string_new(NULL);

	set_variable(script, "name", settings->name);
	set_variable(script, "agent", settings->agent);
	set_variable(script, "share", settings->share);
	set_variable(script, "modules_root", kernel->modules_root);
	g_string_append(script, "interfaces() {\n");
	for (unsigned i = 0; i < settings->interface_count; i++) {
		const struct qemu_interface *each = &settings->interfaces[i];

		g_string_append_printf(script, "interface eth%u %s %s %s %s %s\n", i, each->name,
				       each->ipv4, each->ipv6, each->link_local,
				       each->routes ?: "");
		if (each->forwards)
			g_string_append(script, "forward\n");
	}
	g_string_append(script, "}\n");
	add_entry(archive, "settings", S_IFREG | 0644, script->str, script->len);
}

static int store(const GString *archive, GError **error)
{
	int fd = memfd_create("initramfs", MFD_CLOEXEC);

	if (fd >= 0 && write(fd, archive->str, archive->len) == (ssize_t)archive->len)
		return fd;
	error_errno(error, "cannot store the guest's initramfs in memory");
	if (fd >= 0)
		close(fd);
	return -1;
}

int qemu_initramfs_create(const struct qemu_kernel *kernel, const char *busybox,
			  const struct qemu_settings *settings, GError **error)
{
	g_autoptr(GString) archive = g_string_new(NULL);

	add_entry(archive, "bin", S_IFDIR | 0755, "", 0);
	add_entry(archive, "init", S_IFREG | 0755, INIT_SCRIPT, strlen(INIT_SCRIPT));
	add_entry(archive, "names", S_IFREG | 0644, settings->names, strlen(settings->names));
	add_settings(archive, kernel, settings);
	if (!add_file(archive, "bin/busybox", busybox, error) ||
	    !add_modules(archive, kernel, error))
		return -1;
	add_entry(archive, "TRAILER!!!", 0, "", 0);
	return store(archive, error);
}
