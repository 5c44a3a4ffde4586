/* The device files that the process has open, by descriptor. */
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include "vm/verbs/protocol.h"

struct file {
	/* Taken for one request and its reply, never while waiting for an event. */
	pthread_mutex_t lock;
	int connection; /* -1 in the child of a fork, which may only close the file */
	dev_t device_number;
	bool is_rdma_cm, is_umad;
	/* The writes that need no reply. */
	struct {
		uint64_t credit, size;
		uint32_t first_word;
	} posts;
	/* For uverbs; otherwise NULL and -1. */
	struct verbs_doorbell *doorbell;
	int wake_fd;

	/* The rest is the table's. */
	dev_t inode_device;
	ino_t inode;
	unsigned references;
};

/* NULL without memory. Its one reference is the caller's, and it owns the connection. */
struct file *file_new(int connection);
void file_release(struct file *file);

/* Gives `fd` a reference of its own. False, with errno set, if there is no room. */
bool files_add(int fd, struct file *file);

/* Takes no lock and no reference: the result lasts while the program keeps `fd` open. */
struct file *files_peek(int fd);

/* With a reference for the caller; NULL if `fd` is no device file. Keeps errno. */
struct file *files_get(int fd);

/* For descriptors that have been closed, or are about to be. Keeps errno. */
void files_forget(unsigned first_fd, unsigned last_fd);

/*
 * A file's connection and eventfd are the shim's own. A program knows nothing of them, so it must
 * not close them by chance, and have the shim write to whatever it opens next. Returns the
 * descriptor's new number.
 */
int files_make_private(int fd);
bool files_is_private(int fd);
/* The first in a range, or -1. */
int files_find_private(unsigned first_fd, unsigned last_fd);

/* False in a child that shares or has copied the table without fork(), such as vfork()'s. */
bool files_are_own(void);
