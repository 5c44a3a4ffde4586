#include "vm/verbs/shim/exchange.h"

#include <pthread.h>
#include <sys/param.h>
#include <sys/un.h>

#include "vm/verbs/shim/hook.h"
#include "vm/verbs/shim/host.h"

union fd_space {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(VERBS_FDS_MAX * sizeof(int))];
};

union reply_space {
	struct verbs_reply reply;
	char bytes[VERBS_MESSAGE_MAX];
};

/* By way of the folder's descriptor, since its path may be too long for a socket's address. */
static int connect_in(int folder_fd)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = next()->socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return -errno;
	snprintf(address.sun_path, sizeof(address.sun_path),
		 "/proc/thread-self/fd/%d/" VERBS_SOCKET_NAME, folder_fd);
	if (TEMP_FAILURE_RETRY(next()->connect(fd, (struct sockaddr *)&address, sizeof(address))) ==
	    0)
		return fd;

	int error = errno == EACCES ? EACCES : ENODEV;

	next()->close(fd);
	return -error;
}

int exchange_connect(void)
{
	int folder_fd = next()->open(host_get()->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (folder_fd < 0)
		return -errno;

	int connection = connect_in(folder_fd);

	next()->close(folder_fd);
	return connection;
}

static long send_request(int connection, struct exchange *exchange)
{
	union fd_space space = { .header = { .cmsg_len = CMSG_LEN(sizeof(int)),
					     .cmsg_level = SOL_SOCKET,
					     .cmsg_type = SCM_RIGHTS } };
	struct iovec pieces[] = {
		{ &exchange->request, sizeof(exchange->request) },
		{ (void *)exchange->data, MIN(exchange->data_size, VERBS_DATA_MAX) },
	};
	struct msghdr message = { .msg_iov = pieces, .msg_iovlen = 2 };

	exchange->request.version = VERBS_PROTOCOL_VERSION;
	if (exchange->fd >= 0) {
		memcpy(CMSG_DATA(&space.header), &exchange->fd, sizeof(int));
		message.msg_control = &space;
		message.msg_controllen = CMSG_SPACE(sizeof(int));
	}
	if (TEMP_FAILURE_RETRY(next()->sendmsg(connection, &message, MSG_NOSIGNAL)) >= 0)
		return 0;
	if (errno == EFAULT)
		return -EFAULT;
	return errno == EBADF ? -EBADF : -EIO;
}

static void close_all(const int fds[VERBS_FDS_MAX])
{
	for (unsigned i = 0; i < VERBS_FDS_MAX && fds[i] >= 0; i++)
		next()->close(fds[i]);
}

/* Returns the reply's size, or a negative errno. */
static long receive_reply(int connection, union reply_space *reply, int fds[VERBS_FDS_MAX])
{
	union fd_space space;
	struct msghdr message = {
		.msg_iov = &(struct iovec){ reply, sizeof(*reply) },
		.msg_iovlen = 1,
		.msg_control = &space,
		.msg_controllen = sizeof(space),
	};
	long size = TEMP_FAILURE_RETRY(next()->recvmsg(connection, &message, MSG_CMSG_CLOEXEC));

	memset(fds, -1, VERBS_FDS_MAX * sizeof(int));
	if (size < (long)sizeof(reply->reply))
		return -EIO;
	if (CMSG_FIRSTHDR(&message))
		memcpy(fds, CMSG_DATA(&space.header), space.header.cmsg_len - CMSG_LEN(0));
	if (!(message.msg_flags & MSG_CTRUNC))
		return size;
	close_all(fds);
	return -EMFILE;
}

static void make_stores(const char *at, const char *end)
{
	while (end - at >= (long)sizeof(struct verbs_store)) {
		const struct verbs_store *store = (const void *)at;

		if (store->size > (size_t)(end - at) - sizeof(*store))
			return;
		memcpy((void *)(uintptr_t)store->address, store + 1, store->size);
		at += verbs_store_size(store->size);
	}
}

static void store_fd_numbers(const struct verbs_reply *reply, const int fds[VERBS_FDS_MAX])
{
	for (unsigned i = 0; i < VERBS_FDS_MAX && fds[i] >= 0; i++) {
		if (reply->fd_addresses[i])
			memcpy((void *)(uintptr_t)reply->fd_addresses[i], &fds[i], sizeof(int32_t));
		else
			next()->close(fds[i]);
	}
}

long exchange_run(int connection, struct exchange *exchange)
{
	union reply_space space;
	long size = send_request(connection, exchange);

	if (exchange->request.call == VERBS_POST)
		return size < 0 ? size : (long)exchange->data_size;
	space.reply.result = -EIO;
	if (size == 0)
		size = receive_reply(connection, &space, exchange->opened);
	if (size < 0)
		return size;
	exchange->post_credit = space.reply.post_credit;
	make_stores(space.bytes + sizeof(space.reply), space.bytes + size);
	if (exchange->request.call != VERBS_OPEN || space.reply.result < 0)
		store_fd_numbers(&space.reply, exchange->opened);
	return space.reply.result;
}

void exchange_refresh(const char *path)
{
	struct exchange exchange = {
		.request.call = VERBS_REFRESH, .data = path, .data_size = strlen(path) + 1, .fd = -1
	};
	int saved_errno = errno, cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);

	int connection = exchange_connect();

	if (connection >= 0) {
		exchange_run(connection, &exchange);
		next()->close(connection);
	}
	pthread_setcancelstate(cancel_state, NULL);
	errno = saved_errno;
}
