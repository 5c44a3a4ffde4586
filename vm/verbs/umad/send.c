/* A write to a umad file: one header and one message, of any length if it goes by RMPP. */
#include "vm/verbs/umad/internal.h"

/* Enough for a round trip through full buffers, at true link rates. */
#define ROUND_TRIP_PS PS_PER_MS

/* A request that awaits its response. */
struct umad_request {
	struct mad_request request;
	struct umad_agent *agent;
	/* As they were written, to be given back if it times out. */
	struct ib_user_mad_hdr header;
	struct umad_hdr mad_header;
};

static void free_request(struct umad_request *own)
{
	own->agent->file->request_count--;
	g_bytes_unref(own->request.message.body);
	g_free(own);
}

static void finish_request(struct mad_request *request, const struct mad_message *response)
{
	struct umad_request *own = owner_of(request, struct umad_request, request);

	if (response)
		umad_queue_message(&own->agent->client, response);
	else
		umad_queue_timeout(own->agent->file, &own->header, &own->mad_header);
	free_request(own);
}

void umad_cancel_requests(struct umad_agent *agent)
{
	for (struct mad_request *next, *each = TAILQ_FIRST(&agent->client.requests); each;
	     each = next) {
		next = TAILQ_NEXT(each, client_link);
		mad_request_cancel(each);
		free_request(owner_of(each, struct umad_request, request));
	}
}

/* A program's timeout is mostly for software, so a slowdown lengthens it only as far as it must. */
static ps_t unstretched_timeout_ps(const struct port *port, uint32_t timeout_ms)
{
	return MAX((ps_t)((double)(timeout_ms * PS_PER_MS) / port->node->driver->slowdown),
		   ROUND_TRIP_PS);
}

static void start_request(struct umad_agent *agent, const struct ib_user_mad_hdr *header,
			  const struct mad_message *message)
{
	struct umad_request *own = g_new(struct umad_request, 1);

	*own = (struct umad_request){
		.request = { .message = *message,
			     .timeout_ps =
				     unstretched_timeout_ps(agent->file->port, header->timeout_ms),
			     .retries = header->retries,
			     .done = finish_request },
		.agent = agent,
		.header = *header,
		.mad_header = message->mad.header,
	};
	if (message->body)
		g_bytes_ref(message->body);
	agent->file->request_count++;
	mad_request_start(&agent->client, &own->request);
}

/* What the service has no room for is counted and lost, as any datagram may be. */
static void send_once(struct umad_agent *agent, struct mad_message *message)
{
	if (!mad_is_response(&message->mad))
		mad_client_own(&agent->client, &message->mad);
	mad_send(&agent->client, message);
}

static struct ud_address address_in(const struct ib_user_mad_hdr *header, const struct port *port)
{
	struct ud_address address = {
		.lid = be16toh(header->lid),
		.sl = header->sl % IB_SL_COUNT,
		.path_bits = lid_path_bits(header->path_bits, port->settings.lmc),
		.qpn = be32toh(header->qpn) & IB_24_BITS,
		.qkey = be32toh(header->qkey),
		.global = header->grh_present,
		.traffic_class = header->traffic_class,
		.hop_limit = header->hop_limit,
		.flow_label = be32toh(header->flow_label),
	};

	memcpy(&address.gid, header->gid, sizeof(address.gid));
	return address;
}

static int read_body(struct device_call *call, size_t offset, GBytes **body)
{
	if (call->size < offset || call->size - offset > MAD_BODY_MAX)
		return -EINVAL;

	size_t size = call->size - offset;
	g_autofree void *bytes = g_malloc(size);

	if (call->size <= call->data_size && size)
		memcpy(bytes, (const uint8_t *)call->data + offset, size);
	else if (size && !program_read(call->program, call->address + offset, bytes, size))
		return -EFAULT;
	*body = g_bytes_new_take(g_steal_pointer(&bytes), size);
	return 0;
}

/* A single MAD that is written short is padded with zeros. */
static int read_message(const struct umad_agent *agent, struct device_call *call,
			struct mad_message *message)
{
	size_t start = agent->file->header_size;

	memcpy(&message->mad, (const uint8_t *)call->data + start,
	       MIN(call->data_size - start, MAD_SIZE));
	if (agent->client.uses_rmpp && rmpp_is_active(&message->mad))
		return read_body(call, start + rmpp_header_size(message->mad.header.mgmt_class),
				 &message->body);
	if (call->size > start + MAD_SIZE)
		return device_call_refuse(call, EINVAL, "a MAD of over %d bytes needs RMPP",
					  MAD_SIZE);
	return 0;
}

int64_t umad_file_write(struct device_file *device, struct device_call *call)
{
	struct umad_file *file = umad_file_of(device);
	struct ib_user_mad_hdr header = { 0 };

	if (call->data_size < file->header_size + MAD_SIZE - UMAD_LEN_RMPP_DATA)
		return -EINVAL;
	memcpy(&header, call->data, file->header_size);

	struct umad_agent *agent = umad_find_agent(file, header.id);
	struct mad_message message = { .peer = address_in(&header, file->port),
				       .pkey_index = header.pkey_index };

	if (!agent)
		return -EINVAL;
	if (file->request_count == UMAD_FILE_BACKLOG)
		return -ENOMEM;

	int error = read_message(agent, call, &message);

	if (error)
		return error;
	if (header.timeout_ms && !mad_is_response(&message.mad))
		start_request(agent, &header, &message);
	else
		send_once(agent, &message);
	g_bytes_unref(message.body);
	/* The first word names the agent, and nothing else in a single MAD can be refused. */
	if (call->size == file->header_size + MAD_SIZE &&
	    file->request_count + VERBS_POST_CREDIT <= UMAD_FILE_BACKLOG)
		device_call_allow_posts(call);
	return (int64_t)call->size;
}
