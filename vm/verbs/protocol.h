/*
 * What the shim, inside a program, and the emulated kernel, in the host's process, agree on: a
 * folder of files, the calls on a device file, and the doorbell. It needs only libc.
 */
#pragma once

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/*
 * Each host has a folder, FABRIC_FOLDER/devices/HOST, which the server fills:
 *
 *   socket                     SOCK_SEQPACKET, listening from the time that the fabric is up
 *   sys/class/infiniband...    stands for /sys/class/infiniband...
 *   sys/class/misc/rdma_cm     stands for /sys/class/misc/rdma_cm
 *   dev/infiniband/NAME        a plain file holding "MAJOR:MINOR\n"; programs see a device there
 *
 * All but the socket may wait for the first VERBS_REFRESH or VERBS_OPEN.
 */
#define VERBS_FOLDER_VARIABLE "IBEMU_HOST_DIR"
#define VERBS_HOSTS_FOLDER "devices"
#define VERBS_SOCKET_NAME "socket"

#define VERBS_PROTOCOL_VERSION 2
#define VERBS_MESSAGE_MAX 8192 /* a request or a reply, with all that follows it */
#define VERBS_FDS_MAX 4
#define VERBS_POST_CREDIT 32

/*
 * A connection is one open device file: it starts with VERBS_OPEN, and its end is the file's last
 * close or the program's death. SO_PEERCRED names the program. Each request but VERBS_POST gets one
 * reply, at once or later, and the shim sends nothing more on that connection meanwhile.
 */
enum verbs_call {
	/*
	 * Data: the name under /dev/infiniband, with its NUL. `argument`: the flags of open().
	 * Descriptor: the program's /proc/self/mem, if it could open that. The reply's descriptors
	 * are those of enum verbs_open_fd.
	 */
	VERBS_OPEN = 1,
	/*
	 * Data: the bytes written. If the command names a descriptor (the completion channel of
	 * CREATE_CQ and EX_CREATE_CQ, the old channel of MIGRATE_ID), a copy of it comes along, to
	 * be recognised by its inode. An invalid one fails in the shim.
	 */
	VERBS_WRITE,
	/*
	 * No data; the reply stores into `address`. A umad file's own socket may hold messages of
	 * more than one byte. Each is what a read gives, and the shim takes it from there; it asks
	 * only when the single byte that stands for all later ones comes first.
	 */
	VERBS_READ,
	/* Only RDMA's requests (type 0x1b). `argument`: the request. Data: its _IOC_SIZE bytes. */
	VERBS_IOCTL,
	/*
	 * On a connection of its own. Data: a path such as "/sys/class/infiniband/ib0/ports/1/
	 * counters", with its NUL. The server brings the files at or under it up to date before it
	 * replies. Sent before a process first looks at the folder, whatever the path, and then
	 * whenever it opens a file or folder with "counters" in its path.
	 */
	VERBS_REFRESH,
	/* A VERBS_WRITE that gets no reply. See `post_credit`. */
	VERBS_POST,
};

/* Data follows, to the end of the message. */
struct verbs_request {
	uint32_t version;
	uint32_t call;
	uint64_t argument;
	/* The program's buffer. What does not fit in the message can be read from there. */
	uint64_t address, size;
};

#define VERBS_DATA_MAX (VERBS_MESSAGE_MAX - sizeof(struct verbs_request))

enum verbs_open_fd {
	/*
	 * What open() returns. The program maps it, polls it and sets O_NONBLOCK on it unseen: a
	 * sealed memfd for uverbs, and for the rest a socket that is readable while events wait.
	 */
	VERBS_OPEN_FILE,
	/* For uverbs only: a memfd that starts with a struct verbs_doorbell, and an eventfd. */
	VERBS_OPEN_DOORBELL,
	VERBS_OPEN_WAKE,
};

/*
 * Stores follow, to the end of the message; the shim makes them whatever the result.
 *
 * A result of -EAGAIN means "nothing yet". Unless the file is non-blocking, the shim waits until it
 * is readable and asks again, leaving it free for other threads: that is how GET_EVENT blocks.
 */
struct verbs_reply {
	int64_t result; /* of the system call, or a negative errno */
	/*
	 * Except for VERBS_OPEN, the reply's descriptors become the program's, close-on-exec. After
	 * the stores, the number of each is stored at its address here, as an int32_t.
	 */
	uint64_t fd_addresses[VERBS_FDS_MAX];
	/*
	 * For a write: so many more of its size, and with its first four bytes, are sure to
	 * succeed, and may go as VERBS_POST. The next reply replaces the credit.
	 */
	uint64_t post_credit;
};

/*
 * Bytes for the program's memory, such as a command's response; they follow, padded to a multiple
 * of 8. The shim copies them itself, so that valgrind knows that they are defined.
 */
struct verbs_store {
	uint64_t address, size;
};

static inline size_t verbs_store_size(size_t byte_count)
{
	return sizeof(struct verbs_store) + (byte_count + 7) / 8 * 8;
}

/*
 * As on real adapters, a queue pair that is reset or destroyed takes its unread
 * completions with it. The server cannot lock a CQ to remove them, so it gives them this
 * qp_num, and the shim skips them.
 */
#define VERBS_WITHDRAWN_QPN 0

#define VERBS_DOORBELL_WORDS 64
#define VERBS_DOORBELL_SLOTS (64 * VERBS_DOORBELL_WORDS)
#define VERBS_DOORBELL_CQS 16384

enum verbs_arming {
	VERBS_ARMED_FOR_SOLICITED = 1 << 0,
	VERBS_ARMED_FOR_ALL = 1 << 1,
};

/* Whether the device has written to the program's memory since the program last posted. */
enum verbs_answer {
	VERBS_ANSWER_LANDED,
	VERBS_ANSWER_EXPECTED,
	VERBS_ANSWER_AWAITED, /* by a thread whose nap it must end */
};

/*
 * One for each open uverbs file. The provider's POST_SEND with no work requests never reaches the
 * socket: the shim rings slot `qp_handle % VERBS_DOORBELL_SLOTS`. The program can write anything
 * here, and harms only itself by that.
 */
struct verbs_doorbell {
	/* Set by the server, from the start, whenever it is not going to look here by itself. */
	atomic_uint asleep;
	/* While the server keeps this non-zero, ibv_post_recv() rings its queue pair's slot too. */
	atomic_uint wants_receives;
	_Atomic uint64_t words; /* which of `slots` to look at */
	_Atomic uint64_t slots[VERBS_DOORBELL_WORDS];
	/* Slots with a queue pair that must refuse sends. Their POST_SEND goes to the socket. */
	_Alignas(64) _Atomic uint64_t unready[VERBS_DOORBELL_WORDS];
	/* By CQ handle: a set of enum verbs_arming, to which the shim adds for REQ_NOTIFY_CQ. */
	_Atomic uint8_t armings[VERBS_DOORBELL_CQS];
	/* A futex: 1 while a thread of the program naps between empty polls. */
	_Alignas(64) atomic_uint napping;
	atomic_uint answer; /* enum verbs_answer */
};

/* For the shim. Returns true to the one caller that must write to the eventfd. */
static inline bool verbs_doorbell_ring(struct verbs_doorbell *bell, uint32_t qp_handle)
{
	unsigned slot = qp_handle % VERBS_DOORBELL_SLOTS;

	atomic_fetch_or(&bell->slots[slot / 64], UINT64_C(1) << slot % 64);
	atomic_fetch_or(&bell->words, UINT64_C(1) << slot / 64);
	return atomic_load(&bell->asleep) && atomic_exchange(&bell->asleep, 0);
}

static inline bool verbs_doorbell_is_ready(const struct verbs_doorbell *bell, uint32_t qp_handle)
{
	unsigned slot = qp_handle % VERBS_DOORBELL_SLOTS;

	return !(atomic_load(&bell->unready[slot / 64]) >> slot % 64 & 1);
}

/* Either the server sees this after it adds a completion, or the program's next poll finds that. */
static inline void verbs_doorbell_arm(struct verbs_doorbell *bell, uint32_t cq_handle,
				      bool solicited_only)
{
	atomic_fetch_or(&bell->armings[cq_handle],
			solicited_only ? VERBS_ARMED_FOR_SOLICITED : VERBS_ARMED_FOR_ALL);
	atomic_thread_fence(memory_order_seq_cst);
}

/* For the server: calls `rung` for each slot that has been rung, and clears it. */
static inline void verbs_doorbell_answer(struct verbs_doorbell *bell,
					 void (*rung)(void *context, unsigned slot), void *context)
{
	for (uint64_t words = atomic_exchange(&bell->words, 0); words; words &= words - 1) {
		unsigned word = (unsigned)__builtin_ctzll(words);

		for (uint64_t slots = atomic_exchange(&bell->slots[word], 0); slots;
		     slots &= slots - 1)
			rung(context, 64 * word + (unsigned)__builtin_ctzll(slots));
	}
}

/* For the server. Rings from now on write to the eventfd; answer once more for earlier ones. */
static inline void verbs_doorbell_fall_asleep(struct verbs_doorbell *bell)
{
	atomic_store(&bell->asleep, 1);
}

/* For the server, after it adds a completion: cuts the program's nap short. */
static inline void verbs_doorbell_end_nap(struct verbs_doorbell *bell)
{
	atomic_thread_fence(memory_order_seq_cst);
	if (atomic_load(&bell->napping) && atomic_exchange(&bell->napping, 0))
		syscall(SYS_futex, &bell->napping, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}
