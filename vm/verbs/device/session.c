/* From a connection's messages to the handlers of its file, and the end of a program. */
#include "vm/verbs/device/session.h"

#include <errno.h>
#include <sys/socket.h>

struct message {
	struct verbs_request request;
	_Alignas(uint64_t) char data[VERBS_DATA_MAX];
};

/* The program may hold a copy of a descriptor, which would keep it in the epoll set. */
static void stop_watching(struct session *session, int fd, const struct watch *watch)
{
	if (fd < 0)
		return;
	worker_unwatch(session->host->worker, fd, watch);
	close(fd);
}

static void end(struct session *session)
{
	if (session->file)
		session->file->kind->close(session->file);
	stop_watching(session, session->fd, &session->watch);
	stop_watching(session, session->death_fd, &session->death_watch);
	for (unsigned i = 0; i < G_N_ELEMENTS(session->signal_fds); i++)
		if (session->signal_fds[i] >= 0)
			close(session->signal_fds[i]);
	while (session->reply_fd_count)
		close(session->reply_fds[--session->reply_fd_count]);
	program_clear(&session->program);
	g_byte_array_unref(session->stores);
	LIST_REMOVE(session, link);
	g_free(session);
}

static bool has_post_waiting(const struct session *session)
{
	struct verbs_request next;

	return recv(session->fd, &next, sizeof(next), MSG_PEEK | MSG_DONTWAIT) == sizeof(next) &&
	       next.call == VERBS_POST;
}

/* Writes that have returned get a turn of the packet loop first; the watch then fires again. */
static void notice_death(struct watch *watch)
{
	struct session *session = owner_of(watch, struct session, death_watch);

	if (session->is_posted || has_post_waiting(session))
		session->is_posted = false;
	else
		end(session);
}

/* A child that escaped the shim's fork handler could hold the connection open for ever. */
static void watch_for_death(struct session *session)
{
	session->death_fd = (int)syscall(SYS_pidfd_open, session->program.pid, 0);
	if (session->death_fd >= 0)
		worker_watch(session->host->worker, session->death_fd, WATCH_LEVEL,
			     &session->death_watch, NULL);
}

static const struct device_node *find_node(const struct verbs_host *host,
					   const struct device_call *call)
{
	for (unsigned i = 0; i < host->nodes->len; i++) {
		const struct device_node *node = &g_array_index(host->nodes, struct device_node, i);

		if (call->data_size == strlen(node->name) + 1 &&
		    !memcmp(call->data, node->name, call->data_size))
			return node;
	}
	return NULL;
}

static int open_file(struct session *session)
{
	struct device_call *call = &session->call;
	const struct device_node *node = find_node(session->host, call);
	struct device_file *file = NULL;

	if (!node)
		return -ENOENT;
	if (session->host->gives_way)
		return device_call_refuse(call, ENODEV, "a guest has taken the host's place");
	if (!session->host->published)
		sysfs_refresh(session->host);
	program_adopt_memory(&session->program, g_steal_fd(&call->fd));

	int result = node->kind->open(node->context, call, &file);

	if (result < 0)
		return result;
	*file = (struct device_file){ node->kind, &session->program, session };
	session->file = file;
	watch_for_death(session);
	return session->reply_fd_count ? 0 : session_give_signal(session);
}

static int64_t call_file(struct session *session, device_handler *handle, int otherwise)
{
	return handle ? handle(session->file, &session->call) : -otherwise;
}

static int64_t dispatch(struct session *session, const struct verbs_request *request)
{
	if (request->version != VERBS_PROTOCOL_VERSION)
		return device_call_refuse(&session->call, EPROTO,
					  "its shim is of another version of ibemu");
	if (request->call == VERBS_REFRESH) {
		sysfs_refresh(session->host);
		return 0;
	}
	if (!session->file)
		return request->call == VERBS_OPEN ? open_file(session) : -EBADF;
	switch (request->call) {
	case VERBS_WRITE:
	case VERBS_POST:
		return call_file(session, session->file->kind->write, EINVAL);
	case VERBS_READ:
		return call_file(session, session->file->kind->read, EINVAL);
	case VERBS_IOCTL:
		return call_file(session, session->file->kind->ioctl, ENOTTY);
	default:
		return -EINVAL;
	}
}

/* Keeps the first descriptor that came with a message, or returns -1. */
static int take_descriptor(struct msghdr *header)
{
	const struct cmsghdr *control = CMSG_FIRSTHDR(header);
	int fds[VERBS_FDS_MAX] = { -1 };

	if (!control || control->cmsg_level != SOL_SOCKET || control->cmsg_type != SCM_RIGHTS)
		return -1;

	size_t size = MIN(control->cmsg_len - CMSG_LEN(0), sizeof(fds));

	memcpy(fds, CMSG_DATA(control), size);
	for (size_t i = 1; i < size / sizeof(int); i++)
		close(fds[i]);
	return fds[0];
}

static ssize_t receive(int socket_fd, struct message *message, int *passed_fd)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(VERBS_FDS_MAX * sizeof(int))];
	struct msghdr header = {
		.msg_iov = &(struct iovec){ message, sizeof(*message) },
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = sizeof(control),
	};
	ssize_t size = recvmsg(socket_fd, &header, MSG_CMSG_CLOEXEC);

	*passed_fd = size >= 0 ? take_descriptor(&header) : -1;
	return size;
}

static void serve(struct session *session, const struct message *message, size_t size, int fd)
{
	session->is_calling = true;
	session->is_posted = message->request.call == VERBS_POST;
	session->call = (struct device_call){
		.program = &session->program,
		.argument = message->request.argument,
		.address = message->request.address,
		.size = message->request.size,
		.data = message->data,
		.data_size = size - sizeof(message->request),
		.fd = fd,
	};

	int64_t result = dispatch(session, &message->request);

	if (session->call.fd >= 0)
		close(g_steal_fd(&session->call.fd));
	if (result != DEVICE_LATER)
		device_call_finish(&session->call, result);
}

/* Only once for each call, since another thread of the program may keep the file behind. */
static bool must_wait(struct session *session)
{
	struct device_file *file = session->file;

	session->has_waited = !session->has_waited && file && file->kind->is_behind &&
			      file->kind->is_behind(file);
	return session->has_waited;
}

/* True after a post, behind which more may wait. */
static bool answer_one(struct session *session)
{
	struct message message;
	int fd;
	ssize_t size = receive(session->fd, &message, &fd);

	if (size < 0 && errno == EAGAIN)
		return false;
	if (size >= (ssize_t)sizeof(message.request) && !session->is_calling) {
		serve(session, &message, (size_t)size, fd);
		return session->is_posted;
	}
	if (fd >= 0)
		close(fd);
	end(session);
	return false;
}

static void answer(struct watch *watch)
{
	struct session *session = owner_of(watch, struct session, watch);

	if (must_wait(session))
		return;
	for (unsigned count = 0; count < VERBS_POST_CREDIT; count++)
		if (!answer_one(session) || !has_post_waiting(session))
			return;
}

/* 0 for a program in a PID namespace that is hidden from ours. */
static pid_t peer_of(int fd)
{
	struct ucred peer = { 0 };

	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	return peer.pid;
}

void session_start(struct verbs_host *host, int fd)
{
	struct session *session = g_new(struct session, 1);
	g_autoptr(GError) error = NULL;

	*session = (struct session){
		.host = host,
		.fd = fd,
		.watch.ready = answer,
		.death_fd = -1,
		.death_watch.ready = notice_death,
		.signal_fds = { -1, -1 },
		.stores = g_byte_array_new(),
	};
	LIST_INSERT_HEAD(&host->sessions, session, link);
	program_init(&session->program, peer_of(fd));
	if (!worker_watch(host->worker, fd, WATCH_LEVEL, &session->watch, &error)) {
		verbs_host_log(host, "%s", error->message);
		end(session);
	}
}

void verbs_host_give_way(struct verbs_host *host, bool gives_way)
{
	host->gives_way = gives_way;
	for (struct session *next, *each = LIST_FIRST(&host->sessions); gives_way && each;
	     each = next) {
		next = LIST_NEXT(each, link);
		if (each->file)
			end(each);
	}
}
