#include "vm/qemu/kernel.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "vm/qemu/tools.h"

/* Offsets in a bzImage, from the x86 boot protocol. */
enum {
	SETUP_START = 0x200,
	SETUP_MAGIC = 0x202,
	SETUP_VERSION_POINTER = 0x20e,
	SETUP_SIZE_MAX = SETUP_START + UINT16_MAX + 1,
};

static char *read_release(const char *image, GError **error)
{
	g_autofree uint8_t *setup = g_malloc0(SETUP_SIZE_MAX + 1);
	FILE *file = fopen(image, "rbe");

	if (!file) {
		error_input(error, "cannot read the kernel %s: %s", image, g_strerror(errno));
		return NULL;
	}

	size_t size = fread(setup, 1, SETUP_SIZE_MAX, file);
	size_t at = SETUP_START + setup[SETUP_VERSION_POINTER] +
		    256 * (size_t)setup[SETUP_VERSION_POINTER + 1];

	fclose(file);
	if (at >= size || memcmp(setup + SETUP_MAGIC, "HdrS", 4) != 0) {
		error_input(error,
			    "%s is not a kernel that QEMU can boot; give a build's "
			    "arch/x86/boot/bzImage, or a vmlinuz",
			    image);
		return NULL;
	}
	return g_strndup((char *)setup + at, strcspn((char *)setup + at, " "));
}

static bool has_modules(const char *root, const char *release)
{
	g_autofree char *index =
		g_build_filename(root, "lib/modules", release, "modules.dep", NULL);

	return g_file_test(index, G_FILE_TEST_EXISTS);
}

static char *find_modules_root(const char *image, const char *release)
{
	g_autofree char *tree = g_canonicalize_filename("../..", image);

	if (has_modules(tree, release))
		return g_steal_pointer(&tree);
	return has_modules("/", release) ? g_strdup("/") : NULL;
}

struct qemu_kernel *qemu_kernel_open(const char *image, const char *modules_root, GError **error)
{
	g_autoptr(qemu_kernel_t) kernel = g_new0(struct qemu_kernel, 1);

	kernel->image = g_canonicalize_filename(image, NULL);
	kernel->release = read_release(image, error);
	if (!kernel->release)
		return NULL;
	if (modules_root && !has_modules(modules_root, kernel->release)) {
		error_input(error,
			    "%s has no lib/modules/%s/modules.dep; in the kernel's tree, run "
			    "`make modules_install INSTALL_MOD_PATH=%s`",
			    modules_root, kernel->release, modules_root);
		return NULL;
	}
	kernel->modules_root = modules_root ? g_canonicalize_filename(modules_root, NULL)
					    : find_modules_root(kernel->image, kernel->release);
	return g_steal_pointer(&kernel);
}

void qemu_kernel_free(struct qemu_kernel *kernel)
{
	g_free(kernel->image);
	g_free(kernel->release);
	g_free(kernel->modules_root);
	g_free(kernel);
}

/* Adds the files in modprobe's lines of "insmod FILE ". It lists a shared dependency each time. */
static void add_files(GPtrArray *files, const char *plan)
{
	static const char verb[] = "insmod ";
	g_auto(GStrv) lines = g_strsplit(plan, "\n", 0);

	for (char **line = lines; *line; line++) {
		if (!g_str_has_prefix(*line, verb))
			continue;

		const char *file = g_strchomp(*line + strlen(verb));

		if (!g_ptr_array_find_with_equal_func(files, file, g_str_equal, NULL))
			g_ptr_array_add(files, g_strdup(file));
	}
}

/* One that the kernel lacks may not be needed; if it is, the guest says so as it boots. */
static void add_module(GPtrArray *files, const char *modprobe, const struct qemu_kernel *kernel,
		       const char *name)
{
	const char *const words[] = { modprobe,
				      "--config",
				      "/dev/null",
				      "--dirname",
				      kernel->modules_root,
				      "--set-version",
				      kernel->release,
				      "--show-depends",
				      name,
				      NULL };
	g_autofree char *plan = qemu_run_tool(NULL, words, NULL);

	if (plan)
		add_files(files, plan);
}

char **qemu_kernel_modules(const struct qemu_kernel *kernel, GError **error)
{
	/* Soft-RoCE asks for crc32 by name as it starts, so no dependency leads there. */
	static const char *const names[] = { "virtio_pci",    "virtio_net", "virtio_console",
					     "9pnet_virtio",  "9p",	    "overlay",
					     "crc32_generic", "rdma_rxe",   "rdma_ucm" };

	if (!kernel->modules_root)
		return g_new0(char *, 1);

	g_autofree char *modprobe = qemu_find_tool("modprobe", "kmod", error);

	if (!modprobe)
		return NULL;

	GPtrArray *files = g_ptr_array_new();

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		add_module(files, modprobe, kernel, names[i]);
	g_ptr_array_add(files, NULL);
	return (char **)g_ptr_array_free(files, false);
}
