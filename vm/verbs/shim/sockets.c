/* The hooks on sockets: they hide the machine's own RDMA, and apply vm/verbs/shim/loopback.h. */
#include <linux/netlink.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "vm/verbs/shim/hook.h"
#include "vm/verbs/shim/host.h"
#include "vm/verbs/shim/loopback.h"

HOOK(int, socket, int family, int type, int protocol)
{
	/* If the kernel has RDMA, libibverbs takes its devices from there and not from /sys. */
	if (family == AF_NETLINK && protocol == NETLINK_RDMA && host_get()->folder)
		return fail_with(EPROTONOSUPPORT);
	if ((family == AF_INET || family == AF_INET6) && host_without_namespaces())
		return (int)syscall(SYS_socket, family, type, protocol, ADDRESSES_SOCKET_PASS);
	return next()->socket(family, type, protocol);
}

/* librdmacm would ask the machine's address service for paths through the emulated fabric. */
static bool is_ibacm(const struct sockaddr *address, socklen_t size)
{
	static const char name[] = "/run/ibacm.sock";
	const struct sockaddr_un *local = (const void *)address;

	return address && size >= sizeof(local->sun_family) + sizeof(name) &&
	       address->sa_family == AF_UNIX && memcmp(local->sun_path, name, sizeof(name)) == 0;
}

HOOK(int, connect, int fd, const struct sockaddr *address, socklen_t size)
{
	struct loopback_address peer;
	int error = loopback_for_peer(fd, address, size, &peer);

	if (is_ibacm(address, size) && host_get()->folder)
		return fail_with(ENOENT);
	return error ? fail_with(-error) : next()->connect(fd, peer.address, peer.size);
}

HOOK(int, bind, int fd, const struct sockaddr *address, socklen_t size)
{
	struct loopback_address own;
	int error = loopback_for_bind(fd, address, size, &own);

	return error ? fail_with(-error) : next()->bind(fd, own.address, own.size);
}

HOOK(ssize_t, sendto, int fd, const void *buffer, size_t length, int flags,
     const struct sockaddr *address, socklen_t size)
{
	struct loopback_address peer;
	int error = loopback_for_peer(fd, address, size, &peer);

	return error ? fail_with(-error)
		     : next()->sendto(fd, buffer, length, flags, peer.address, peer.size);
}

HOOK(ssize_t, sendmsg, int fd, const struct msghdr *message, int flags)
{
	if (!message || !host_without_namespaces())
		return next()->sendmsg(fd, message, flags);

	struct loopback_address peer;
	struct msghdr copy = *message;
	int error = loopback_for_peer(fd, message->msg_name, message->msg_namelen, &peer);

	copy.msg_name = (void *)peer.address;
	copy.msg_namelen = peer.size;
	return error ? fail_with(-error) : next()->sendmsg(fd, &copy, flags);
}

HOOK(int, sendmmsg, int fd, struct mmsghdr *messages, unsigned count, int flags)
{
	if (!messages || !host_without_namespaces())
		return next()->sendmmsg(fd, messages, count, flags);
	for (unsigned i = 0; i < count; i++) {
		ssize_t sent = hook_sendmsg(fd, &messages[i].msg_hdr, flags);

		if (sent < 0)
			return i ? (int)i : -1;
		messages[i].msg_len = (unsigned)sent;
	}
	return (int)count;
}

/* The kernel gives an address's whole size, even if it had room for less. */
static socklen_t room_for(const struct sockaddr *address, const socklen_t *size)
{
	return address && size ? *size : 0;
}

static long restored(long result, struct sockaddr *address, socklen_t room, const socklen_t *size)
{
	if (result >= 0 && room)
		loopback_restore(address, MIN(room, *size));
	return result;
}

HOOK(int, accept, int fd, struct sockaddr *address, socklen_t *size)
{
	socklen_t room = room_for(address, size);

	return (int)restored(next()->accept(fd, address, size), address, room, size);
}

HOOK(int, accept4, int fd, struct sockaddr *address, socklen_t *size, int flags)
{
	socklen_t room = room_for(address, size);

	return (int)restored(next()->accept4(fd, address, size, flags), address, room, size);
}

HOOK(int, getsockname, int fd, struct sockaddr *address, socklen_t *size)
{
	socklen_t room = room_for(address, size);

	return (int)restored(next()->getsockname(fd, address, size), address, room, size);
}

HOOK(int, getpeername, int fd, struct sockaddr *address, socklen_t *size)
{
	socklen_t room = room_for(address, size);

	return (int)restored(next()->getpeername(fd, address, size), address, room, size);
}

HOOK(ssize_t, recvfrom, int fd, void *buffer, size_t length, int flags, struct sockaddr *address,
     socklen_t *size)
{
	socklen_t room = room_for(address, size);

	return restored(next()->recvfrom(fd, buffer, length, flags, address, size), address, room,
			size);
}

HOOK(ssize_t, __recvfrom_chk, int fd, void *buffer, size_t length, size_t buffer_size, int flags,
     struct sockaddr *address, socklen_t *size)
{
	if (length > buffer_size)
		fail_fortified();
	return hook_recvfrom(fd, buffer, length, flags, address, size);
}

HOOK(ssize_t, recvmsg, int fd, struct msghdr *message, int flags)
{
	if (!message)
		return next()->recvmsg(fd, message, flags);

	socklen_t room = room_for(message->msg_name, &message->msg_namelen);

	return restored(next()->recvmsg(fd, message, flags), message->msg_name, room,
			&message->msg_namelen);
}
