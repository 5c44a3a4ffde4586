/* The one door for a program's commands: sizes are checked here, and responses stored. */
#include "vm/verbs/device/uverbs/commands.h"

#include <errno.h>

enum {
	/* Enough for any command's request, and for any response. */
	MESSAGE_WORDS = 64
};

struct command {
	const char *verb;
	uverbs_handler *handle; /* NULL if it is not supported */
	unsigned request_size, response_size, provider_response_size;
	/* Extended commands have grown, and an older library sends and takes only their start. */
	unsigned least_request_size, least_response_size;
};

#define CORE(name) sizeof(struct ib_uverbs_##name)
#define RXE(name) sizeof(struct rxe_##name)
#define UP_TO(name, member) offsetof(struct ib_uverbs_##name, member)

static const struct command plain_commands[] = {
	[IB_USER_VERBS_CMD_GET_CONTEXT] = { "ibv_open_device", uverbs_get_context,
					    CORE(get_context), CORE(get_context_resp) },
	[IB_USER_VERBS_CMD_QUERY_DEVICE] = { "ibv_query_device", uverbs_query_device,
					     CORE(query_device), CORE(query_device_resp) },
	[IB_USER_VERBS_CMD_QUERY_PORT] = { "ibv_query_port", uverbs_query_port, CORE(query_port),
					   CORE(query_port_resp) },
	[IB_USER_VERBS_CMD_ALLOC_PD] = { "ibv_alloc_pd", uverbs_alloc_pd, CORE(alloc_pd),
					 CORE(alloc_pd_resp) },
	[IB_USER_VERBS_CMD_DEALLOC_PD] = { "ibv_dealloc_pd", uverbs_dealloc_pd, CORE(dealloc_pd) },
	[IB_USER_VERBS_CMD_CREATE_AH] = { "ibv_create_ah", uverbs_create_ah, CORE(create_ah),
					  CORE(create_ah_resp), RXE(create_ah_resp) },
	[IB_USER_VERBS_CMD_DESTROY_AH] = { "ibv_destroy_ah", uverbs_destroy_ah, CORE(destroy_ah) },
	[IB_USER_VERBS_CMD_REG_MR] = { "ibv_reg_mr", uverbs_reg_mr, CORE(reg_mr),
				       CORE(reg_mr_resp) },
	[IB_USER_VERBS_CMD_REREG_MR] = { "ibv_rereg_mr", uverbs_rereg_mr, CORE(rereg_mr),
					 CORE(rereg_mr_resp) },
	[IB_USER_VERBS_CMD_DEREG_MR] = { "ibv_dereg_mr", uverbs_dereg_mr, CORE(dereg_mr) },
	[IB_USER_VERBS_CMD_ALLOC_MW] = { "ibv_alloc_mw", uverbs_alloc_mw, CORE(alloc_mw),
					 CORE(alloc_mw_resp) },
	[IB_USER_VERBS_CMD_DEALLOC_MW] = { "ibv_dealloc_mw", uverbs_dealloc_mw, CORE(dealloc_mw) },
	[IB_USER_VERBS_CMD_CREATE_COMP_CHANNEL] = { "ibv_create_comp_channel",
						    uverbs_create_comp_channel,
						    CORE(create_comp_channel),
						    CORE(create_comp_channel_resp) },
	[IB_USER_VERBS_CMD_CREATE_CQ] = { "ibv_create_cq", uverbs_create_cq, CORE(create_cq),
					  CORE(create_cq_resp), RXE(create_cq_resp) },
	[IB_USER_VERBS_CMD_RESIZE_CQ] = { "ibv_resize_cq", uverbs_resize_cq, CORE(resize_cq),
					  CORE(resize_cq_resp), RXE(resize_cq_resp) },
	[IB_USER_VERBS_CMD_DESTROY_CQ] = { "ibv_destroy_cq", uverbs_destroy_cq, CORE(destroy_cq),
					   CORE(destroy_cq_resp) },
	[IB_USER_VERBS_CMD_REQ_NOTIFY_CQ] = { "ibv_req_notify_cq", uverbs_req_notify_cq,
					      CORE(req_notify_cq) },
	[IB_USER_VERBS_CMD_CREATE_QP] = { "ibv_create_qp", uverbs_create_qp, CORE(create_qp),
					  CORE(create_qp_resp), RXE(create_qp_resp) },
	[IB_USER_VERBS_CMD_QUERY_QP] = { "ibv_query_qp", uverbs_query_qp, CORE(query_qp),
					 CORE(query_qp_resp) },
	[IB_USER_VERBS_CMD_MODIFY_QP] = { "ibv_modify_qp", uverbs_modify_qp, CORE(modify_qp) },
	[IB_USER_VERBS_CMD_DESTROY_QP] = { "ibv_destroy_qp", uverbs_destroy_qp, CORE(destroy_qp),
					   CORE(destroy_qp_resp) },
	[IB_USER_VERBS_CMD_POST_SEND] = { "ibv_post_send", uverbs_post_send, CORE(post_send),
					  CORE(post_send_resp) },
	[IB_USER_VERBS_CMD_ATTACH_MCAST] = { "ibv_attach_mcast", uverbs_attach_mcast,
					     CORE(attach_mcast) },
	[IB_USER_VERBS_CMD_DETACH_MCAST] = { "ibv_detach_mcast", uverbs_detach_mcast,
					     CORE(detach_mcast) },
	[IB_USER_VERBS_CMD_CREATE_SRQ] = { "ibv_create_srq", uverbs_create_srq, CORE(create_srq),
					   CORE(create_srq_resp), RXE(create_srq_resp) },
	[IB_USER_VERBS_CMD_MODIFY_SRQ] = { "ibv_modify_srq", uverbs_modify_srq,
					   CORE(modify_srq) + RXE(modify_srq_cmd) },
	[IB_USER_VERBS_CMD_QUERY_SRQ] = { "ibv_query_srq", uverbs_query_srq, CORE(query_srq),
					  CORE(query_srq_resp) },
	[IB_USER_VERBS_CMD_DESTROY_SRQ] = { "ibv_destroy_srq", uverbs_destroy_srq,
					    CORE(destroy_srq), CORE(destroy_srq_resp) },
	[IB_USER_VERBS_CMD_CREATE_XSRQ] = { "ibv_create_srq_ex for XRC or tag matching" },
};

static const struct command extended_commands[] = {
	[IB_USER_VERBS_EX_CMD_QUERY_DEVICE] = { "ibv_query_device_ex", uverbs_query_device_ex,
						CORE(ex_query_device), CORE(ex_query_device_resp),
						0, CORE(ex_query_device),
						UP_TO(ex_query_device_resp, odp_caps) },
	[IB_USER_VERBS_EX_CMD_CREATE_CQ] = { "ibv_create_cq_ex", uverbs_create_cq_ex,
					     CORE(ex_create_cq), CORE(ex_create_cq_resp),
					     RXE(create_cq_resp), UP_TO(ex_create_cq, flags),
					     CORE(ex_create_cq_resp) },
	[IB_USER_VERBS_EX_CMD_CREATE_QP] = { "ibv_create_qp_ex", uverbs_create_qp_ex,
					     CORE(ex_create_qp), CORE(ex_create_qp_resp),
					     RXE(create_qp_resp),
					     UP_TO(ex_create_qp, rwq_ind_tbl_handle),
					     CORE(ex_create_qp_resp) },
	[IB_USER_VERBS_EX_CMD_MODIFY_QP] = { "ibv_modify_qp", uverbs_modify_qp_ex,
					     CORE(ex_modify_qp), CORE(ex_modify_qp_resp), 0,
					     CORE(modify_qp), CORE(ex_modify_qp_resp) },
};

static_assert(CORE(ex_query_device_resp) <= MESSAGE_WORDS * sizeof(uint64_t),
	      "the longest message fits");

/* Where a command's parts are, and how much room the program has for the answer. */
struct envelope {
	const uint8_t *request;
	size_t request_size;
	uint64_t response_address;
	size_t response_room, provider_room;
};

int uverbs_refuse(const struct uverbs_call *call, int error_number, const char *format, ...)
{
	va_list args;

	va_start(args, format);

	g_autofree char *reason = g_strdup_vprintf(format, args);

	va_end(args);
	return device_call_refuse(call->system_call, error_number, "%s on %s: %s", call->verb,
				  call->context->device->name, reason);
}

int uverbs_pass_on(const struct uverbs_call *call, const GError *error)
{
	return uverbs_refuse(call, error->code == IBEMU_ERROR_INPUT ? EINVAL : ENOMEM, "%s",
			     error->message);
}

bool uverbs_is_within(const struct uverbs_call *call, const char *name, uint32_t value,
		      uint32_t limit)
{
	if (value > limit)
		uverbs_refuse(call, EINVAL, "%s is %u, but the limit is %u", name, value, limit);
	return value <= limit;
}

/* Sizes count 4-byte words, the header's too. A request with a response starts with its address. */
static int open_plain(struct envelope *envelope, const struct command *command,
		      const struct device_call *call)
{
	const struct ib_uverbs_cmd_hdr *header = call->data;
	size_t room = 4 * (size_t)header->out_words;

	if (4 * (size_t)header->in_words != call->data_size)
		return EINVAL;
	if (call->data_size < sizeof(*header) + command->request_size ||
	    room < command->response_size)
		return ENOSPC;
	*envelope = (struct envelope){
		.request = (const uint8_t *)(header + 1),
		.request_size = command->request_size,
		.response_address = command->response_size ? *(const uint64_t *)(header + 1) : 0,
		.response_room = command->response_size,
		.provider_room = room - command->response_size,
	};
	return 0;
}

/* Sizes count 8-byte words after the two headers, and the provider's parts separately. */
static int open_extended(struct envelope *envelope, const struct command *command,
			 const struct device_call *call)
{
	const struct ib_uverbs_cmd_hdr *header = call->data;
	const struct ib_uverbs_ex_cmd_hdr *more = (const struct ib_uverbs_ex_cmd_hdr *)(header + 1);
	size_t headers_size = sizeof(*header) + sizeof(*more);

	if (call->data_size < headers_size || more->cmd_hdr_reserved ||
	    headers_size + 8 * ((size_t)header->in_words + more->provider_in_words) !=
		    call->data_size)
		return EINVAL;
	*envelope = (struct envelope){
		.request = (const uint8_t *)(more + 1),
		.request_size = 8 * (size_t)header->in_words,
		.response_address = more->response,
		.response_room = 8 * (size_t)header->out_words,
		.provider_room = 8 * (size_t)more->provider_out_words,
	};
	if (envelope->request_size < command->least_request_size ||
	    envelope->response_room < command->least_response_size)
		return ENOSPC;
	/* A newer library may send more, as long as it asks for nothing by that. */
	for (size_t i = command->request_size; i < envelope->request_size; i++)
		if (envelope->request[i])
			return EOPNOTSUPP;
	return 0;
}

static int run(struct uverbs_call call, const struct command *command,
	       const struct envelope *envelope)
{
	uint64_t request[MESSAGE_WORDS] = { 0 }, response[MESSAGE_WORDS] = { 0 };
	uint64_t provider_response[MESSAGE_WORDS] = { 0 };

	memcpy(request, envelope->request, MIN(envelope->request_size, command->request_size));
	call.request = request;
	call.response = response;
	call.provider_response = provider_response;
	call.response_address = envelope->response_address;
	call.response_size = (unsigned)MIN(envelope->response_room, command->response_size);

	int result = command->handle(&call);

	if (result == 0 && call.response_size)
		device_call_store(call.system_call, call.response_address, response,
				  call.response_size);
	if (result == 0 && command->provider_response_size)
		device_call_store(call.system_call, call.response_address + envelope->response_room,
				  provider_response, command->provider_response_size);
	return result;
}

static const struct command *find_command(uint32_t code)
{
	bool is_extended = code & IB_USER_VERBS_CMD_FLAG_EXTENDED;
	const struct command *table = is_extended ? extended_commands : plain_commands;
	size_t count = is_extended ? G_N_ELEMENTS(extended_commands) : G_N_ELEMENTS(plain_commands);
	uint32_t index = code & ~IB_USER_VERBS_CMD_FLAG_EXTENDED;

	return index < count && table[index].verb ? &table[index] : NULL;
}

static int check_and_run(struct uverbs_call call, const struct command *command, bool is_extended)
{
	struct envelope envelope;

	if (!command->handle)
		return uverbs_refuse(&call, EOPNOTSUPP, "this is not supported");
	if (!call.context->is_started && command->handle != uverbs_get_context)
		return uverbs_refuse(&call, EINVAL, "the file has no context yet");

	int problem =
		(is_extended ? open_extended : open_plain)(&envelope, command, call.system_call);

	if (!problem && envelope.provider_room < command->provider_response_size)
		problem = EINVAL;
	if (problem)
		return uverbs_refuse(&call, problem, "the command has the wrong size");
	return run(call, command, &envelope);
}

int64_t uverbs_write(struct device_file *file, struct device_call *call)
{
	const struct ib_uverbs_cmd_hdr *header = call->data;

	if (call->data_size < sizeof(*header) || call->data_size != call->size)
		return device_call_refuse(call, EINVAL, "that write is no uverbs command");

	const struct command *command = find_command(header->command);

	if (!command)
		return device_call_refuse(call, EOPNOTSUPP, "uverbs command %#x is not supported",
					  header->command);

	int result = check_and_run(
		(struct uverbs_call){ uverbs_context_of(file), call, .verb = command->verb },
		command, header->command & IB_USER_VERBS_CMD_FLAG_EXTENDED);

	if (result == UVERBS_LATER)
		return DEVICE_LATER;
	return result < 0 ? result : (int64_t)call->size;
}
