/* A member's life: joining, following what the manager says of the group, failing and leaving. */
#include "dataplane/reduce/internal.h"

#define REQUEST_TIMEOUT_PS (100 * PS_PER_MS)

static struct mad_message make_request(struct reduce_member *member, uint16_t attribute,
				       uint32_t sequence)
{
	const struct port *port = member->ud.qp.port;
	struct mad_message message = { .pkey_index = port_pkey_index(port, IB_PKEY_DEFAULT) };
	struct reduce_record record = member->record;

	mad_init(&message.mad, MAD_CLASS_REDUCTION, UMAD_METHOD_SET, attribute);
	mad_client_stamp(&member->client, &message.mad);
	message.peer = mad_address(&message.mad, port->settings.sm_lid, port->settings.sm_sl);
	record.failure = (uint8_t)member->failure;
	record.sequence = htobe32(sequence);
	reduce_record_put(&message.mad, &record);
	return message;
}

static void ask_manager(struct reduce_member *member)
{
	member->request.message = make_request(member, REDUCE_ATTR_MEMBER, member->delivered);
	mad_request_start(&member->client, &member->request);
}

/* If this is lost, the manager notices that the requests have stopped. */
static void leave(struct reduce_member *member)
{
	const struct mad_message message =
		make_request(member, REDUCE_ATTR_LEAVE, member->answered);

	mad_request_cancel(&member->request);
	node_timer_stop(member_node(member), &member->timeout);
	node_timer_stop(member_node(member), &member->pause);
	node_timer_stop(member_node(member), &member->patience);
	if (message.peer.lid)
		mad_send(&member->client, &message);
}

void member_begin(struct reduce_member *member)
{
	member->is_busy = true;
	member->progress_ps = node_now(member_node(member));
	node_timer_start(member_node(member), &member->patience, member->patience_ps);
}

void member_finish(struct reduce_member *member)
{
	if (!member->is_busy)
		return;
	member->is_busy = false;
	node_timer_stop(member_node(member), &member->patience);
	member->ops->done(member);
}

void member_fail(struct reduce_member *member, enum reduce_failure failure)
{
	member->failure = failure;
	leave(member);
	member_finish(member);
}

static enum reduce_failure told_failure(const struct reduce_member *member)
{
	uint8_t failure = member->record.failure;

	return failure && failure < REDUCE_FAILURES ? failure : REDUCE_BAD_REQUEST;
}

void member_check_limit(struct reduce_member *member)
{
	if (!member->failure && member->record.state == REDUCE_DRAINING &&
	    !reduce_is_before(member->delivered, be32toh(member->record.limit)))
		member_fail(member, told_failure(member));
}

static void lose_patience(struct timer *timer)
{
	struct reduce_member *member = owner_of(timer, struct reduce_member, patience);
	ps_t waited_ps = node_now(member_node(member)) - member->progress_ps;

	if (waited_ps < member->patience_ps)
		node_timer_start(member_node(member), timer, member->patience_ps - waited_ps);
	else if (!member->hears_manager)
		member_fail(member, REDUCE_NO_MANAGER);
	else
		member_fail(member, member_has_tree(member) ? REDUCE_STALLED : REDUCE_INCOMPLETE);
}

/* The first tree fixes the size of chunks, which later ones must be able to carry. */
static void adopt_tree(struct reduce_member *member)
{
	unsigned mtu = CLAMP(be16toh(member->record.mtu), mtu_from_code(1), IB_MTU_MAX);
	unsigned room = mtu - sizeof(struct reduce_header);
	bool is_first = !member->record.origin;

	if (is_first) {
		member->record.origin = member->record.tree;
		member->chunk_size = room;
	}
	if (room < member->chunk_size || !chunks_resume(member, be32toh(member->record.sequence)))
		member_fail(member, REDUCE_NO_TREE);
	else if (is_first)
		member_finish(member);
}

static void take_answer(struct reduce_member *member, struct reduce_record answer)
{
	bool had_tree = member_has_tree(member) && answer.tree == member->record.tree;

	answer.origin = member->record.origin;
	member->record = answer;
	if (answer.state == REDUCE_FAILED)
		member_fail(member, told_failure(member));
	else if (member_has_tree(member) && !had_tree)
		adopt_tree(member);
	member_check_limit(member);
}

/* A port with no manager of ours refuses the class. A group that has a tree can go on without. */
static void on_response(struct mad_request *request, const struct mad_message *response)
{
	struct reduce_member *member = owner_of(request, struct reduce_member, request);

	member->hears_manager = response && !mad_status(&response->mad);
	if (member->hears_manager)
		take_answer(member, reduce_record_of(&response->mad));
	else if (response && member->record.state == REDUCE_UNKNOWN)
		member_fail(member, REDUCE_UNSUPPORTED);
	if (member->failure)
		return;
	if (response && !member->hears_manager)
		node_timer_start(member_node(member), &member->pause, REQUEST_TIMEOUT_PS);
	else
		ask_manager(member);
}

static void end_pause(struct timer *timer)
{
	ask_manager(owner_of(timer, struct reduce_member, pause));
}

bool reduce_member_open(struct reduce_member *member, const struct reduce_setup *setup)
{
	*member = (struct reduce_member){
		.ops = setup->ops,
		.ud.qkey = REDUCE_QKEY,
		.request = { .timeout_ps = REQUEST_TIMEOUT_PS, .retries = 1, .done = on_response },
		.record = { .size = htobe32(setup->size),
			    .rank = htobe32(setup->rank),
			    .pkey = htobe16(setup->pkey | IB_PKEY_FULL_MEMBER),
			    .sl = setup->sl },
		.patience_ps = setup->patience_ps,
		.patience.fire = lose_patience,
		.pause.fire = end_pause,
		.timeout.fire = chunks_time_out,
	};
	if (!qp_open(&member->ud.qp, &chunks_qp_ops, setup->port, QP_ANY_NUMBER))
		return false;
	member->ud.qp.pkey_index = port_pkey_index(setup->port, setup->pkey);
	member->record.qpn = htobe32(member->ud.qp.number);
	g_strlcpy(member->record.name, setup->name, sizeof(member->record.name));
	mad_client_open(&member->client, setup->port);
	member_begin(member);
	ask_manager(member);
	return true;
}

void reduce_member_close(struct reduce_member *member)
{
	if (!member->failure)
		leave(member);
	mad_client_close(&member->client);
	qp_close(&member->ud.qp);
}
