#include "vm/verbs/device/uverbs/device.h"

#include <sys/sysmacros.h>

#include "vm/verbs/device/uverbs/qp.h"

/* Linux's own numbers. */
enum {
	DEVICE_MAJOR = 231,
	FIRST_MINOR = 192,
};

static void report_to_all(const struct uverbs_port *port, enum ibv_event_type event)
{
	struct uverbs_context *context;

	TAILQ_FOREACH(context, &port->device->contexts, link)
		uverbs_report(context, port->port->number, event);
}

static void port_changed(struct port_watcher *watcher, unsigned events)
{
	static const struct {
		enum port_event cause;
		enum ibv_event_type event;
	} reports[] = {
		{ PORT_EVENT_LID, IBV_EVENT_LID_CHANGE },
		{ PORT_EVENT_MANAGER, IBV_EVENT_SM_CHANGE },
		{ PORT_EVENT_PKEYS, IBV_EVENT_PKEY_CHANGE },
		{ PORT_EVENT_REREGISTER, IBV_EVENT_CLIENT_REREGISTER },
	};
	struct uverbs_port *port = owner_of(watcher, struct uverbs_port, watcher);

	/* The files come first, since a program that hears of a change will read them. */
	if (device_files_exist(port->device->host))
		uverbs_publish_port(port);
	if (port->is_active != (port->port->state == PORT_ACTIVE)) {
		port->is_active = !port->is_active;
		report_to_all(port, port->is_active ? IBV_EVENT_PORT_ACTIVE : IBV_EVENT_PORT_ERR);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(reports); i++)
		if (events & reports[i].cause)
			report_to_all(port, reports[i].event);
}

static int open_file(void *context, struct device_call *call, struct device_file **file)
{
	struct uverbs_device *device = context;

	if (!device->transport)
		device->transport = transport_create(device->adapter);
	return uverbs_context_open(device, call, file);
}

static void publish(void *context, struct verbs_host *host)
{
	uverbs_publish_device(context);
}

struct uverbs_device *uverbs_device_create(struct verbs_host *host,
					   const struct verbs_adapter_setup *setup, unsigned index)
{
	static const struct device_kind kind = {
		.open = open_file,
		.write = uverbs_write,
		.is_behind = uverbs_doorbell_catch_up,
		.close = uverbs_context_close,
		.publish = publish,
	};
	struct uverbs_device *device = g_new(struct uverbs_device, 1);
	g_autofree char *file_name = g_strdup_printf("uverbs%u", index);

	*device = (struct uverbs_device){
		.host = host,
		.adapter = setup->adapter,
		.name = g_strdup(setup->name),
		.index = index,
		.ports = g_new0(struct uverbs_port, setup->adapter->node.identity.port_count + 1),
	};
	TAILQ_INIT(&device->contexts);
	node_foreach_port(port, &setup->adapter->node) {
		device->ports[port->number] = (struct uverbs_port){
			.device = device,
			.port = port,
			.interface = g_strdup(setup->interfaces[port->number]),
			.watcher.changed = port_changed,
			.is_active = port->state == PORT_ACTIVE,
		};
		adapter_watch(port, &device->ports[port->number].watcher);
	}
	device_add(host, file_name, uverbs_device_number(device), &kind, device);
	return device;
}

dev_t uverbs_device_number(const struct uverbs_device *device)
{
	return makedev(DEVICE_MAJOR, FIRST_MINOR + device->index);
}

void uverbs_device_list_queue_pairs(const struct uverbs_device *device, verbs_qp_visitor *visit,
				    void *context)
{
	const struct uverbs_context *opened;

	TAILQ_FOREACH(opened, &device->contexts, link) {
		for (uint32_t handle = 0; handle < uverbs_handle_end(opened, OBJECT_QP); handle++) {
			const struct uverbs_qp *qp = uverbs_object_at(opened, OBJECT_QP, handle);

			if (qp)
				visit(context, device->index, device->name, opened->file.program,
				      &qp->pair);
		}
	}
}
