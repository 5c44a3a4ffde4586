/* What a kind of device does with a file or a call: replies, readiness and the log. */
#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "vm/verbs/device/session.h"

enum {
	/* Of one open file, so that a program that fails in a loop cannot fill the disk. */
	LOG_LINES_MAX = 100
};

static struct session *session_of(const struct device_call *call)
{
	return owner_of(call, struct session, call);
}

static void log_line(struct session *session, const char *text)
{
	const struct program *program = &session->program;

	if (session->lines_logged == LOG_LINES_MAX)
		return;
	verbs_host_log(session->host, "%s[%d]: %s%s", program->name, program->pid, text,
		       ++session->lines_logged == LOG_LINES_MAX ? " (no more will be logged)" : "");
}

void device_file_log(const struct device_file *file, const char *format, ...)
{
	va_list args;

	va_start(args, format);

	g_autofree char *text = g_strdup_vprintf(format, args);

	va_end(args);
	log_line(file->session, text);
}

int device_call_refuse(const struct device_call *call, int error_number, const char *format, ...)
{
	g_autoptr(GString) text = g_string_new(NULL);
	va_list args;

	va_start(args, format);
	g_string_vprintf(text, format, args);
	va_end(args);
	g_string_append_printf(text, " (%s)", strerrorname_np(error_number));
	log_line(session_of(call), text->str);
	return -error_number;
}

int session_give_signal(struct session *session)
{
	struct stat status;
	int copy = -1;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, session->signal_fds) < 0 ||
	    fstat(session->signal_fds[1], &status) < 0 ||
	    (copy = fcntl(session->signal_fds[1], F_DUPFD_CLOEXEC, 0)) < 0)
		return device_call_refuse(&session->call, errno, "cannot make a device file");
	session->signal_inode = status.st_ino;
	device_call_give(&session->call, copy, 0);
	return 0;
}

/* The socket holds one byte, after all that was delivered, while a read would get an answer. */
void device_file_set_readable(struct device_file *file, bool is_readable)
{
	struct session *session = file->session;
	char byte = 0;

	if (session->is_readable == is_readable)
		return;
	session->is_readable = is_readable;
	if (is_readable)
		send(session->signal_fds[0], &byte, 1, MSG_DONTWAIT | MSG_NOSIGNAL);
	else
		recv(session->signal_fds[1], &byte, 1, MSG_DONTWAIT);
}

/* Half of the buffer stays free, so that the byte that means "readable" always fits. */
static bool has_room(int fd)
{
	int used, capacity;

	return ioctl(fd, SIOCOUTQ, &used) == 0 &&
	       getsockopt(fd, SOL_SOCKET, SO_SNDBUF, &capacity, &(socklen_t){ sizeof(int) }) == 0 &&
	       used < capacity / 2;
}

bool device_file_deliver(struct device_file *file, const void *bytes, size_t size)
{
	int fd = file->session->signal_fds[0];

	return !file->session->is_readable && has_room(fd) &&
	       send(fd, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
}

struct device_file *device_call_named_file(const struct device_call *call,
					   const struct device_kind *kind)
{
	const struct session *other;
	struct stat status;

	if (call->fd < 0 || fstat(call->fd, &status) < 0 || !S_ISSOCK(status.st_mode))
		return NULL;
	LIST_FOREACH(other, &session_of(call)->host->sessions, link)
		if (other->file && other->file->kind == kind &&
		    other->signal_inode == status.st_ino)
			return other->file;
	return NULL;
}

void device_call_store(struct device_call *call, uint64_t address, const void *bytes, size_t size)
{
	static const uint8_t padding[sizeof(uint64_t)];
	const struct verbs_store store = { address, size };
	GByteArray *stores = session_of(call)->stores;

	g_byte_array_append(stores, (const uint8_t *)&store, sizeof(store));
	g_byte_array_append(stores, bytes, (unsigned)size);
	g_byte_array_append(stores, padding,
			    (unsigned)(verbs_store_size(size) - sizeof(store) - size));
	assert(sizeof(struct verbs_reply) + stores->len <= VERBS_MESSAGE_MAX);
}

void device_call_allow_posts(struct device_call *call)
{
	session_of(call)->reply.post_credit = VERBS_POST_CREDIT;
}

void device_call_give(struct device_call *call, int fd, uint64_t address)
{
	struct session *session = session_of(call);

	assert(session->reply_fd_count < VERBS_FDS_MAX);
	session->reply.fd_addresses[session->reply_fd_count] = address;
	session->reply_fds[session->reply_fd_count++] = fd;
}

static bool send_reply(struct session *session)
{
	size_t fds_size = session->reply_fd_count * sizeof(int);
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(session->reply_fds))] = { 0 };
	struct iovec pieces[] = {
		{ &session->reply, sizeof(session->reply) },
		{ session->stores->data, session->stores->len },
	};
	struct msghdr header = { .msg_iov = pieces, .msg_iovlen = G_N_ELEMENTS(pieces) };

	if (fds_size) {
		struct cmsghdr *rights = (struct cmsghdr *)control;

		header.msg_control = control;
		header.msg_controllen = CMSG_SPACE(fds_size);
		*rights = (struct cmsghdr){
			.cmsg_len = CMSG_LEN(fds_size),
			.cmsg_level = SOL_SOCKET,
			.cmsg_type = SCM_RIGHTS,
		};
		memcpy(CMSG_DATA(rights), session->reply_fds, fds_size);
	}
	return sendmsg(session->fd, &header, MSG_NOSIGNAL) >= 0;
}

void device_call_finish(struct device_call *call, int64_t result)
{
	struct session *session = session_of(call);

	assert(session->is_calling);
	session->reply.result = result;
	/* The session ends on its next event, and not under the feet of the caller. */
	if (!session->is_posted && !send_reply(session))
		shutdown(session->fd, SHUT_RDWR);
	while (session->reply_fd_count)
		close(session->reply_fds[--session->reply_fd_count]);
	g_byte_array_set_size(session->stores, 0);
	session->reply = (struct verbs_reply){ 0 };
	session->is_calling = false;
}
