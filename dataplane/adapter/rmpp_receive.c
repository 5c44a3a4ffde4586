/* The receiving side of RMPP: segments are taken in order, and acknowledged a window at a time. */
#include "dataplane/adapter/mad_service.h"
#include "dataplane/node/slowdown.h"

/* Longer than two of the sender's timeouts. A whole message is remembered for as long. */
#define SILENCE_PS (5 * PS_PER_S)

enum {
	WINDOW_SEGMENTS = 64,
	ASSEMBLIES_MAX = 256,
};

struct rmpp_assembly {
	struct mad_service *service;
	struct mad_message first;
	GByteArray *body; /* NULL once it is whole */
	uint32_t received, window_last;
	struct timer silence;
	GList link;
};

void rmpp_send_control(struct mad_service *service, const struct mad_message *about,
		       struct umad_rmpp_hdr header, bool is_reply)
{
	struct mad_message control = { .peer = about->peer, .pkey_index = about->pkey_index };

	memcpy(&control.mad, &about->mad, rmpp_header_size(about->mad.header.mgmt_class));
	control.mad.sa.rmpp_hdr = header;
	if (is_reply)
		control.mad.header.method ^= UMAD_METHOD_RESP_MASK;
	mad_send(&service->own, &control);
}

static void refuse(struct mad_service *service, const struct mad_message *segment,
		   enum rmpp_status status)
{
	struct umad_rmpp_hdr header = rmpp_header(
		status == RMPP_STATUS_RESOURCES_EXHAUSTED ? RMPP_TYPE_STOP : RMPP_TYPE_ABORT, 0, 0);

	header.rmpp_status = (uint8_t)status;
	rmpp_send_control(service, segment, header, true);
}

static void acknowledge(const struct rmpp_assembly *assembly)
{
	rmpp_send_control(assembly->service, &assembly->first,
			  rmpp_header(RMPP_TYPE_ACK, assembly->received, assembly->window_last),
			  true);
}

static void forget(struct rmpp_assembly *assembly)
{
	node_timer_stop(assembly->service->port->node, &assembly->silence);
	g_queue_unlink(&assembly->service->assemblies, &assembly->link);
	g_clear_pointer(&assembly->body, g_byte_array_unref);
	g_free(assembly);
}

void rmpp_forget_all(struct mad_service *service)
{
	while (service->assemblies.head)
		forget(service->assemblies.head->data);
}

static void on_silence(struct timer *timer)
{
	struct rmpp_assembly *assembly = owner_of(timer, struct rmpp_assembly, silence);

	if (assembly->body)
		refuse(assembly->service, &assembly->first, RMPP_STATUS_TIME_TOO_LONG);
	forget(assembly);
}

static struct rmpp_assembly *find(const struct mad_service *service,
				  const struct mad_message *segment)
{
	for (const GList *link = service->assemblies.tail; link; link = link->prev) {
		struct rmpp_assembly *assembly = link->data;

		if (rmpp_same_transaction(&assembly->first, segment) &&
		    assembly->first.mad.header.method == segment->mad.header.method)
			return assembly;
	}
	return NULL;
}

/* The oldest whole message gives way. */
static bool make_room(struct mad_service *service)
{
	if (service->assemblies.length < ASSEMBLIES_MAX)
		return true;
	for (GList *link = service->assemblies.head; link; link = link->next)
		if (!((struct rmpp_assembly *)link->data)->body) {
			forget(link->data);
			return true;
		}
	return false;
}

static struct rmpp_assembly *start(struct mad_service *service, const struct mad_message *first)
{
	if (!make_room(service)) {
		refuse(service, first, RMPP_STATUS_RESOURCES_EXHAUSTED);
		return NULL;
	}

	struct rmpp_assembly *assembly = g_new(struct rmpp_assembly, 1);

	*assembly = (struct rmpp_assembly){
		.service = service,
		.first = *first,
		.body = g_byte_array_new(),
		.window_last = 1,
		.silence.fire = on_silence,
		.link.data = assembly,
	};
	g_queue_push_tail_link(&service->assemblies, &assembly->link);
	return assembly;
}

static void deliver(struct rmpp_assembly *assembly)
{
	g_autoptr(GBytes) body = g_byte_array_free_to_bytes(g_steal_pointer(&assembly->body));
	struct mad_message message = assembly->first;

	acknowledge(assembly);
	message.body = body;
	mad_deliver_whole(assembly->service, &message);
}

static bool is_last(const union mad *segment)
{
	return segment->sa.rmpp_hdr.rmpp_rtime_flags & RMPP_FLAG_LAST;
}

/* As in Linux, a last segment whose length makes no sense counts as full. */
static size_t bytes_in(const union mad *segment)
{
	size_t room = rmpp_segment_size(segment);
	size_t padding = UMAD_LEN_RMPP_DATA - (size_t)be32toh(segment->sa.rmpp_hdr.paylen_newwin);

	return is_last(segment) && padding <= room ? room - padding : room;
}

static void append(struct rmpp_assembly *assembly, const union mad *segment)
{
	struct node *node = assembly->service->port->node;

	if (assembly->body->len + bytes_in(segment) > MAD_BODY_MAX) {
		refuse(assembly->service, &assembly->first, RMPP_STATUS_RESOURCES_EXHAUSTED);
		forget(assembly);
		return;
	}
	g_byte_array_append(assembly->body, segment->bytes + MAD_SIZE - rmpp_segment_size(segment),
			    (unsigned)bytes_in(segment));
	assembly->received++;
	node_timer_start(node, &assembly->silence, node_slowed_ps(node, SILENCE_PS));
	if (is_last(segment)) {
		deliver(assembly);
	} else if (assembly->received == assembly->window_last) {
		assembly->window_last += WINDOW_SEGMENTS;
		acknowledge(assembly);
	}
}

/* A segment that comes again means that an acknowledgement was lost. One after a gap is dropped. */
static void take_data(struct mad_service *service, const struct mad_message *segment,
		      bool is_awaited)
{
	struct rmpp_assembly *assembly = find(service, segment);
	uint32_t number = be32toh(segment->mad.sa.rmpp_hdr.seg_num);

	if (!assembly && !is_awaited)
		refuse(service, segment, RMPP_STATUS_RESOURCES_EXHAUSTED);
	else if (!assembly && number == 1)
		assembly = start(service, segment);
	if (assembly && number <= assembly->received)
		acknowledge(assembly);
	else if (assembly && assembly->body && number == assembly->received + 1)
		append(assembly, &segment->mad);
}

static enum rmpp_status judge(const struct umad_rmpp_hdr *header)
{
	bool is_first = header->rmpp_rtime_flags & RMPP_FLAG_FIRST;

	if (header->rmpp_version != UMAD_RMPP_VERSION)
		return RMPP_STATUS_BAD_VERSION;
	if (header->rmpp_type < RMPP_TYPE_DATA || header->rmpp_type > RMPP_TYPE_ABORT)
		return RMPP_STATUS_BAD_TYPE;
	if (header->rmpp_type != RMPP_TYPE_DATA)
		return RMPP_STATUS_NORMAL;
	if (header->rmpp_status)
		return RMPP_STATUS_ILLEGAL_STATUS;
	return is_first == (be32toh(header->seg_num) == 1) ? RMPP_STATUS_NORMAL
							   : RMPP_STATUS_BAD_SEGMENT;
}

void rmpp_receive(struct mad_service *service, const struct mad_message *message, bool is_awaited)
{
	const struct umad_rmpp_hdr *header = &message->mad.sa.rmpp_hdr;
	enum rmpp_status fault = judge(header);

	if (!fault && header->rmpp_type == RMPP_TYPE_DATA) {
		take_data(service, message, is_awaited);
		return;
	}

	struct rmpp_assembly *assembly = find(service, message);

	if (assembly && (fault || header->rmpp_type != RMPP_TYPE_ACK))
		forget(assembly);
	if (!fault)
		rmpp_take_control(service, message);
	else if (header->rmpp_type != RMPP_TYPE_ABORT)
		refuse(service, message, fault);
}
