/* The SMPs that come unasked: traps, which start a partial sweep, and questions about SMInfo. */
#include "control/sm/internal.h"

static bool reports_a_change(const struct sm *sm, const struct ib_notice *notice)
{
	uint16_t number = notice_trap_number(notice);

	return (number == UMAD_SM_LINK_STATE_CHANGED_TRAP ||
		number == UMAD_SM_LOCAL_CHANGES_TRAP) &&
	       !port_has_lid(sm->port, be16toh(notice->issuer_lid));
}

/* A manager that is not the master stays silent, so that the trap is sent again to one that is. */
static void take_trap(struct sm *sm, const struct mad_message *trap)
{
	const struct ib_notice *notice = (const void *)trap->mad.smp.data;
	struct mad_message repress = *trap;

	if (sm->election.state != SM_MASTER)
		return;
	repress.mad.header.method = UMAD_METHOD_TRAP_REPRESS;
	mad_send(&sm->client, &repress);
	sm_notify(sm, notice);
	if (reports_a_change(sm, notice))
		sm_suspect(sm, be16toh(notice->issuer_lid));
}

static void receive(struct mad_client *client, const struct mad_message *message)
{
	struct sm *sm = owner_of(client, struct sm, client);

	if (message->mad.header.method != UMAD_METHOD_TRAP)
		sm_answer_sm_info(sm, message);
	else if (mad_attribute(&message->mad) == UMAD_ATTR_NOTICE)
		take_trap(sm, message);
}

bool sm_listen(struct sm *sm)
{
	struct mad_interest interest = {
		.class = UMAD_CLASS_SUBN_DIRECTED_ROUTE,
		.class_version = MAD_CLASS_VERSION,
		.methods = { 1 << UMAD_METHOD_GET | 1 << UMAD_METHOD_SET },
		.receive = receive,
	};

	if (!mad_client_listen(&sm->client, &interest))
		return false;
	interest.class = UMAD_CLASS_SUBN_LID_ROUTED;
	interest.methods[0] |= 1 << UMAD_METHOD_TRAP;
	return mad_client_listen(&sm->client, &interest);
}

void sm_suspect(struct sm *sm, uint16_t lid)
{
	g_hash_table_add(sm->suspect_lids, GUINT_TO_POINTER(lid));
	sm->failed_sweeps_in_a_row = 0;
	sm_wake_soon(sm);
}

bool sm_mark_suspects(struct sm *sm)
{
	bool are_all_known = sm->is_up && !sm->subnet->is_in_doubt;
	GHashTableIter iterator;
	void *lid;

	g_hash_table_iter_init(&iterator, sm->suspect_lids);
	while (are_all_known && g_hash_table_iter_next(&iterator, &lid, NULL)) {
		struct sm_port *port = sm_find_lid(sm->subnet, (uint16_t)GPOINTER_TO_UINT(lid));

		are_all_known = port != NULL;
		if (port)
			port->node->is_suspect = true;
	}
	g_hash_table_remove_all(sm->suspect_lids);
	return are_all_known;
}
