#include "control/api/state_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "dataplane/base/error.h"

#define SOCKET_FILE "api.sock"
#define LOCK_FILE "lock"
#define LOG_FILE "log"
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_."

enum {
	MAX_NAME_LENGTH = 64,
	LOCK_RETRY_US = 2000,
	ENDING_TIMEOUT_MS = 10000
};

static bool is_name(const char *name)
{
	size_t length = strlen(name);

	return g_ascii_isalnum(name[0]) && length <= MAX_NAME_LENGTH &&
	       strspn(name, NAME_CHARACTERS) == length;
}

bool state_dir_check_name(const char *name, GError **error)
{
	return is_name(name) ||
	       error_input(error,
			   "'%s' cannot name a fabric; use up to %d letters, "
			   "digits, '-', '_' and '.', starting with a letter or digit",
			   name, MAX_NAME_LENGTH);
}

static char *root_path(void)
{
	const char *own = getenv("IBEMU_RUNTIME_DIR");
	const char *session = getenv("XDG_RUNTIME_DIR");
	struct stat status;

	if (own && *own)
		return g_canonicalize_filename(own, NULL);
	/* After su or sudo, the variable may still name the first user's folder. */
	if (session && stat(session, &status) == 0 && status.st_uid == geteuid())
		return g_build_filename(session, "ibemu", NULL);
	return g_strdup_printf("/tmp/ibemu-%u", geteuid());
}

/* Whoever can write to the folder could put a fabric of their own in the user's way. */
static bool check_private(int fd, const char *path, GError **error)
{
	struct stat status;

	if (fstat(fd, &status) < 0)
		return error_errno(error, "%s", path);
	if (status.st_uid != geteuid())
		return error_failed(error,
				    "%s belongs to another user; set IBEMU_RUNTIME_DIR to a "
				    "folder of your own",
				    path);
	if (status.st_mode & S_IWOTH)
		return error_failed(error,
				    "other users can write to %s; set IBEMU_RUNTIME_DIR to a "
				    "private folder",
				    path);
	return true;
}

static int open_private(int parent, const char *name, const char *path, GError **error)
{
	int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0) {
		error_errno(error, "cannot open %s", path);
	} else if (!check_private(fd, path, error)) {
		close(fd);
		fd = -1;
	}
	return fd;
}

static bool is_missing(const char *path)
{
	return access(path, F_OK) < 0 && errno == ENOENT;
}

static bool not_running(const char *name, GError **error)
{
	return error_failed(error, "no fabric named '%s' is running; start it with `ibemu up%s%s`",
			    name, g_str_equal(name, "default") ? "" : " --name ",
			    g_str_equal(name, "default") ? "" : name);
}

static int open_folder(const char *root, const struct state_dir *dir, bool create, GError **error)
{
	int root_fd;
	int fd = -1;

	if (create && g_mkdir_with_parents(root, 0700) < 0) {
		error_errno(error, "cannot create %s", root);
		return -1;
	}
	root_fd = open_private(AT_FDCWD, root, root, error);
	if (root_fd < 0)
		return -1;
	if (create && mkdirat(root_fd, dir->name, 0700) < 0 && errno != EEXIST)
		error_errno(error, "cannot create %s", dir->path);
	else
		fd = open_private(root_fd, dir->name, dir->path, error);
	close(root_fd);
	return fd;
}

static struct state_dir *find(const char *name, bool create, GError **error)
{
	g_autofree char *root = root_path();
	g_autoptr(state_dir_t) dir = NULL;

	if (!state_dir_check_name(name, error))
		return NULL;
	dir = g_new(struct state_dir, 1);
	*dir = (struct state_dir){ g_strdup(name), g_build_filename(root, name, NULL), -1 };
	if (!create && is_missing(dir->path))
		not_running(name, error);
	else
		dir->fd = open_folder(root, dir, create, error);
	return dir->fd < 0 ? NULL : g_steal_pointer(&dir);
}

struct state_dir *state_dir_create(const char *name, GError **error)
{
	return find(name, true, error);
}

struct state_dir *state_dir_open(const char *name, GError **error)
{
	return find(name, false, error);
}

void state_dir_free(struct state_dir *dir)
{
	if (!dir)
		return;
	if (dir->fd >= 0)
		close(dir->fd);
	g_free(dir->name);
	g_free(dir->path);
	g_free(dir);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

char **state_dir_names(GError **error)
{
	g_autofree char *root = root_path();
	g_autoptr(GDir) folder = g_dir_open(root, 0, NULL);
	GPtrArray *names;
	const char *name;

	if (!folder && errno != ENOENT) {
		error_errno(error, "cannot open %s", root);
		return NULL;
	}
	names = g_ptr_array_new();
	while (folder && (name = g_dir_read_name(folder))) {
		g_autofree char *lock = g_build_filename(root, name, LOCK_FILE, NULL);

		if (is_name(name) && access(lock, F_OK) == 0)
			g_ptr_array_add(names, g_strdup(name));
	}
	g_ptr_array_sort(names, compare_names);
	g_ptr_array_add(names, NULL);
	return (char **)g_ptr_array_free(names, FALSE);
}

static int open_file(const struct state_dir *dir, const char *file, int flags, GError **error)
{
	int fd = openat(dir->fd, file, flags | O_CLOEXEC | O_NOFOLLOW, 0600);

	if (fd < 0)
		error_errno(error, "cannot open %s/%s", dir->path, file);
	return fd;
}

static bool is_running(const struct state_dir *dir)
{
	g_autoptr(channel_t) channel = state_dir_connect(dir, NULL);

	return channel != NULL;
}

static bool wait_to_retry(const struct state_dir *dir, int64_t deadline_us, GError **error)
{
	if (errno != EWOULDBLOCK)
		return error_errno(error, "cannot lock %s/" LOCK_FILE, dir->path);
	if (g_get_monotonic_time() >= deadline_us)
		return error_failed(error,
				    "processes of fabric '%s' have not ended; "
				    "`fuser %s/" LOCK_FILE "` names them",
				    dir->name, dir->path);
	g_usleep(LOCK_RETRY_US);
	return true;
}

static bool take_lock(const struct state_dir *dir, int fd, GError **error)
{
	int64_t deadline_us = g_get_monotonic_time() + ENDING_TIMEOUT_MS * G_TIME_SPAN_MILLISECOND;

	while (flock(fd, LOCK_EX | LOCK_NB) < 0) {
		if (!wait_to_retry(dir, deadline_us, error))
			return false;
		if (is_running(dir))
			return error_failed(error,
					    "fabric '%s' is already running; stop it with `ibemu "
					    "down --name %s`, or give this one another --name",
					    dir->name, dir->name);
	}
	return true;
}

int state_dir_lock(const struct state_dir *dir, GError **error)
{
	int fd = open_file(dir, LOCK_FILE, O_RDWR | O_CREAT, error);

	if (fd >= 0 && !take_lock(dir, fd, error)) {
		close(fd);
		return -1;
	}
	return fd;
}

bool state_dir_wait_gone(const struct state_dir *dir, int timeout_ms, GError **error)
{
	int64_t deadline_us = g_get_monotonic_time() + timeout_ms * G_TIME_SPAN_MILLISECOND;
	int fd = open_file(dir, LOCK_FILE, O_RDWR | O_CREAT, error);
	bool gone = true;

	if (fd < 0)
		return false;
	while (gone && flock(fd, LOCK_SH | LOCK_NB) < 0)
		gone = wait_to_retry(dir, deadline_us, error);
	close(fd);
	return gone;
}

/* A socket's address holds only 107 bytes, which the folder's own path may exceed. */
static struct sockaddr_un socket_address(const struct state_dir *dir)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	g_snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/" SOCKET_FILE,
		   dir->fd);
	return address;
}

int state_dir_listen(const struct state_dir *dir, GError **error)
{
	struct sockaddr_un address = socket_address(dir);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	state_dir_remove_socket(dir);
	/* The file takes the socket's mode, so it is never open to others. */
	if (fd >= 0 && fchmod(fd, 0600) == 0 &&
	    bind(fd, (struct sockaddr *)&address, sizeof(address)) == 0 &&
	    listen(fd, SOMAXCONN) == 0)
		return fd;
	error_errno(error, "cannot listen on %s/" SOCKET_FILE, dir->path);
	if (fd >= 0)
		close(fd);
	return -1;
}

void state_dir_remove_socket(const struct state_dir *dir)
{
	unlinkat(dir->fd, SOCKET_FILE, 0);
}

struct channel *state_dir_connect(const struct state_dir *dir, GError **error)
{
	struct sockaddr_un address = socket_address(dir);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0)
		return channel_new(fd);
	if (errno == ENOENT || errno == ECONNREFUSED)
		not_running(dir->name, error);
	else
		error_errno(error, "cannot connect to %s/" SOCKET_FILE, dir->path);
	if (fd >= 0)
		close(fd);
	return NULL;
}

bool state_dir_write(const struct state_dir *dir, const char *file, const char *text,
		     GError **error)
{
	unlinkat(dir->fd, file, 0);

	int fd = open_file(dir, file, O_WRONLY | O_CREAT | O_EXCL, error);

	if (fd < 0)
		return false;

	bool is_written = write(fd, text, strlen(text)) == (ssize_t)strlen(text) ||
			  error_errno(error, "cannot write %s/%s", dir->path, file);

	close(fd);
	return is_written;
}

int state_dir_create_log(const struct state_dir *dir, GError **error)
{
	unlinkat(dir->fd, LOG_FILE, 0);
	return state_dir_append_to_log(dir, error);
}

int state_dir_append_to_log(const struct state_dir *dir, GError **error)
{
	return open_file(dir, LOG_FILE, O_WRONLY | O_CREAT | O_APPEND, error);
}

int state_dir_open_log(const struct state_dir *dir, GError **error)
{
	return open_file(dir, LOG_FILE, O_RDONLY, error);
}
