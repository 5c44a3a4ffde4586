#include "control/sm/internal.h"

enum {
	SMP_RETRIES = 7,
	RIVAL_RETRIES = 3,
};

static void write_route(struct umad_smp *smp, const struct sm_port *through)
{
	const struct sm_port *port = through;

	smp->dr_slid = smp->dr_dlid = htobe16(IB_LID_PERMISSIVE);
	smp->hop_cnt = through ? sm_end_port(through)->hops + 1 : 0;
	for (unsigned hop = smp->hop_cnt; port; hop--, port = sm_end_port(port)->through)
		smp->initial_path[hop] = port->number;
}

struct mad_message sm_directed_message(const struct sm_port *through, uint8_t method,
				       uint16_t attribute)
{
	struct mad_message message = { 0 };

	mad_init(&message.mad, UMAD_CLASS_SUBN_DIRECTED_ROUTE, method, attribute);
	write_route(&message.mad.smp, through);
	message.peer = mad_address(&message.mad, IB_LID_PERMISSIVE, 0);
	return message;
}

static void write_message(struct mad_message *message, const struct sm_smp *smp)
{
	assert(smp->is_probe || smp->port);
	if (!smp->is_probe && smp->congestion_size) {
		*message = (struct mad_message){ 0 };
		mad_init(&message->mad, UMAD_CLASS_CONG_MGMT, smp->method, smp->attribute);
		message->peer = mad_address(&message->mad, smp->port->lid, 0);
		memcpy(message->mad.cc.data, smp->congestion_data, smp->congestion_size);
		return;
	}
	*message = sm_directed_message(smp->is_probe ? smp->port : sm_end_port(smp->port)->through,
				       smp->method, smp->attribute);
	memcpy(message->mad.smp.data, smp->data, sizeof(smp->data));
}

/* Silence may mean that a partial sweep has trusted a cable that is gone; a whole one will tell. */
static unsigned retries_for(const struct sm *sm, const struct sm_smp *smp)
{
	if (smp->is_for_rival)
		return RIVAL_RETRIES;
	return sm->is_partial && sm->found && !smp->is_probe ? 0 : SMP_RETRIES;
}

static void send_smp(struct sm *sm, struct sm_smp *smp)
{
	struct sm_window *window = &sm->window;
	struct sm_slot *slot = window->free_slots[--window->free_count];
	union mad *mad = &slot->request.message.mad;

	slot->smp = smp;
	write_message(&slot->request.message, smp);
	slot->request.timeout_ps = smp->is_for_rival ? sm_rival_timeout_ps(sm) : SM_SMP_TIMEOUT_PS;
	slot->request.retries = retries_for(sm, smp);
	mad_client_stamp(&sm->client, mad);
	mad->header.attr_mod = htobe32(smp->modifier);
	if (smp->method == UMAD_METHOD_SET)
		window->sets++;
	else
		window->gets++;
	mad_request_start(&sm->client, &slot->request);
}

static void fill_window(struct sm *sm)
{
	struct sm_window *window = &sm->window;

	while (window->free_count && !STAILQ_EMPTY(&window->queue)) {
		struct sm_smp *smp = STAILQ_FIRST(&window->queue);

		STAILQ_REMOVE_HEAD(&window->queue, link);
		if (smp->port && smp->port->node->has_failed)
			g_free(smp);
		else
			send_smp(sm, smp);
	}
}

static void note_silence(struct sm *sm, const struct sm_port *port)
{
	sm->found->silent_ports++;
	if (port)
		node_log(sm->port->node,
			 "subnet manager: nothing answers beyond port %u of " SM_NODE_FORMAT,
			 port->number, SM_NODE_ARGS(port->node));
}

static void note_failure(struct sm *sm, const struct sm_smp *smp,
			 const struct mad_message *response)
{
	struct sm_node *node = smp->port->node;

	node->has_failed = true;
	sm_fail(sm, SM_NODE_FORMAT " %s a %s of attribute 0x%04x, modifier %#x", SM_NODE_ARGS(node),
		response ? "refused" : "did not answer",
		smp->method == UMAD_METHOD_SET ? "Set" : "Get", smp->attribute, smp->modifier);
}

/* If a node of the old subnet is silent, a partial sweep has trusted a cable that is gone. */
static void take_failure(struct sm *sm, const struct sm_smp *smp,
			 const struct mad_message *response)
{
	if (smp->is_probe) {
		note_silence(sm, smp->port);
	} else if (sm->is_partial && sm->found) {
		sm->is_partial = false;
		sm_discover(sm);
	} else {
		note_failure(sm, smp, response);
	}
}

static void on_response(struct mad_request *request, const struct mad_message *response)
{
	struct sm_slot *slot = owner_of(request, struct sm_slot, request);
	g_autofree struct sm_smp *smp = g_steal_pointer(&slot->smp);
	struct sm *sm = slot->sm;
	bool is_good = response && !mad_status(&response->mad);

	sm->window.free_slots[sm->window.free_count++] = slot;
	if (is_good && smp->handler)
		smp->handler(sm, smp->port, response->mad.smp.data);
	else if (!is_good && !smp->is_for_rival)
		take_failure(sm, smp, response);
	fill_window(sm);
	sm_advance(sm);
}

/* Takes over `smp`. */
static void enqueue(struct sm *sm, struct sm_smp *smp)
{
	STAILQ_INSERT_TAIL(&sm->window.queue, smp, link);
	fill_window(sm);
}

static void submit(struct sm *sm, const struct sm_smp *smp)
{
	if (smp->port && (sm->found || smp->method == UMAD_METHOD_SET))
		sm_note_route(sm, smp->is_probe ? smp->port : sm_end_port(smp->port)->through);
	enqueue(sm, g_memdup2(smp, sizeof(*smp)));
}

void sm_get(struct sm *sm, struct sm_port *port, uint16_t attribute, uint32_t modifier,
	    sm_handler *handler)
{
	submit(sm, &(struct sm_smp){ .port = port,
				     .method = UMAD_METHOD_GET,
				     .attribute = attribute,
				     .modifier = modifier,
				     .handler = handler });
}

void sm_set(struct sm *sm, struct sm_port *port, uint16_t attribute, uint32_t modifier,
	    const void *data, size_t size, sm_handler *handler)
{
	struct sm_smp smp = {
		.port = port,
		.method = UMAD_METHOD_SET,
		.attribute = attribute,
		.modifier = modifier,
		.handler = handler,
	};

	assert(size <= sizeof(smp.data));
	memcpy(smp.data, data, size);
	submit(sm, &smp);
}

void sm_set_congestion(struct sm *sm, struct sm_port *port, uint16_t attribute, uint32_t modifier,
		       const void *data, size_t size)
{
	struct sm_smp *smp = g_malloc(sizeof(*smp) + size);

	*smp = (struct sm_smp){
		.port = port,
		.method = UMAD_METHOD_SET,
		.attribute = attribute,
		.modifier = modifier,
		.congestion_size = size,
	};
	memcpy(smp->congestion_data, data, size);
	enqueue(sm, smp);
}

void sm_probe(struct sm *sm, struct sm_port *port, sm_handler *handler)
{
	submit(sm, &(struct sm_smp){ .port = port,
				     .is_probe = true,
				     .method = UMAD_METHOD_GET,
				     .attribute = UMAD_SM_ATTR_NODE_INFO,
				     .handler = handler });
}

void sm_ask_rival(struct sm *sm, struct sm_port *port, uint32_t modifier,
		  const struct ib_sm_info *set, sm_handler *handler)
{
	struct sm_smp smp = {
		.port = port,
		.is_for_rival = true,
		.method = set ? UMAD_METHOD_SET : UMAD_METHOD_GET,
		.attribute = UMAD_SM_ATTR_SM_INFO,
		.modifier = modifier,
		.handler = handler,
	};

	if (set)
		memcpy(smp.data, set, sizeof(*set));
	submit(sm, &smp);
}

void sm_window_init(struct sm *sm)
{
	struct sm_window *window = &sm->window;

	STAILQ_INIT(&window->queue);
	for (unsigned i = 0; i < SM_WINDOW; i++) {
		window->slots[i] = (struct sm_slot){ .sm = sm, .request.done = on_response };
		window->free_slots[window->free_count++] = &window->slots[i];
	}
}

void sm_window_cancel(struct sm *sm)
{
	struct sm_window *window = &sm->window;

	for (struct sm_slot *slot = window->slots; slot < window->slots + SM_WINDOW; slot++) {
		if (!slot->smp)
			continue;
		mad_request_cancel(&slot->request);
		g_clear_pointer(&slot->smp, g_free);
		window->free_slots[window->free_count++] = slot;
	}
	while (!STAILQ_EMPTY(&window->queue)) {
		struct sm_smp *smp = STAILQ_FIRST(&window->queue);

		STAILQ_REMOVE_HEAD(&window->queue, link);
		g_free(smp);
	}
}
