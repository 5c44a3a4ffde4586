/*
 * Device files. Each kind, such as uverbs or rdma_cm, is a table of what the kernel would do for a
 * system call; the host's server does the talking to the shim.
 */
#pragma once

#include "vm/verbs/device/host.h"
#include "vm/verbs/device/program.h"

/* Embed one, zeroed, in the state of an open file. The server fills it in once open() returns. */
struct device_file {
	const struct device_kind *kind;
	struct program *program;
	struct session *session;
};

/* One system call. */
struct device_call {
	struct program *program;
	uint64_t argument; /* the flags of open(), or the request of ioctl() */
	/* The program's buffer, and a copy of its start that lasts until the handler returns. */
	uint64_t address, size;
	const void *data; /* aligned to 8 */
	size_t data_size;
	int fd; /* a copy of the descriptor that the command names, or -1; the server closes it */
};

/* A handler's result when it will call device_call_finish() later. close() cancels that. */
#define DEVICE_LATER INT64_MIN

/* Returns the system call's result, or a negative errno; -EAGAIN waits for a readable file. */
typedef int64_t device_handler(struct device_file *file, struct device_call *call);

struct device_kind {
	/*
	 * Returns 0 and a new file, or a negative errno. Unless it gives descriptors of its own,
	 * the program gets a socket that follows device_file_set_readable().
	 */
	int (*open)(void *context, struct device_call *call, struct device_file **file);
	/* Each is optional. */
	device_handler *write, *read, *ioctl;
	/* Optional. True if the next call should wait one turn of the packet loop. */
	bool (*is_behind)(struct device_file *file);
	/* The last close, or the program's death. Frees the file. */
	void (*close)(struct device_file *file);
	/* Optional: calls device_publish() for its sysfs files, whenever a program asks. */
	void (*publish)(void *context, struct verbs_host *host);
};

/* Adds /dev/infiniband/NAME, before any program comes. `context` goes to open() and publish(). */
void device_add(struct verbs_host *host, const char *name, dev_t number,
		const struct device_kind *kind, void *context);

/* Whether a program has looked at the host's files. Until then, device_publish() does nothing. */
bool device_files_exist(const struct verbs_host *host);
/* Makes or replaces a one-line file, such as "sys/class/misc/rdma_cm/abi_version". */
void device_publish(struct verbs_host *host, const char *path, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* Logs "NAME[PID]: " and the text, unless the file has already had its share of the log. */
void device_file_log(const struct device_file *file, const char *format, ...) G_GNUC_PRINTF(2, 3);

void device_file_set_readable(struct device_file *file, bool is_readable);
/* Puts the result of a read in the file's own socket. False if it must wait for a read instead. */
bool device_file_deliver(struct device_file *file, const void *bytes, size_t size);

/* The open file that the call's descriptor is of, if that is of `kind`; otherwise NULL. */
struct device_file *device_call_named_file(const struct device_call *call,
					   const struct device_kind *kind);

/* Has the shim store bytes in the program; a call's stores must fit in VERBS_MESSAGE_MAX. */
void device_call_store(struct device_call *call, uint64_t address, const void *bytes, size_t size);
/* Promises that VERBS_POST_CREDIT more writes of this size and first word will succeed. */
void device_call_allow_posts(struct device_call *call);
/* Hands over a descriptor, and has its number in the program stored at `address`. */
void device_call_give(struct device_call *call, int fd, uint64_t address);

/* Logs "NAME[PID]: ", the text and the error, and returns `-error_number`. */
int device_call_refuse(const struct device_call *call, int error_number, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

void device_call_finish(struct device_call *call, int64_t result);
