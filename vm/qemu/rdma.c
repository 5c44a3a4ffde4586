#include "vm/qemu/rdma.h"

#include <net/if.h>
#include <netinet/in.h>
#include <netlink/attr.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>
#include <rdma/rdma_netlink.h>

enum {
	CM_STATE_LISTEN = 8, /* in the kernel's enum rdma_cm_state */
	GID_TRIES = 1000,
	GID_RETRY_US = 10000,
};

static struct nl_msg *request_new(unsigned command, int flags)
{
	return nlmsg_alloc_simple((int)RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command), flags);
}

/* Takes over `request`, has `reply` called for each answer, and returns libnl's result. */
static int ask(struct nl_msg *request, nl_recvmsg_msg_cb_t reply, void *context)
{
	struct nl_sock *socket = nl_socket_alloc();
	int result = nl_connect(socket, NETLINK_RDMA);

	if (reply)
		nl_socket_modify_cb(socket, NL_CB_VALID, NL_CB_CUSTOM, reply, context);
	if (result >= 0)
		result = nl_send_auto(socket, request);
	if (result >= 0)
		result = nl_recvmsgs_default(socket);
	nlmsg_free(request);
	nl_socket_free(socket);
	return result;
}

static bool add_device(const char *device, const char *interface, GError **error)
{
	struct nl_msg *request = request_new(RDMA_NLDEV_CMD_NEWLINK, 0);

	nla_put_string(request, RDMA_NLDEV_ATTR_DEV_NAME, device);
	nla_put_string(request, RDMA_NLDEV_ATTR_LINK_TYPE, "rxe");
	nla_put_string(request, RDMA_NLDEV_ATTR_NDEV_NAME, interface);

	int result = ask(request, NULL, NULL);

	return result >= 0 ||
	       error_failed(error,
			    "cannot make %s (%s); the kernel needs RDMA_RXE and CRYPTO_CRC32",
			    device, nl_geterror(result));
}

/* The kernel fills the table in the background. */
static bool await_gid(const char *device, GError **error)
{
	g_autofree char *path = g_strdup_printf("/sys/class/infiniband/%s/ports/1/gids/1", device);

	for (unsigned tries = 0; tries < GID_TRIES; tries++) {
		g_autofree char *gid = NULL;

		if (g_file_get_contents(path, &gid, NULL, NULL) && strstr(gid, ":ffff:"))
			return true;
		g_usleep(GID_RETRY_US);
	}
	return error_failed(error, "%s has no GID for its IPv4 address", device);
}

bool qemu_rdma_add_devices(GError **error)
{
	for (unsigned rail = 0;; rail++) {
		g_autofree char *native = g_strdup_printf("ib%u", rail);
		g_autofree char *ethernet = g_strdup_printf("eth%u", rail);
		const char *interface = if_nametoindex(native) ? native : ethernet;
		g_autofree char *device = g_strdup_printf("rxe%u", rail);

		if (!if_nametoindex(interface))
			return true;
		if (!add_device(device, interface, error) || !await_gid(device, error))
			return false;
	}
}

struct census {
	unsigned port, count;
};

static const struct nlattr *find_in(const struct nlattr *entry, int type)
{
	return nla_find(nla_data(entry), nla_len(entry), type);
}

static bool listens_on(const struct nlattr *entry, unsigned port)
{
	const struct nlattr *state = find_in(entry, RDMA_NLDEV_ATTR_RES_STATE);
	const struct nlattr *source = find_in(entry, RDMA_NLDEV_ATTR_RES_SRC_ADDR);
	/* IPv6 has its port in the same place. */
	struct sockaddr_in address = { 0 };

	nla_memcpy(&address, source, sizeof(address));
	return state && nla_get_u8(state) == CM_STATE_LISTEN && ntohs(address.sin_port) == port;
}

static int count_in_reply(struct nl_msg *reply, void *context)
{
	struct census *census = context;
	struct nlattr *table = nlmsg_find_attr(nlmsg_hdr(reply), 0, RDMA_NLDEV_ATTR_RES_CM_ID);
	struct nlattr *entry;
	int left;

	if (!table)
		return NL_OK;
	nla_for_each_nested(entry, table, left) census->count += listens_on(entry, census->port);
	return NL_OK;
}

static int count_on_device(struct nl_msg *reply, void *census)
{
	const struct nlattr *index =
		nlmsg_find_attr(nlmsg_hdr(reply), 0, RDMA_NLDEV_ATTR_DEV_INDEX);
	struct nl_msg *request = request_new(RDMA_NLDEV_CMD_RES_CM_ID_GET, NLM_F_DUMP);

	nla_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, index ? nla_get_u32(index) : 0);
	ask(request, count_in_reply, census);
	return NL_OK;
}

unsigned qemu_rdma_count_listeners(unsigned port)
{
	struct census census = { .port = port };

	ask(request_new(RDMA_NLDEV_CMD_GET, NLM_F_DUMP), count_on_device, &census);
	return census.count;
}
