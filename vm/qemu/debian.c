/* Debian's kernel package: downloaded and unpacked by an ordinary user, and never installed. */
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "vm/qemu/kernel.h"
#include "vm/qemu/tools.h"

#define META_PACKAGE "linux-image-amd64"
#define WAY_OUT "run `apt-get update` on Debian, or give a kernel with --kernel"

enum {
	FOLDERS_OPEN_MAX = 16
};

static char *cache_path(const char *name)
{
	return g_build_filename(g_get_user_cache_dir(), "ibemu", name, NULL);
}

static char *find_file(const char *folder, const char *prefix)
{
	g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);

	for (const char *name; dir && (name = g_dir_read_name(dir));)
		if (g_str_has_prefix(name, prefix))
			return g_build_filename(folder, name, NULL);
	return NULL;
}

static char *find_image(const char *tree)
{
	g_autofree char *boot = g_build_filename(tree, "boot", NULL);

	return find_file(boot, "vmlinuz-");
}

char *qemu_debian_cached_image(void)
{
	g_autofree char *tree = cache_path("kernel");

	return find_image(tree);
}

char *qemu_debian_package(GError **error)
{
	const char *const words[] = { "apt-cache", "depends", META_PACKAGE, NULL };
	g_autofree char *relations = qemu_run_tool(NULL, words, NULL);
	const char *found = relations ? strstr(relations, "Depends: linux-image-") : NULL;

	if (!found) {
		error_failed(error, "a guest needs a kernel, and apt knows no package " META_PACKAGE
				    "; " WAY_OUT);
		return NULL;
	}
	found += strlen("Depends: ");
	return g_strndup(found, strcspn(found, "\n"));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	return remove(path);
}

static void remove_tree(const char *path)
{
	nftw(path, remove_entry, FOLDERS_OPEN_MAX, FTW_DEPTH | FTW_PHYS);
}

static bool run(const char *folder, const char *const *words, GError **error)
{
	g_autofree char *output = qemu_run_tool(folder, words, error);

	return output != NULL;
}

static char *download(const char *folder, const char *package, GError **error)
{
	const char *const words[] = { "apt-get", "download", package, NULL };
	g_autoptr(GError) failure = NULL;
	char *file = run(folder, words, &failure) ? find_file(folder, package) : NULL;

	if (!file)
		error_failed(error, "cannot download the kernel package %s: %s; " WAY_OUT, package,
			     failure ? failure->message : "apt-get left no file");
	return file;
}

/* A package has its modules under one of these, and kmod, by its version, reads one of them. */
static bool join_libraries(const char *tree, GError **error)
{
	g_autofree char *top = g_build_filename(tree, "lib", NULL);
	g_autofree char *top_modules = g_build_filename(top, "modules", NULL);

	return g_file_test(top_modules, G_FILE_TEST_IS_DIR) || symlink("usr/lib", top) == 0 ||
	       error_errno(error, "cannot make the link %s", top);
}

static bool index_modules(const char *tree, const char *depmod, GError **error)
{
	g_autofree char *image = find_image(tree);

	if (!image)
		return error_failed(error, "the kernel package has no boot/vmlinuz; "
					   "give a kernel with --kernel");

	g_autoptr(qemu_kernel_t) kernel = qemu_kernel_open(image, NULL, error);

	return kernel && join_libraries(tree, error) &&
	       run(NULL, (const char *const[]){ depmod, "-b", tree, kernel->release, NULL }, error);
}

/* The cache gets the tree only once it is whole. */
static bool fetch_into(const char *scratch, const char *package, GError **error)
{
	g_autofree char *depmod = qemu_find_tool("depmod", "kmod", error);
	g_autofree char *file = depmod ? download(scratch, package, error) : NULL;
	g_autofree char *tree = g_build_filename(scratch, "tree", NULL);
	g_autofree char *cached = cache_path("kernel");

	if (!file ||
	    !run(NULL, (const char *const[]){ "dpkg-deb", "-x", file, tree, NULL }, error) ||
	    !index_modules(tree, depmod, error))
		return false;
	remove_tree(cached);
	return rename(tree, cached) == 0 || error_errno(error, "cannot make %s", cached);
}

static char *fetch_alone(const char *package, GError **error)
{
	g_autofree char *scratch = cache_path("download");
	char *image = qemu_debian_cached_image();

	if (image)
		return image;
	remove_tree(scratch);

	bool ok = (mkdir(scratch, 0755) == 0 || error_errno(error, "cannot make %s", scratch)) &&
		  fetch_into(scratch, package, error);

	remove_tree(scratch);
	return ok ? qemu_debian_cached_image() : NULL;
}

char *qemu_debian_fetch(const char *package, GError **error)
{
	g_autofree char *cache = cache_path(NULL);
	int lock_fd = g_mkdir_with_parents(cache, 0755) < 0
			      ? -1
			      : open(cache, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	char *image = NULL;

	if (lock_fd < 0 || flock(lock_fd, LOCK_EX) < 0)
		error_errno(error, "cannot use the cache folder %s (XDG_CACHE_HOME moves it)",
			    cache);
	else
		image = fetch_alone(package, error);
	if (lock_fd >= 0)
		close(lock_fd);
	return image;
}
