#include "vm/verbs/umad/device.h"

#include <sys/sysmacros.h>

#include "vm/verbs/umad/internal.h"

/* Linux's own numbers. Ports after the 64th get minors from another range. */
enum {
	DEVICE_MAJOR = 231,
	FIXED_MINORS = 64,
	FIRST_DYNAMIC_MINOR = 1024,
};

/* One name under /dev/infiniband. */
struct umad_node {
	struct port *port;
	char *name, *adapter_name;
	dev_t number;
};

struct issm_file {
	struct device_file device;
	struct mad_client client;
};

static int open_umad(void *context, struct device_call *call, struct device_file **opened)
{
	struct umad_file *file = g_new0(struct umad_file, 1);

	file->port = ((const struct umad_node *)context)->port;
	file->header_size = sizeof(struct ib_user_mad_hdr_old);
	*opened = &file->device;
	return 0;
}

static void close_umad(struct device_file *device)
{
	struct umad_file *file = umad_file_of(device);

	for (unsigned id = 0; id < UMAD_FILE_AGENTS; id++)
		if (file->agents[id])
			umad_agent_free(file->agents[id]);
	umad_discard_unread(file);
	g_free(file);
}

static void close_issm(struct device_file *device)
{
	struct issm_file *file = owner_of(device, struct issm_file, device);

	mad_client_close(&file->client);
	g_free(file);
}

/* The port has the IsSM capability for as long as this is open. */
static int open_issm(void *context, struct device_call *call, struct device_file **opened)
{
	const struct umad_node *node = context;
	struct issm_file *file = g_new0(struct issm_file, 1);

	mad_client_open(&file->client, node->port);
	if (!mad_client_claim_sm(&file->client)) {
		close_issm(&file->device);
		return device_call_refuse(call, EAGAIN, "%s:%u already has a subnet manager",
					  node->adapter_name, node->port->number);
	}
	*opened = &file->device;
	return 0;
}

static void publish(void *context, struct verbs_host *host)
{
	const struct umad_node *node = context;
	g_autofree char *ibdev = g_strdup_printf("sys/class/infiniband_mad/%s/ibdev", node->name);
	g_autofree char *port = g_strdup_printf("sys/class/infiniband_mad/%s/port", node->name);
	g_autofree char *dev = g_strdup_printf("sys/class/infiniband_mad/%s/dev", node->name);

	device_publish(host, "sys/class/infiniband_mad/abi_version", "%d", IB_USER_MAD_ABI_VERSION);
	device_publish(host, ibdev, "%s", node->adapter_name);
	device_publish(host, port, "%u", node->port->number);
	device_publish(host, dev, "%u:%u", major(node->number), minor(node->number));
}

static const struct device_kind umad_kind = {
	.open = open_umad,
	.write = umad_file_write,
	.read = umad_file_read,
	.ioctl = umad_file_ioctl,
	.close = close_umad,
	.publish = publish,
};

static const struct device_kind issm_kind = {
	.open = open_issm,
	.close = close_issm,
	.publish = publish,
};

static void add_node(struct verbs_host *host, const char *adapter_name, struct port *port,
		     unsigned index, bool is_issm)
{
	struct umad_node *node = g_new(struct umad_node, 1);
	unsigned minor_number = index < FIXED_MINORS ? index + is_issm * FIXED_MINORS
						     : FIRST_DYNAMIC_MINOR + 2 * index + is_issm;

	*node = (struct umad_node){
		.port = port,
		.name = g_strdup_printf("%s%u", is_issm ? "issm" : "umad", index),
		.adapter_name = g_strdup(adapter_name),
		.number = makedev(DEVICE_MAJOR, minor_number),
	};
	device_add(host, node->name, node->number, is_issm ? &issm_kind : &umad_kind, node);
}

void umad_devices_add(struct verbs_host *host, const struct verbs_adapter_setup *adapters,
		      unsigned adapter_count)
{
	unsigned index = 0;

	for (unsigned i = 0; i < adapter_count; i++) {
		node_foreach_port(port, &adapters[i].adapter->node) {
			add_node(host, adapters[i].name, port, index, false);
			add_node(host, adapters[i].name, port, index++, true);
		}
	}
}
