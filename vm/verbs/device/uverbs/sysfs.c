/* An adapter's files under /sys/class, in the forms that Linux gives them. */
#include <inttypes.h>
#include <sys/sysmacros.h>

#include "dataplane/ethernet/port.h"
#include "dataplane/wire/perf.h"
#include "vm/verbs/device/uverbs/device.h"

enum {
	PROVIDER_ABI_VERSION = 2
};

struct folder {
	struct verbs_host *host;
	char path[128];
};

/* Groups of four hexadecimal digits, as in a GUID or a GID. */
struct groups {
	char text[sizeof("0000:0000:0000:0000")];
};

static struct groups groups_of(uint64_t value)
{
	struct groups groups;

	g_snprintf(groups.text, sizeof(groups.text), "%04x:%04x:%04x:%04x", (uint16_t)(value >> 48),
		   (uint16_t)(value >> 32), (uint16_t)(value >> 16), (uint16_t)value);
	return groups;
}

static G_GNUC_PRINTF(2, 3) struct folder
	within(const struct folder *parent, const char *format, ...)
{
	struct folder child = *parent;
	size_t used = g_strlcat(child.path, "/", sizeof(child.path));
	va_list args;

	va_start(args, format);
	g_vsnprintf(child.path + used, sizeof(child.path) - used, format, args);
	va_end(args);
	return child;
}

#define put(folder, name, ...) \
	device_publish((folder)->host, within(folder, "%s", name).path, __VA_ARGS__)

static struct folder class_folder(const struct uverbs_device *device)
{
	return (struct folder){ device->host, "sys/class" };
}

static struct folder port_folder(const struct uverbs_port *port)
{
	const struct folder class = class_folder(port->device);

	return within(&class, "infiniband/%s/ports/%u", port->device->name, port->port->number);
}

static void publish_rate(const struct folder *folder, struct link_rate rate)
{
	/* Linux names a rate by round figures, which count the line coding of older speeds. */
	static const struct {
		const char *name;
		double lane_gbps;
	} speeds[] = {
		[LINK_SDR] = { "SDR", 2.5 }, [LINK_DDR] = { "DDR", 5 },
		[LINK_QDR] = { "QDR", 10 },  [LINK_FDR10] = { "FDR10", 10 },
		[LINK_FDR] = { "FDR", 14 },  [LINK_EDR] = { "EDR", 25 },
		[LINK_HDR] = { "HDR", 50 },  [LINK_NDR] = { "NDR", 100 },
		[LINK_XDR] = { "XDR", 200 },
	};

	put(folder, "rate", "%g Gb/sec (%uX %s)", speeds[rate.speed].lane_gbps * rate.width,
	    rate.width, speeds[rate.speed].name);
}

/* The transport sends from a port's own GID only, so the rest of that table is empty. */
static void publish_tables(const struct folder *folder, const struct port *port, unsigned gid_count)
{
	for (unsigned i = 0; i < gid_count; i++)
		device_publish(folder->host, within(folder, "gids/%u", i).path, "%s:%s",
			       groups_of(i ? 0 : port->settings.gid_prefix).text,
			       groups_of(i ? 0 : port->guid).text);
	for (unsigned i = 0; i < PORT_PKEYS; i++)
		device_publish(folder->host, within(folder, "pkeys/%u", i).path, "0x%04x",
			       port->settings.pkeys[i]);
}

static void publish_roce_tables(const struct folder *folder, const struct uverbs_port *port)
{
	for (unsigned i = 0; i < ETHERNET_GIDS; i++) {
		const union ib_gid *gid = &port->port->ethernet->setup.gids[i];

		device_publish(folder->host, within(folder, "gids/%u", i).path, "%s:%s",
			       groups_of(be64toh(gid->prefix)).text,
			       groups_of(be64toh(gid->guid)).text);
		if (!port->interface)
			continue;
		device_publish(folder->host, within(folder, "gid_attrs/types/%u", i).path,
			       "RoCE v2");
		device_publish(folder->host, within(folder, "gid_attrs/ndevs/%u", i).path, "%s",
			       port->interface);
	}
	put(folder, "pkeys/0", "0x%04x", IB_PKEY_DEFAULT);
}

void uverbs_publish_port(const struct uverbs_port *port)
{
	static const char *const states[] = {
		[PORT_DOWN] = "DOWN",
		[PORT_INIT] = "INIT",
		[PORT_ARMED] = "ARMED",
		[PORT_ACTIVE] = "ACTIVE",
	};
	static const char *const physical_states[] = {
		[IB_PHYSICAL_SLEEP] = "Sleep",
		[IB_PHYSICAL_POLLING] = "Polling",
		[IB_PHYSICAL_DISABLED] = "Disabled",
		[IB_PHYSICAL_LINK_UP] = "LinkUp",
	};
	const struct folder folder = port_folder(port);
	struct ib_uverbs_query_port_resp now;

	uverbs_describe_port(port->port, &now);
	put(&folder, "lid", "0x%x", now.lid);
	put(&folder, "lid_mask_count", "%u", now.lmc);
	put(&folder, "sm_lid", "0x%x", now.sm_lid);
	put(&folder, "sm_sl", "%u", now.sm_sl);
	put(&folder, "cap_mask", "0x%08x", now.port_cap_flags);
	put(&folder, "link_layer", "%s", port_is_ethernet(port->port) ? "Ethernet" : "InfiniBand");
	publish_rate(&folder, port->port->link.rate);
	if (port_is_ethernet(port->port))
		publish_roce_tables(&folder, port);
	else
		publish_tables(&folder, port->port, now.gid_tbl_len);
	put(&folder, "phys_state", "%u: %s", now.phys_state, physical_states[now.phys_state]);
	put(&folder, "state", "%u: %s", now.state, states[now.state]);
}

static void put_count(const struct folder *folder, const char *name, uint64_t count)
{
	put(folder, name, "%" PRIu64, count);
}

static void publish_error_counters(const struct folder *folder, struct port *port)
{
	const union mad mad = uverbs_ask_agent(port, UMAD_CLASS_PERF_MGMT, PERF_ATTR_PORT_COUNTERS);
	const struct ib_port_counters *counts = (const struct ib_port_counters *)mad.perf.data;

	put_count(folder, "symbol_error", be16toh(counts->symbol_errors));
	put_count(folder, "link_error_recovery", counts->link_error_recoveries);
	put_count(folder, "link_downed", counts->link_downed);
	put_count(folder, "port_rcv_errors", be16toh(counts->rcv_errors));
	put_count(folder, "port_rcv_remote_physical_errors",
		  be16toh(counts->rcv_remote_physical_errors));
	put_count(folder, "port_rcv_switch_relay_errors", be16toh(counts->rcv_switch_relay_errors));
	put_count(folder, "port_xmit_discards", be16toh(counts->xmit_discards));
	put_count(folder, "port_xmit_constraint_errors", counts->xmit_constraint_errors);
	put_count(folder, "port_rcv_constraint_errors", counts->rcv_constraint_errors);
	put_count(folder, "local_link_integrity_errors",
		  bits_get(counts->integrity_overruns, (uint8_t)~PERF_BUFFER_OVERRUNS));
	put_count(folder, "excessive_buffer_overrun_errors",
		  bits_get(counts->integrity_overruns, PERF_BUFFER_OVERRUNS));
	put_count(folder, "VL15_dropped", be16toh(counts->vl15_dropped));
	put_count(folder, "port_xmit_wait", be32toh(counts->xmit_wait));
}

static void publish_traffic_counters(const struct folder *folder, struct port *port)
{
	const union mad mad =
		uverbs_ask_agent(port, UMAD_CLASS_PERF_MGMT, PERF_ATTR_PORT_COUNTERS_EXTENDED);
	const struct ib_port_counters_extended *counts =
		(const struct ib_port_counters_extended *)mad.perf.data;

	put_count(folder, "port_xmit_data", be64toh(counts->xmit_data));
	put_count(folder, "port_rcv_data", be64toh(counts->rcv_data));
	put_count(folder, "port_xmit_packets", be64toh(counts->xmit_packets));
	put_count(folder, "port_rcv_packets", be64toh(counts->rcv_packets));
	put_count(folder, "unicast_xmit_packets", be64toh(counts->unicast_xmit_packets));
	put_count(folder, "unicast_rcv_packets", be64toh(counts->unicast_rcv_packets));
	put_count(folder, "multicast_xmit_packets", be64toh(counts->multicast_xmit_packets));
	put_count(folder, "multicast_rcv_packets", be64toh(counts->multicast_rcv_packets));
}

static void publish_counters(const struct uverbs_port *port)
{
	const struct transport *transport = port->device->transport;
	const uint64_t *counts =
		transport ? transport_port_counters(transport, port->port->number) : NULL;
	const struct folder parent = port_folder(port);
	const struct folder link = within(&parent, "counters");
	const struct folder hardware = within(&parent, "hw_counters");

	publish_error_counters(&link, port->port);
	publish_traffic_counters(&link, port->port);
	for (enum transport_counter counter = 0; counter < TRANSPORT_COUNTERS; counter++)
		put_count(&hardware, transport_counter_name[counter], counts ? counts[counter] : 0);
}

static void publish_interface(const struct folder *adapter, const struct uverbs_port *port)
{
	const struct folder folder = within(adapter, "device/net/%s", port->interface);

	put(&folder, "dev_id", "0x%x", port->port->number - 1);
	put(&folder, "dev_port", "%u", port->port->number - 1);
}

static void publish_identity(const struct folder *folder, const struct node_identity *identity)
{
	put(folder, "node_type", "%u: CA", NODE_ADAPTER);
	put(folder, "node_guid", "%s", groups_of(identity->guid).text);
	put(folder, "sys_image_guid", "%s", groups_of(identity->system_guid).text);
	put(folder, "node_desc", "%s", identity->description);
	put(folder, "fw_ver", "0.0.0");
	put(folder, "hca_type", "ibemu");
	put(folder, "hw_rev", "0");
	/* This is what has libibverbs choose the rxe provider, whatever the device is called. */
	put(folder, "device/modalias", "rdma_device:Nrxe");
}

static void publish_device_file(const struct uverbs_device *device)
{
	const struct folder class = class_folder(device);
	const struct folder folder = within(&class, "infiniband_verbs/uverbs%u", device->index);
	dev_t number = uverbs_device_number(device);

	put(&class, "infiniband_verbs/abi_version", "%u", IB_USER_VERBS_ABI_VERSION);
	put(&folder, "abi_version", "%u", PROVIDER_ABI_VERSION);
	put(&folder, "dev", "%u:%u", major(number), minor(number));
	put(&folder, "ibdev", "%s", device->name);
}

void uverbs_publish_device(const struct uverbs_device *device)
{
	const struct node *node = &device->adapter->node;
	const struct folder class = class_folder(device);
	const struct folder folder = within(&class, "infiniband/%s", device->name);

	publish_identity(&folder, &node->identity);
	for (unsigned number = 1; number <= node->identity.port_count; number++) {
		uverbs_publish_port(&device->ports[number]);
		publish_counters(&device->ports[number]);
		if (device->ports[number].interface)
			publish_interface(&folder, &device->ports[number]);
	}
	publish_device_file(device);
}
