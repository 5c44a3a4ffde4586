#include "vm/verbs/ucma/device.h"

#include <sys/sysmacros.h>

#include "vm/verbs/device/file.h"
#include "vm/verbs/ucma/abi.h"

/* Linux makes it a miscellaneous device, with any minor number that is free. */
#define DEVICE_NUMBER makedev(10, 58)

struct channel_file {
	struct device_file device;
	struct ucma_file ucma;
	bool is_closing;
};

struct write_call {
	struct ucma_call ucma;
	struct program *program;
};

static struct channel_file *channel_of(struct device_file *file)
{
	return owner_of(file, struct channel_file, device);
}

static void set_readable(struct ucma_file *file, bool has_events)
{
	struct channel_file *channel = owner_of(file, struct channel_file, ucma);

	if (!channel->is_closing)
		device_file_set_readable(&channel->device, has_events);
}

static int open_channel(void *context, struct device_call *call, struct device_file **file)
{
	struct channel_file *channel = g_new0(struct channel_file, 1);

	ucma_open(&channel->ucma, context, set_readable);
	*file = &channel->device;
	return 0;
}

static void close_channel(struct device_file *file)
{
	struct channel_file *channel = channel_of(file);

	channel->is_closing = true;
	ucma_close(&channel->ucma);
	g_free(channel);
}

static bool read_program(struct ucma_call *call, uint64_t address, void *bytes, size_t size)
{
	return program_read(owner_of(call, struct write_call, ucma)->program, address, bytes, size);
}

static int64_t write_command(struct device_file *file, struct device_call *call)
{
	struct device_file *named = device_call_named_file(call, file->kind);
	struct write_call command = {
		.ucma = { .data = call->data,
			  .size = call->data_size,
			  .named_file = named ? &channel_of(named)->ucma : NULL,
			  .read = read_program },
		.program = call->program,
	};
	int error = ucma_write(&channel_of(file)->ucma, &command.ucma);

	if (error)
		return error;
	if (command.ucma.response_size)
		device_call_store(call, command.ucma.response_address, command.ucma.response,
				  command.ucma.response_size);
	return (int64_t)call->size;
}

static void publish(void *context, struct verbs_host *host)
{
	device_publish(host, "sys/class/misc/rdma_cm/abi_version", "%d", RDMA_USER_CM_ABI_VERSION);
	device_publish(host, "sys/class/misc/rdma_cm/dev", "%u:%u", major(DEVICE_NUMBER),
		       minor(DEVICE_NUMBER));
}

static void publish_listeners(void *host, const char *ports)
{
	device_publish(host, UCMA_LISTENERS_FILE, "%s", ports);
}

struct ucma *ucma_device_add(struct verbs_host *host, const struct ucma_interface *interfaces,
			     unsigned count)
{
	static const struct device_kind kind = {
		.open = open_channel,
		.write = write_command,
		.close = close_channel,
		.publish = publish,
	};
	struct ucma *ucma = ucma_create(interfaces, count);

	ucma_watch_listeners(ucma, publish_listeners, host);
	device_add(host, "rdma_cm", DEVICE_NUMBER, &kind, ucma);
	return ucma;
}
