/* A standby polls the master's SMInfo, and keeps a copy of what cannot be read from the fabric. */
#include "control/sm/admin.h"

#define POLL_PS (250 * PS_PER_MS)
#define MIRROR_TIMEOUT_PS PS_PER_S

enum {
	POLL_RETRIES = 2,
	POLLS_PER_REMINDER = 8,
};

static void on_table(struct mad_request *request, const struct mad_message *response)
{
	struct sm_mirror *mirror = owner_of(request, struct sm_mirror, request);

	if (!response || !response->body || mad_status(&response->mad)) {
		mirror->sm->election.mirrors_are_stale |= !response;
		return;
	}
	g_bytes_unref(mirror->records);
	mirror->records = g_bytes_ref(response->body);
	mirror->stride = (size_t)be16toh(response->mad.sa.attr_offset) * SA_RECORD_ALIGNMENT;
}

/* The key makes the administrator list every member of a group. */
static void refresh(struct sm *sm, struct sm_mirror *mirror, uint16_t attribute)
{
	const struct port_settings *settings = &sm->port->settings;
	const be64_t key = htobe64(SM_KEY);
	struct mad_message *message = &mirror->request.message;

	mirror->sm = sm;
	mirror->request = (struct mad_request){ .timeout_ps = MIRROR_TIMEOUT_PS, .done = on_table };
	mad_init(&message->mad, UMAD_CLASS_SUBN_ADM, UMAD_SA_METHOD_GET_TABLE, attribute);
	memcpy(message->mad.sa.sm_key, &key, sizeof(key));
	mad_client_stamp(&sm->client, &message->mad);
	message->peer = mad_address(&message->mad, settings->sm_lid, settings->sm_sl);
	message->pkey_index = port_pkey_index(sm->port, IB_PKEY_DEFAULT);
	mad_request_start(&sm->client, &mirror->request);
}

static void refresh_mirrors(struct sm *sm)
{
	struct sm_election *election = &sm->election;

	if (!election->mirrors_are_stale || sm->port->state != PORT_ACTIVE ||
	    mad_request_is_pending(&election->members.request) ||
	    mad_request_is_pending(&election->services.request))
		return;
	election->mirrors_are_stale = false;
	refresh(sm, &election->members, UMAD_SA_ATTR_MCMEMBER_REC);
	refresh(sm, &election->services, UMAD_SA_ATTR_SERVICE_REC);
}

/* A master that should give way is reminded by trap 144. */
static void follow_master(struct sm *sm, const struct ib_sm_info *info)
{
	struct sm_election *election = &sm->election;
	const struct ib_sm_info own = sm_own_info(sm);

	election->mirrors_are_stale |=
		info->activity_count != election->watched.info.activity_count;
	refresh_mirrors(sm);
	if (election->polls++ % POLLS_PER_REMINDER == 0 &&
	    (election->polls == 1 || sm_outranks(&own, info)))
		mad_client_announce_sm(&sm->client);
}

static void on_poll(struct mad_request *request, const struct mad_message *response)
{
	struct sm *sm = owner_of(request, struct sm, election.poll);
	struct sm_election *election = &sm->election;
	const struct ib_sm_info *info = response && !mad_status(&response->mad)
						? (const void *)response->mad.smp.data
						: NULL;
	enum sm_state state = info ? sm_info_state(info) : SM_NOT_ACTIVE;

	/* One that has only just been chosen may not have left standby yet. */
	if (!info || info->guid != election->watched.info.guid ||
	    (state != SM_MASTER && state != SM_DISCOVERING && election->polls)) {
		node_log(sm->port->node, "subnet manager: 0x%016" PRIx64 " is no longer the master",
			 be64toh(election->watched.info.guid));
		sm_enter_state(sm, SM_DISCOVERING);
		sm_sweep(sm);
		return;
	}
	if (state == SM_MASTER)
		follow_master(sm, info);
	else
		election->polls++;
	election->watched.info = *info;
	node_timer_start(sm->port->node, &election->next_poll, POLL_PS);
}

static void poll_master(struct timer *timer)
{
	struct sm *sm = owner_of(timer, struct sm, election.next_poll);

	sm->election.poll = (struct mad_request){
		.message = sm->election.watched.question,
		.timeout_ps = sm_rival_timeout_ps(sm),
		.retries = POLL_RETRIES,
		.done = on_poll,
	};
	mad_client_stamp(&sm->client, &sm->election.poll.message.mad);
	mad_request_start(&sm->client, &sm->election.poll);
}

void sm_standby_start(struct sm *sm, const struct sm_rival *master)
{
	struct sm_election *election = &sm->election;

	election->watched = *master;
	election->polls = 0;
	election->mirrors_are_stale = true;
	election->next_poll.fire = poll_master;
	poll_master(&election->next_poll);
}

void sm_standby_stop(struct sm *sm)
{
	node_timer_stop(sm->port->node, &sm->election.next_poll);
	mad_request_cancel(&sm->election.poll);
	mad_request_cancel(&sm->election.members.request);
	mad_request_cancel(&sm->election.services.request);
}

static void inherit(struct sm *sm, struct sm_mirror *mirror, size_t record_size,
		    void (*restore)(struct sm *sm, const void *record))
{
	g_autoptr(GBytes) records = g_steal_pointer(&mirror->records);
	size_t size = 0;
	const uint8_t *bytes = records ? g_bytes_get_data(records, &size) : NULL;

	for (size_t at = 0; mirror->stride >= record_size && at + record_size <= size;
	     at += mirror->stride)
		restore(sm, bytes + at);
}

static void restore_member(struct sm *sm, const void *bytes)
{
	struct umad_sa_mcmember_record record;

	memcpy(&record, bytes, sizeof(record));
	sm_group_restore(&sm->groups, &record);
}

void sm_standby_inherit(struct sm *sm)
{
	inherit(sm, &sm->election.members, sizeof(struct umad_sa_mcmember_record), restore_member);
	inherit(sm, &sm->election.services, sizeof(struct ib_service_record), admin_keep_service);
}
