/* The sending side of RMPP: segments leave as far as the receiver's window reaches. */
#include "dataplane/adapter/mad_service.h"

/* The longest wait for an acknowledgement, as in Linux. */
#define ACK_TIMEOUT_PS (2 * PS_PER_S)

void rmpp_begin(struct mad_service *service, struct mad_request *request)
{
	size_t size = g_bytes_get_size(request->message.body);
	size_t room = rmpp_segment_size(&request->message.mad);

	assert(rmpp_header_size(request->message.mad.header.mgmt_class));
	request->segments = (struct mad_segments){
		.count = (uint32_t)MAX((size + room - 1) / room, 1),
		.window_last = 1,
	};
	TAILQ_INSERT_TAIL(&service->transfers, request, transfer_link);
}

void rmpp_end(struct mad_service *service, struct mad_request *request)
{
	if (rmpp_is_sending(request))
		TAILQ_REMOVE(&service->transfers, request, transfer_link);
	request->segments = (struct mad_segments){ 0 };
}

ps_t rmpp_ack_timeout_ps(const struct mad_request *request)
{
	return request->timeout_ps ? MIN(request->timeout_ps, ACK_TIMEOUT_PS) : ACK_TIMEOUT_PS;
}

/* PayloadLength counts the class's own header in every segment, and leaves out the padding. */
void rmpp_write_segment(const struct mad_request *request, union mad *mad)
{
	const struct mad_segments *segments = &request->segments;
	size_t size;
	const uint8_t *body = g_bytes_get_data(request->message.body, &size);
	size_t room = rmpp_segment_size(mad);
	size_t offset = segments->sent * room;
	uint32_t padding = (uint32_t)(segments->count * room - size);
	bool is_first = !segments->sent;
	bool is_last = segments->sent + 1 == segments->count;
	uint32_t counted = is_first ? segments->count : is_last;

	mad->sa.rmpp_hdr = rmpp_header(RMPP_TYPE_DATA, segments->sent + 1,
				       counted ? counted * UMAD_LEN_RMPP_DATA - padding : 0);
	mad->sa.rmpp_hdr.rmpp_rtime_flags |=
		(is_first ? RMPP_FLAG_FIRST : 0) | (is_last ? RMPP_FLAG_LAST : 0);
	memset(mad->bytes + MAD_SIZE - room, 0, room);
	if (size)
		memcpy(mad->bytes + MAD_SIZE - room, body + offset, MIN(room, size - offset));
}

struct mad_request *rmpp_find_transfer(const struct mad_service *service,
				       const struct mad_message *like, bool is_response)
{
	struct mad_request *request;

	TAILQ_FOREACH(request, &service->transfers, transfer_link)
		if (rmpp_same_transaction(&request->message, like) &&
		    mad_is_response(&request->message.mad) == is_response)
			return request;
	return NULL;
}

void rmpp_abort(struct mad_service *service, struct mad_request *request, enum rmpp_status status)
{
	struct umad_rmpp_hdr header = rmpp_header(RMPP_TYPE_ABORT, 0, 0);

	header.rmpp_status = (uint8_t)status;
	rmpp_send_control(service, &request->message, header, false);
	mad_request_finish(request, NULL);
}

/* A sender that awaits a response acknowledges the last acknowledgement, to change direction. */
static void complete(struct mad_service *service, struct mad_request *request)
{
	rmpp_end(service, request);
	if (!request->timeout_ps || mad_is_response(&request->message.mad)) {
		mad_request_finish(request, NULL);
		return;
	}
	rmpp_send_control(service, &request->message, rmpp_header(RMPP_TYPE_ACK, 0, 1), false);
	mad_request_proceed(request);
}

static enum rmpp_status judge_ack(const struct mad_segments *segments,
				  const struct umad_rmpp_hdr *ack)
{
	uint32_t segment = be32toh(ack->seg_num);

	if (ack->rmpp_status)
		return RMPP_STATUS_ILLEGAL_STATUS;
	if (be32toh(ack->paylen_newwin) < segment)
		return RMPP_STATUS_WINDOW_TOO_SMALL;
	if (segment > segments->count || segment > segments->window_last)
		return RMPP_STATUS_SEGMENT_TOO_BIG;
	return RMPP_STATUS_NORMAL;
}

static void take_ack(struct mad_service *service, struct mad_request *request,
		     const struct umad_rmpp_hdr *ack)
{
	struct mad_segments *segments = &request->segments;
	uint32_t segment = be32toh(ack->seg_num);
	uint32_t window_last = be32toh(ack->paylen_newwin);

	if (segment <= segments->acknowledged && window_last <= segments->window_last)
		return;
	segments->acknowledged = MAX(segments->acknowledged, segment);
	segments->sent = MAX(segments->sent, segment);
	segments->window_last = MAX(segments->window_last, window_last);
	request->retries_left = request->retries;
	if (segment == segments->count)
		complete(service, request);
	else
		mad_request_proceed(request);
}

void rmpp_take_control(struct mad_service *service, const struct mad_message *message)
{
	const struct umad_rmpp_hdr *header = &message->mad.sa.rmpp_hdr;
	struct mad_request *request =
		rmpp_find_transfer(service, message, !mad_is_response(&message->mad));

	if (!request)
		return;
	if (header->rmpp_type != RMPP_TYPE_ACK)
		mad_request_finish(request, NULL);
	else if (judge_ack(&request->segments, header))
		rmpp_abort(service, request, judge_ack(&request->segments, header));
	else
		take_ack(service, request, header);
}
