#include "vm/netns/handover.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "vm/netns/privilege.h"

/* One for a host and one for each of its interfaces. One without descriptors is an error. */
struct message {
	int number; /* an interface's index, or an error's code */
	char error[512];
};

union rights {
	struct cmsghdr header;
	char space[CMSG_SPACE(NETNS_HOST_FDS * sizeof(int))];
};

static bool send_fds(int socket, int number, const int *fds, size_t count)
{
	union rights rights = { .space = { 0 } };
	struct iovec data = { &number, sizeof(number) };
	struct msghdr envelope = {
		.msg_iov = &data,
		.msg_iovlen = 1,
		.msg_control = &rights,
		.msg_controllen = CMSG_SPACE(count * sizeof(int)),
	};

	rights.header.cmsg_level = SOL_SOCKET;
	rights.header.cmsg_type = SCM_RIGHTS;
	rights.header.cmsg_len = CMSG_LEN(count * sizeof(int));
	memcpy(CMSG_DATA(&rights.header), fds, count * sizeof(int));
	return TEMP_FAILURE_RETRY(sendmsg(socket, &envelope, MSG_NOSIGNAL)) >= 0;
}

bool handover_send_host(int socket, const struct netns_host *host)
{
	int fds[NETNS_HOST_FDS] = { [NETNS_KIND_COUNT] = host->root_fd };

	memcpy(fds, host->namespace_fds, sizeof(host->namespace_fds));

	bool sent = send_fds(socket, 0, fds, NETNS_HOST_FDS);

	for (unsigned i = 0; sent && i < host->interface_count; i++) {
		const struct netns_interface *interface = &host->interfaces[i];

		sent = send_fds(socket, interface->index,
				(int[]){ interface->tap_fd, interface->route_fd },
				NETNS_INTERFACE_FDS);
	}
	return sent;
}

void handover_send_error(int socket, const GError *error)
{
	struct message message = { .number = error->code };

	g_strlcpy(message.error, error->message, sizeof(message.error));
	send(socket, &message, sizeof(message), MSG_NOSIGNAL);
}

/* Those of `fds` that did not arrive are left as they were. */
static bool receive_fds(int socket, int *number, int *fds, size_t count, GError **error)
{
	struct message message = { 0 };
	union rights rights;
	struct iovec data = { &message, sizeof(message) };
	struct msghdr envelope = {
		.msg_iov = &data,
		.msg_iovlen = 1,
		.msg_control = &rights,
		.msg_controllen = CMSG_LEN(count * sizeof(int)),
	};

	if (TEMP_FAILURE_RETRY(recvmsg(socket, &envelope, MSG_CMSG_CLOEXEC)) <= 0)
		return error_failed(error, "the process that makes the hosts ended unexpectedly");
	if (CMSG_FIRSTHDR(&envelope))
		memcpy(fds, CMSG_DATA(&rights.header), rights.header.cmsg_len - CMSG_LEN(0));
	if (envelope.msg_flags & MSG_CTRUNC) {
		errno = EMFILE;
		return netns_error(error, "cannot receive a host's descriptors");
	}
	if (!CMSG_FIRSTHDR(&envelope)) {
		g_set_error_literal(error, IBEMU_ERROR, message.number, message.error);
		return false;
	}
	*number = message.number;
	return true;
}

static bool receive_interface(int socket, struct netns_interface *interface, GError **error)
{
	int fds[NETNS_INTERFACE_FDS] = { -1, -1 };
	bool received = receive_fds(socket, &interface->index, fds, NETNS_INTERFACE_FDS, error);

	interface->tap_fd = fds[0];
	interface->route_fd = fds[1];
	return received;
}

bool handover_receive_host(int socket, struct netns_host *host, GError **error)
{
	int fds[NETNS_HOST_FDS] = { -1, -1, -1, -1 };
	int unused;
	bool received = receive_fds(socket, &unused, fds, NETNS_HOST_FDS, error);

	memcpy(host->namespace_fds, fds, sizeof(host->namespace_fds));
	host->root_fd = fds[NETNS_KIND_COUNT];
	for (unsigned i = 0; received && i < host->interface_count; i++)
		received = receive_interface(socket, &host->interfaces[i], error);
	return received;
}

static void append_name(GByteArray *message, const char *name)
{
	g_byte_array_append(message, (const uint8_t *)name, (unsigned)strlen(name) + 1);
}

/* The order, its interfaces, and then the names that they point to. */
void handover_send_order(int socket, unsigned number, const struct netns_host_spec *spec)
{
	const struct handover_order order = { number,
					      spec ? *spec : (struct netns_host_spec){ 0 } };
	g_autoptr(GByteArray) message = g_byte_array_new();

	g_byte_array_append(message, (const uint8_t *)&order, sizeof(order));
	if (spec) {
		g_byte_array_append(message, (const uint8_t *)spec->interfaces,
				    spec->interface_count * sizeof(*spec->interfaces));
		append_name(message, spec->name);
		for (unsigned i = 0; i < spec->interface_count; i++)
			append_name(message, spec->interfaces[i].name);
	}
	send(socket, message->data, message->len, MSG_NOSIGNAL);
}

struct handover_order *handover_receive_order(int socket)
{
	ssize_t size = recv(socket, NULL, 0, MSG_PEEK | MSG_TRUNC);
	g_autofree struct handover_order *order = size > 0 ? g_malloc(size) : NULL;

	if (!order || recv(socket, order, size, 0) != size)
		return NULL;
	if (!order->spec.name)
		return g_steal_pointer(&order);

	struct netns_interface_spec *interfaces = (struct netns_interface_spec *)(order + 1);
	const char *name = (const char *)(interfaces + order->spec.interface_count);

	order->spec.name = name;
	order->spec.interfaces = interfaces;
	for (unsigned i = 0; i < order->spec.interface_count; i++)
		interfaces[i].name = name += strlen(name) + 1;
	return g_steal_pointer(&order);
}
