#include "vm/verbs/shim/device.h"

#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_user_cm.h>
#include <stddef.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "vm/verbs/shim/exchange.h"
#include "vm/verbs/shim/hook.h"
#include "vm/verbs/shim/idle.h"
#include "vm/verbs/shim/spin.h"
#include "vm/verbs/shim/umad.h"

/* Yama lets a process reach only its descendants' memory, unless the other names it. */
static void admit_server(int connection)
{
	struct ucred server;
	socklen_t size = sizeof(server);

	if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &server, &size) == 0)
		prctl(PR_SET_PTRACER, (unsigned long)server.pid, 0, 0, 0);
}

static bool take_doorbell(struct file *file, const int *opened)
{
	if (opened[VERBS_OPEN_DOORBELL] < 0)
		return true;

	void *mapping = mmap(NULL, sizeof(*file->doorbell), PROT_READ | PROT_WRITE, MAP_SHARED,
			     opened[VERBS_OPEN_DOORBELL], 0);

	next()->close(opened[VERBS_OPEN_DOORBELL]);
	file->wake_fd = files_make_private(opened[VERBS_OPEN_WAKE]);
	file->doorbell = mapping == MAP_FAILED ? NULL : mapping;
	return file->doorbell != NULL;
}

static int install(struct file *file, const int *opened, int flags)
{
	int fd = opened[VERBS_OPEN_FILE];

	if (take_doorbell(file, opened) && next()->fcntl(fd, F_SETFL, flags & O_NONBLOCK) == 0 &&
	    next()->fcntl(fd, F_SETFD, flags & O_CLOEXEC ? FD_CLOEXEC : 0) == 0 &&
	    files_add(fd, file))
		return fd;

	int error = errno;

	next()->close(fd);
	return -error;
}

static int ask_to_open(struct file *file, const char *name, int flags)
{
	struct exchange exchange = {
		.request = { .call = VERBS_OPEN, .argument = (unsigned)flags },
		.data = name,
		.data_size = strlen(name) + 1,
		.fd = next()->open("/proc/self/mem", O_RDWR | O_CLOEXEC),
	};

	admit_server(file->connection);

	long result = exchange_run(file->connection, &exchange);

	if (exchange.fd >= 0)
		next()->close(exchange.fd);
	return result < 0 ? (int)result : install(file, exchange.opened, flags);
}

static int connect_and_open(const char *name, dev_t number, int flags)
{
	int connection = exchange_connect();

	if (connection < 0)
		return connection;

	struct file *file = file_new(connection);

	if (!file) {
		next()->close(connection);
		return -ENOMEM;
	}
	file->connection = files_make_private(connection);
	file->device_number = number;
	file->is_rdma_cm = strcmp(name, "rdma_cm") == 0;
	file->is_umad = strncmp(name, "umad", strlen("umad")) == 0;

	int fd = ask_to_open(file, name, flags);

	file_release(file);
	return fd;
}

int device_open(const char *name, dev_t number, int flags)
{
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);

	int fd = connect_and_open(name, number, flags);

	pthread_setcancelstate(cancel_state, NULL);
	return fd;
}

static long ask(struct file *file, int fd, struct exchange *exchange)
{
	int cancel_state;

	/* The kernel too refuses commands from any process but the one that opened the file. */
	if (file->connection < 0 || !files_are_own())
		return -EACCES;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_mutex_lock(&file->lock);

	long result = file->is_umad ? umad_exchange(file, fd, exchange)
				    : exchange_run(file->connection, exchange);

	pthread_mutex_unlock(&file->lock);
	pthread_setcancelstate(cancel_state, NULL);
	return result;
}

static bool is_non_blocking(int fd)
{
	long flags = syscall(SYS_fcntl, fd, F_GETFL);

	return flags >= 0 && flags & O_NONBLOCK;
}

/*
 * The kernel lets a wait for an event go on after its descriptor is closed. Programs rely on that:
 * they close the channel under their event thread as they exit.
 */
static long wait_on_closed_channel(void)
{
	return pause() < 0 ? -errno : 0;
}

/* Unlike poll(), a peek obeys O_NONBLOCK and SA_RESTART, as the call that it stands for would. */
static long ask_until_ready(struct file *file, int fd, struct exchange *exchange)
{
	bool waits_for_events = file->is_rdma_cm && !is_non_blocking(fd);
	long result;
	char byte;

	while ((result = ask(file, fd, exchange)) == -EAGAIN) {
		if (files_peek(fd) == file &&
		    (recv(fd, &byte, sizeof(byte), MSG_PEEK) >= 0 || errno == ECONNRESET))
			continue;
		if (files_peek(fd) != file)
			return waits_for_events ? wait_on_closed_channel() : -EBADF;
		return errno == ENOTSOCK ? -EAGAIN : -errno;
	}
	return result;
}

static void release(void *file)
{
	file_release(file);
}

/* As in the kernel, a call that waits keeps the file open even if another thread closes it. */
static long call(struct file *file, int fd, struct exchange *exchange)
{
	long result;

	pthread_cleanup_push(release, file);
	result = ask_until_ready(file, fd, exchange);
	pthread_cleanup_pop(true);
	return result;
}

/* Where a command holds the number of a descriptor; 0 if it has none. */
static size_t descriptor_offset(const struct file *file, uint32_t command)
{
	if (file->is_rdma_cm && command == RDMA_USER_CM_CMD_MIGRATE_ID)
		return sizeof(struct rdma_ucm_cmd_hdr) + offsetof(struct rdma_ucm_migrate_id, fd);
	if (file->doorbell && command == IB_USER_VERBS_CMD_CREATE_CQ)
		return sizeof(struct ib_uverbs_cmd_hdr) +
		       offsetof(struct ib_uverbs_create_cq, comp_channel);
	if (file->doorbell &&
	    command == (IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_CREATE_CQ))
		return sizeof(struct ib_uverbs_cmd_hdr) + sizeof(struct ib_uverbs_ex_cmd_hdr) +
		       offsetof(struct ib_uverbs_ex_create_cq, comp_channel);
	return 0;
}

static int descriptor_in(const struct file *file, const char *buffer, size_t size)
{
	uint32_t command;
	int32_t fd = -1;

	if (!buffer || size < sizeof(command))
		return -1;
	memcpy(&command, buffer, sizeof(command));

	size_t offset = descriptor_offset(file, command);

	if (offset && size >= offset + sizeof(fd))
		memcpy(&fd, buffer + offset, sizeof(fd));
	return fd;
}

long device_write(struct file *file, int fd, const void *buffer, size_t size)
{
	struct exchange exchange = {
		.request = { .call = VERBS_WRITE, .address = (uintptr_t)buffer, .size = size },
		.data = buffer,
		.data_size = size,
		.fd = descriptor_in(file, buffer, size),
	};

	return call(file, fd, &exchange);
}

long device_read(struct file *file, int fd, void *buffer, size_t size)
{
	struct exchange exchange = {
		.request = { .call = VERBS_READ, .address = (uintptr_t)buffer, .size = size },
		.fd = -1,
	};

	return call(file, fd, &exchange);
}

long device_ioctl(struct file *file, int fd, unsigned long request, void *argument)
{
	struct exchange exchange = {
		.request = { .call = VERBS_IOCTL,
			     .argument = request,
			     .address = (uintptr_t)argument,
			     .size = _IOC_SIZE(request) },
		.data = argument,
		.data_size = _IOC_SIZE(request),
		.fd = -1,
	};

	return call(file, fd, &exchange);
}

void device_ring(const struct file *file, uint32_t qp_handle)
{
	/* Not write(), which is a cancellation point: the provider may hold a spin lock. */
	if (verbs_doorbell_ring(file->doorbell, qp_handle))
		syscall(SYS_write, file->wake_fd, &(eventfd_t){ 1 }, sizeof(eventfd_t));
}

static bool try_ringing(const struct file *file, const char *request)
{
	struct ib_uverbs_post_send post;

	memcpy(&post, request, sizeof(post));
	if (post.wr_count || !verbs_doorbell_is_ready(file->doorbell, post.qp_handle))
		return false;
	spin_note_post(file->doorbell);
	device_ring(file, post.qp_handle);
	idle_end();
	return true;
}

static bool try_arming(const struct file *file, const char *request)
{
	struct ib_uverbs_req_notify_cq notify;

	memcpy(&notify, request, sizeof(notify));
	if (notify.cq_handle >= VERBS_DOORBELL_CQS)
		return false;
	verbs_doorbell_arm(file->doorbell, notify.cq_handle, notify.solicited_only);
	return true;
}

bool device_try_doorbell(const struct file *file, const void *buffer, size_t size)
{
	struct ib_uverbs_cmd_hdr header;

	if (!file->doorbell || !buffer || size < sizeof(header))
		return false;
	memcpy(&header, buffer, sizeof(header));

	const char *request = (const char *)buffer + sizeof(header);

	size -= sizeof(header);
	if (header.command == IB_USER_VERBS_CMD_POST_SEND)
		return size == sizeof(struct ib_uverbs_post_send) && try_ringing(file, request);
	return header.command == IB_USER_VERBS_CMD_REQ_NOTIFY_CQ &&
	       size == sizeof(struct ib_uverbs_req_notify_cq) && try_arming(file, request);
}
