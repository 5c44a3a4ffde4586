/*
 * A host's stand-ins for /sys and /dev: plain files, made when a program first looks, so that a
 * fabric that runs no verbs never pays for them.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "vm/verbs/device/internal.h"

static int open_to_write(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0644);

	if (fd >= 0 || errno != ENOENT)
		return fd;

	g_autofree char *folder = g_path_get_dirname(path);

	if (g_mkdir_with_parents(folder, 0755) < 0)
		return -1;
	return open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_EXCL, 0644);
}

/*
 * In place, and never empty on the way. A rename would change the folder's time, by which
 * libibverbs tells a new device, and has some file systems flush the file.
 */
static bool overwrite(const char *path, const char *text)
{
	ssize_t size = (ssize_t)strlen(text);
	int fd = open_to_write(path);

	if (fd < 0)
		return false;

	bool ok = write(fd, text, (size_t)size) == size && ftruncate(fd, size) == 0;

	close(fd);
	return ok;
}

static void publish_line(struct verbs_host *host, const char *path, const char *line)
{
	if (g_strcmp0(g_hash_table_lookup(host->published, path), line) == 0)
		return;

	g_autofree char *whole_path = g_build_filename(host->folder, path, NULL);

	if (overwrite(whole_path, line)) {
		g_hash_table_insert(host->published, g_strdup(path), g_strdup(line));
	} else if (!host->has_failed_to_publish) {
		host->has_failed_to_publish = true;
		verbs_host_log(host, "cannot write %s: %s", whole_path, g_strerror(errno));
	}
}

bool device_files_exist(const struct verbs_host *host)
{
	return host->published != NULL;
}

void device_publish(struct verbs_host *host, const char *path, const char *format, ...)
{
	va_list args;

	if (!host->published)
		return;

	g_autoptr(GString) line = g_string_new(NULL);

	va_start(args, format);
	g_string_vprintf(line, format, args);
	va_end(args);
	publish_line(host, path, g_string_append_c(line, '\n')->str);
}

void sysfs_refresh(struct verbs_host *host)
{
	if (!host->published)
		host->published = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	for (unsigned i = 0; i < host->nodes->len; i++) {
		const struct device_node *node = &g_array_index(host->nodes, struct device_node, i);
		g_autofree char *path = g_strconcat("dev/infiniband/", node->name, NULL);

		device_publish(host, path, "%u:%u", major(node->number), minor(node->number));
		if (node->kind->publish)
			node->kind->publish(node->context, host);
	}
}
