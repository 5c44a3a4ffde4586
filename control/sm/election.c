#include "control/sm/internal.h"

#define RIVAL_TIMEOUT_PS (200 * PS_PER_MS)
/* Far more than an SMP's round trip takes at true link rates. */
#define ROUND_TRIP_PS (100 * PS_PER_US)

const char *sm_state_name(enum sm_state state)
{
	static const char *const names[] = { "not active", "discovering", "standby", "master" };

	return names[state];
}

ps_t sm_rival_timeout_ps(const struct sm *sm)
{
	return MAX((ps_t)(RIVAL_TIMEOUT_PS / sm->port->node->driver->slowdown), ROUND_TRIP_PS);
}

struct ib_sm_info sm_own_info(const struct sm *sm)
{
	return (struct ib_sm_info){
		.guid = htobe64(sm->port->guid),
		.sm_key = htobe64(SM_KEY),
		.activity_count = htobe32(
			(uint32_t)(sm->window.gets + sm->window.sets + sm->election.activity)),
		.priority_state = bits_of(SM_INFO_PRIORITY, sm->options.priority) |
				  bits_of(SM_INFO_STATE, sm->election.state),
	};
}

/* The higher priority wins, and then the lower GUID. */
bool sm_outranks(const struct ib_sm_info *a, const struct ib_sm_info *b)
{
	unsigned first = bits_get(a->priority_state, SM_INFO_PRIORITY);
	unsigned second = bits_get(b->priority_state, SM_INFO_PRIORITY);

	return first != second ? first > second : be64toh(a->guid) < be64toh(b->guid);
}

void sm_enter_state(struct sm *sm, enum sm_state state)
{
	sm_standby_stop(sm);
	sm->election.takes_office = state == SM_MASTER;
	sm->election.state = state;
	sm->is_up = false;
}

static void on_rival(struct sm *sm, struct sm_port *port, const void *data)
{
	struct sm_rival rival = {
		.info = *(const struct ib_sm_info *)data,
		.question =
			sm_directed_message(port->through, UMAD_METHOD_GET, UMAD_SM_ATTR_SM_INFO),
	};

	g_array_append_val(sm->election.rivals, rival);
}

void sm_find_rivals(struct sm *sm)
{
	const GPtrArray *ports = sm->found->end_ports;

	g_array_set_size(sm->election.rivals, 0);
	for (unsigned i = 0; i < ports->len; i++) {
		struct sm_port *port = ports->pdata[i];

		if (port != sm->found->own_port && sm_port_is_sm(port))
			sm_ask_rival(sm, port, 0, NULL, on_rival);
	}
}

/* The best of those in a set of states, or NULL. */
static const struct sm_rival *best_rival(const struct sm *sm, unsigned states)
{
	const struct sm_rival *best = NULL;

	for (unsigned i = 0; i < sm->election.rivals->len; i++) {
		const struct sm_rival *rival =
			&g_array_index(sm->election.rivals, struct sm_rival, i);

		if (states & 1u << sm_info_state(&rival->info) &&
		    (!best || sm_outranks(&rival->info, &best->info)))
			best = rival;
	}
	return best;
}

static const struct sm_rival *better_rival(const struct sm *sm, unsigned states)
{
	const struct sm_rival *best = best_rival(sm, states);
	const struct ib_sm_info own = sm_own_info(sm);

	return best && sm_outranks(&best->info, &own) ? best : NULL;
}

static void stand_by(struct sm *sm, const struct sm_rival *master)
{
	node_log(sm->port->node, "subnet manager: standing by for 0x%016" PRIx64 ", of priority %u",
		 be64toh(master->info.guid),
		 bits_get(master->info.priority_state, SM_INFO_PRIORITY));
	sm_enter_state(sm, SM_STANDBY);
	sm_forget_subnet(sm);
	sm_abandon_sweep(sm);
	sm_standby_start(sm, master);
}

/* One that is still discovering will raise a trap once it stands by. */
static const struct sm_rival *heir(const struct sm *sm)
{
	return better_rival(sm, 1u << SM_STANDBY | 1u << SM_MASTER);
}

static void on_handover(struct sm *sm, struct sm_port *port, const void *data)
{
	stand_by(sm, heir(sm));
}

void sm_elect(struct sm *sm)
{
	const struct sm_rival *rival;

	if (sm->election.state == SM_MASTER) {
		const struct ib_sm_info own = sm_own_info(sm);

		rival = heir(sm);

		struct sm_port *port =
			rival ? sm_find_port(sm->found, be64toh(rival->info.guid)) : NULL;

		if (port)
			sm_ask_rival(sm, port, SM_INFO_HANDOVER, &own, on_handover);
		return;
	}
	rival = best_rival(sm, 1u << SM_MASTER);
	if (!rival)
		rival = better_rival(sm, 1u << SM_STANDBY | 1u << SM_DISCOVERING);
	if (rival)
		stand_by(sm, rival);
	else
		sm_enter_state(sm, SM_MASTER);
}

/* Having no subnet on record makes it send whole tables, and ask all clients to register again. */
void sm_take_office(struct sm *sm)
{
	if (!sm->election.takes_office)
		return;
	if (sm->sweeps)
		node_log(sm->port->node, "subnet manager: taking over as master");
	sm->election.takes_office = false;
	g_clear_pointer(&sm->subnet, sm_subnet_free);
	sm_standby_inherit(sm);
}

/* False if the state machine has no such step. */
static bool obey(struct sm *sm, uint32_t order)
{
	enum sm_state state = sm->election.state;

	if (order == SM_INFO_ACKNOWLEDGE)
		return state == SM_STANDBY;
	if (order == SM_INFO_DISABLE && state == SM_STANDBY) {
		sm_enter_state(sm, SM_NOT_ACTIVE);
		return true;
	}
	if (order == SM_INFO_HANDOVER && state != SM_NOT_ACTIVE)
		sm_enter_state(sm, SM_MASTER);
	else if ((order == SM_INFO_DISCOVER && state == SM_STANDBY) ||
		 (order == SM_INFO_STANDBY && state == SM_NOT_ACTIVE))
		sm_enter_state(sm, SM_DISCOVERING);
	else
		return false;
	sm_sweep(sm);
	return true;
}

void sm_answer_sm_info(struct sm *sm, const struct mad_message *request)
{
	struct mad_message response = *request;
	bool is_obeyed = request->mad.header.method == UMAD_METHOD_GET ||
			 obey(sm, mad_modifier(&request->mad));
	const struct ib_sm_info own = sm_own_info(sm);

	memset(response.mad.smp.data, 0, sizeof(response.mad.smp.data));
	memcpy(response.mad.smp.data, &own, sizeof(own));
	mad_make_response(&response.mad, is_obeyed ? 0 : UMAD_STATUS_INVALID_ATTR_VALUE);
	mad_send(&sm->client, &response);
}

void sm_election_init(struct sm *sm)
{
	sm->election.state = SM_DISCOVERING;
	sm->election.rivals = g_array_new(false, false, sizeof(struct sm_rival));
}

void sm_election_clear(struct sm *sm)
{
	sm_standby_stop(sm);
	g_bytes_unref(sm->election.members.records);
	g_bytes_unref(sm->election.services.records);
	g_array_unref(sm->election.rivals);
}
