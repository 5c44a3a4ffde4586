#include "vm/verbs/shim/files.h"

#include <sys/mman.h>

#include "vm/verbs/shim/hook.h"

/* Together they cover the kernel's default ceiling on descriptors, fs.nr_open. */
enum {
	PAGE_SLOTS = 1024,
	PAGE_COUNT = 1024,
	/* Above the numbers that programs choose for themselves, and below the usual limit. */
	FIRST_PRIVATE_FD = 512,
};

typedef _Atomic(struct file *) slot_t;

/* Pages are made on use and never freed, so every read() and write() can look without a lock. */
static _Atomic(slot_t *) pages[PAGE_COUNT];
static atomic_uint fd_end; /* no slot has been used at this number or a higher one */
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic pid_t owner;
static struct file private_mark; /* fills the slots of the shim's own descriptors */

static slot_t *slot_of(unsigned fd)
{
	slot_t *page = fd < fd_end ? pages[fd / PAGE_SLOTS] : NULL;

	return page ? &page[fd % PAGE_SLOTS] : NULL;
}

static struct file *content_of(unsigned fd)
{
	slot_t *slot = slot_of(fd);

	return slot ? *slot : NULL;
}

struct file *files_peek(int fd)
{
	struct file *file = content_of((unsigned)fd);

	return file == &private_mark ? NULL : file;
}

bool files_are_own(void)
{
	return owner == getpid();
}

bool files_is_private(int fd)
{
	return content_of((unsigned)fd) == &private_mark && files_are_own();
}

int files_find_private(unsigned first_fd, unsigned last_fd)
{
	for (unsigned fd = first_fd; fd <= last_fd && fd < fd_end; fd++)
		if (files_is_private((int)fd))
			return (int)fd;
	return -1;
}

static void close_private(int fd)
{
	if (content_of((unsigned)fd) == &private_mark)
		*slot_of((unsigned)fd) = NULL;
	if (fd >= 0)
		next()->close(fd);
}

static void disconnect(struct file *file)
{
	close_private(file->connection);
	close_private(file->wake_fd);
	if (file->doorbell)
		munmap(file->doorbell, sizeof(*file->doorbell));
	file->connection = file->wake_fd = -1;
	file->doorbell = NULL;
}

static void lock_table(void)
{
	pthread_mutex_lock(&table_lock);
}

static void unlock_table(void)
{
	pthread_mutex_unlock(&table_lock);
}

/* A child that kept the connections would hide its parent's death from the server. */
static void disown_in_child(void)
{
	owner = getpid();
	for (unsigned fd = 0; fd < fd_end; fd++) {
		struct file *file = files_peek((int)fd);

		if (file)
			disconnect(file);
	}
	unlock_table();
}

static void watch_forks(void)
{
	owner = getpid();
	pthread_atfork(lock_table, unlock_table, disown_in_child);
}

struct file *file_new(int connection)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct file *file = malloc(sizeof(*file));

	pthread_once(&once, watch_forks);
	if (file)
		*file = (struct file){ .lock = PTHREAD_MUTEX_INITIALIZER,
				       .connection = connection,
				       .wake_fd = -1,
				       .references = 1 };
	return file;
}

/* Waits for the server to hang up: once close() returns, nothing may touch the program's memory. */
static void destroy(struct file *file)
{
	int saved_errno = errno, cancel_state;
	char byte;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	if (file->connection >= 0 && shutdown(file->connection, SHUT_WR) == 0)
		TEMP_FAILURE_RETRY(recv(file->connection, &byte, sizeof(byte), 0));
	disconnect(file);
	free(file);
	pthread_setcancelstate(cancel_state, NULL);
	errno = saved_errno;
}

void file_release(struct file *file)
{
	lock_table();

	bool is_last = --file->references == 0;

	unlock_table();
	if (is_last)
		destroy(file);
}

static slot_t *make_slot(unsigned fd)
{
	if (fd >= PAGE_COUNT * PAGE_SLOTS)
		return NULL;
	if (!pages[fd / PAGE_SLOTS])
		pages[fd / PAGE_SLOTS] = calloc(PAGE_SLOTS, sizeof(slot_t));
	if (fd >= fd_end)
		fd_end = fd + 1;
	return slot_of(fd);
}

int files_make_private(int fd)
{
	int moved = next()->fcntl(fd, F_DUPFD_CLOEXEC, FIRST_PRIVATE_FD);

	if (moved >= 0) {
		next()->close(fd);
		fd = moved;
	}
	files_forget((unsigned)fd, (unsigned)fd);
	lock_table();

	slot_t *slot = make_slot((unsigned)fd);

	if (slot)
		*slot = &private_mark;
	unlock_table();
	return fd;
}

bool files_add(int fd, struct file *file)
{
	struct stat status;

	if (next()->fstat(fd, &status) < 0)
		return false;
	files_forget((unsigned)fd, (unsigned)fd);
	lock_table();

	slot_t *slot = make_slot((unsigned)fd);

	if (slot) {
		file->inode_device = status.st_dev;
		file->inode = status.st_ino;
		file->references++;
		*slot = file;
	}
	unlock_table();
	if (!slot)
		errno = EMFILE;
	return slot != NULL;
}

void files_forget(unsigned first_fd, unsigned last_fd)
{
	for (unsigned fd = first_fd; fd <= last_fd && fd < fd_end; fd++) {
		if (!files_peek((int)fd) || !files_are_own())
			continue;

		struct file *file = atomic_exchange(slot_of(fd), NULL);

		if (file)
			file_release(file);
	}
}

static bool is_behind(const struct file *file, int fd)
{
	int saved_errno = errno;
	struct stat status;
	bool is_same = next()->fstat(fd, &status) == 0 && status.st_ino == file->inode &&
		       status.st_dev == file->inode_device;

	errno = saved_errno;
	return is_same;
}

struct file *files_get(int fd)
{
	if (!files_peek(fd))
		return NULL;
	lock_table();

	struct file *file = files_peek(fd);

	if (file)
		file->references++;
	unlock_table();
	if (!file || is_behind(file, fd))
		return file;
	/* It was closed unseen, by fclose() or a raw system call, and the number is reused. */
	files_forget((unsigned)fd, (unsigned)fd);
	file_release(file);
	return NULL;
}
