/* What waits to be read from a umad file: messages that came in, and requests that timed out. */
#include "vm/verbs/umad/internal.h"

/* Holds it as read() will give it. */
static void enqueue(struct umad_file *file, struct ib_user_mad_hdr header, const void *mad,
		    size_t mad_size, GBytes *body)
{
	size_t body_size = body ? g_bytes_get_size(body) : 0;

	if (file->unread.length == UMAD_FILE_BACKLOG)
		return;
	header.length = (uint32_t)(file->header_size + mad_size + body_size);

	GByteArray *bytes = g_byte_array_sized_new(header.length);

	g_byte_array_append(bytes, (const uint8_t *)&header, (unsigned)file->header_size);
	g_byte_array_append(bytes, mad, (unsigned)mad_size);
	if (body_size)
		g_byte_array_append(bytes, g_bytes_get_data(body, NULL), (unsigned)body_size);
	if (!body && device_file_deliver(&file->device, bytes->data, bytes->len)) {
		g_byte_array_unref(bytes);
		return;
	}
	g_queue_push_tail(&file->unread, bytes);
	device_file_set_readable(&file->device, true);
}

void umad_queue_message(struct mad_client *client, const struct mad_message *message)
{
	const struct umad_agent *agent = owner_of(client, struct umad_agent, client);
	const struct ud_address *peer = &message->peer;
	struct ib_user_mad_hdr header = {
		.id = agent->id,
		.qpn = htobe32(peer->qpn),
		.lid = htobe16(peer->lid),
		.sl = peer->sl,
		.path_bits = peer->path_bits,
		.grh_present = peer->global,
		.hop_limit = peer->hop_limit,
		.traffic_class = peer->traffic_class,
		.flow_label = htobe32(peer->flow_label),
		.pkey_index = message->pkey_index,
	};

	memcpy(header.gid, &peer->gid, sizeof(header.gid));
	enqueue(agent->file, header, &message->mad,
		message->body ? rmpp_header_size(message->mad.header.mgmt_class) : MAD_SIZE,
		message->body);
}

void umad_queue_timeout(struct umad_file *file, const struct ib_user_mad_hdr *header,
			const struct umad_hdr *mad_header)
{
	struct ib_user_mad_hdr failed = *header;

	failed.status = ETIMEDOUT;
	enqueue(file, failed, mad_header, sizeof(*mad_header), NULL);
}

void umad_discard_unread(struct umad_file *file)
{
	g_queue_clear_full(&file->unread, (GDestroyNotify)g_byte_array_unref);
}

/* A buffer that is too small gets the first segment, whose header says how much room is needed. */
int64_t umad_file_read(struct device_file *device, struct device_call *call)
{
	struct umad_file *file = umad_file_of(device);
	const GByteArray *bytes = g_queue_peek_head(&file->unread);

	if (!bytes)
		return call->size < file->header_size ? -EINVAL : -EAGAIN;

	size_t size = bytes->len;
	size_t first = MIN(size, file->header_size + MAD_SIZE);

	if (call->size < first)
		return -EINVAL;
	device_call_store(call, call->address, bytes->data, first);
	if (call->size < size)
		return -ENOSPC;
	if (size > first &&
	    !program_write(call->program, call->address + first, bytes->data + first, size - first))
		return -EFAULT;
	g_byte_array_unref(g_queue_pop_head(&file->unread));
	device_file_set_readable(device, file->unread.length != 0);
	return (int64_t)size;
}
