/*
 * A RoCE peer's address has a GID and no LID. The command that names it waits while the LID is
 * found, as it would on RoCE for a MAC, and then runs again.
 */
#include <arpa/inet.h>

#include "dataplane/ethernet/port.h"
#include "dataplane/roce/locator.h"
#include "vm/verbs/device/uverbs/commands.h"

struct uverbs_search {
	struct roce_locator locator;
	struct uverbs_context *context;
	struct device_call *call;
	void *command; /* a copy of the call's data */
	uint16_t lid;
};

void uverbs_end_search(struct uverbs_context *context)
{
	g_autofree struct uverbs_search *search = g_steal_pointer(&context->search);

	if (!search)
		return;
	roce_locator_cancel(&search->locator);
	g_free(search->command);
}

static void run_again(struct roce_locator *locator, uint16_t lid)
{
	struct uverbs_search *search = owner_of(locator, struct uverbs_search, locator);
	struct device_call *call = search->call;

	search->lid = lid;
	call->data = search->command;

	int64_t result = uverbs_write(&search->context->file, call);

	uverbs_end_search(search->context);
	device_call_finish(call, result);
}

static bool start_search(const struct uverbs_call *call, const struct ibv_ah_attr *address)
{
	struct node *node = &call->context->device->adapter->node;
	struct uverbs_search *search = g_new(struct uverbs_search, 1);
	union ib_gid gid;

	*search = (struct uverbs_search){
		.locator.done = run_again,
		.context = call->context,
		.call = call->system_call,
		.command = g_memdup2(call->system_call->data, call->system_call->data_size),
	};
	call->context->search = search;
	memcpy(&gid, &address->grh.dgid, sizeof(gid));
	if (address->port_num < 1 || address->port_num > node->identity.port_count ||
	    !roce_locator_start(&search->locator, &node->ports[address->port_num], &gid))
		uverbs_end_search(call->context);
	return call->context->search != NULL;
}

static void log_stranger(const struct uverbs_call *call, const struct ibv_ah_attr *address)
{
	const struct uverbs_device *device = call->context->device;
	char text[INET6_ADDRSTRLEN];

	verbs_host_log(device->host,
		       "%s on %s: the address has no LID, and no host answers for its GID %s",
		       call->verb, device->name,
		       inet_ntop(AF_INET6, &address->grh.dgid, text, sizeof(text)));
}

/* False if the address is for no port on Ethernet. There, a program's LID means nothing. */
static bool locate_on_ethernet(const struct uverbs_call *call, struct ibv_ah_attr *address)
{
	const struct node *node = &call->context->device->adapter->node;
	struct in6_addr ip;

	if (address->port_num > node->identity.port_count ||
	    !port_is_ethernet(&node->ports[address->port_num]))
		return false;
	memcpy(&ip, &address->grh.dgid, sizeof(ip));
	address->dlid = 0;
	if (address->is_global && !ethernet_port_find(&node->ports[address->port_num], ip))
		log_stranger(call, address);
	return true;
}

/* Like an adapter, it accepts an address that leads nowhere. */
bool uverbs_locate(const struct uverbs_call *call, struct ibv_ah_attr *address)
{
	const struct uverbs_context *context = call->context;

	if (locate_on_ethernet(call, address) || address->dlid || !address->is_global)
		return true;
	if (!context->search)
		return !start_search(call, address);
	address->dlid = context->search->lid;
	if (!address->dlid)
		log_stranger(call, address);
	return true;
}
