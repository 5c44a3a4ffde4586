/* Subscriptions to notices (InformInfo), and the Reports that take notices to subscribers. */
#include "control/sm/admin.h"

#define REPORT_TIMEOUT_PS PS_PER_S

enum {
	SUBSCRIPTIONS_MAX = 1 << 16,
	NOTICES_MAX = 1 << 16,
	REPORTS_MAX = 1 << 16,
	REPORT_RETRIES = 3,
};

struct subscription {
	struct ib_inform_record record;
	/* Where the request came from. Its LID may have changed since. */
	struct ud_address address;
	uint16_t pkey_index;
	bool is_trusted;
};

struct report {
	struct mad_request request;
	struct sm *sm;
	GList link;
};

static const uint16_t fields[] = { 128, 16, 48, 128, 16, 16, 16, 8, 8, 16, 16, 24, 3, 5, 8, 24, 0 };

static struct subscription *subscription_at(const struct sm *sm, unsigned index)
{
	return &g_array_index(sm->subscriptions, struct subscription, index);
}

/* -1 if that port has not asked for the same. */
static int index_of(const struct sm *sm, const struct ib_inform_record *record)
{
	for (unsigned i = 0; i < sm->subscriptions->len; i++) {
		const struct ib_inform_record *held = &subscription_at(sm, i)->record;

		if (gids_equal(&held->subscriber, &record->subscriber) &&
		    !memcmp(&held->info, &record->info, sizeof(held->info)))
			return (int)i;
	}
	return -1;
}

/* What tells one subscription of a port from its others. */
static be16_t next_serial(const struct sm *sm, const union ib_gid *subscriber)
{
	for (unsigned i = sm->subscriptions->len; i--;) {
		const struct ib_inform_record *held = &subscription_at(sm, i)->record;

		if (gids_equal(&held->subscriber, subscriber))
			return htobe16((uint16_t)(be16toh(held->serial) + 1));
	}
	return 0;
}

static bool is_security_trap(uint16_t number)
{
	return number >= UMAD_SM_BAD_MKEY_TRAP && number <= UMAD_SM_BAD_SWITCH_PKEY_TRAP;
}

static uint16_t subscribe(struct admin_call *call, struct ib_inform_record record)
{
	struct sm *sm = call->sm;

	if (record.info.is_generic && is_security_trap(be16toh(record.info.trap_number)) &&
	    !call->is_trusted)
		return SA_STATUS(REQ_DENIED);
	if (index_of(sm, &record) >= 0)
		return UMAD_STATUS_SUCCESS;
	if (sm->subscriptions->len == SUBSCRIPTIONS_MAX)
		return SA_STATUS(NO_RESOURCES);
	record.serial = next_serial(sm, &record.subscriber);

	struct subscription subscription = { record, call->request->peer, call->request->pkey_index,
					     call->is_trusted };

	g_array_append_val(sm->subscriptions, subscription);
	return UMAD_STATUS_SUCCESS;
}

static uint16_t unsubscribe(struct sm *sm, const struct ib_inform_record *record)
{
	int index = index_of(sm, record);

	if (index < 0)
		return SA_STATUS(REQ_INVALID);
	g_array_remove_index(sm->subscriptions, (unsigned)index);
	return UMAD_STATUS_SUCCESS;
}

/* Reports go to the queue pair that asked, whichever the request names. */
uint16_t admin_set_subscription(struct admin_call *call)
{
	const struct ib_inform_info *asked = (const void *)call->asked;
	const struct sm_port *port = sm_find_lid(call->subnet, call->request->peer.lid);

	if (!port || asked->subscribe > 1)
		return SA_STATUS(REQ_INVALID);

	struct ib_inform_record record = { .subscriber = sm_port_gid(port), .info = *asked };

	record.info.subscribe = 1;
	record.info.qpn_response_time =
		htobe32(call->request->peer.qpn << 8 |
			(be32toh(asked->qpn_response_time) & INFORM_RESPONSE_TIME));
	admin_add_record(call, asked);
	return asked->subscribe ? subscribe(call, record) : unsubscribe(call->sm, &record);
}

/* Only those who are trusted are told a subscriber's queue pair. */
uint16_t admin_find_subscriptions(struct admin_call *call)
{
	call->fields = fields;
	for (unsigned i = 0; i < call->sm->subscriptions->len; i++) {
		struct ib_inform_record record = subscription_at(call->sm, i)->record;

		if (!call->is_trusted)
			record.info.qpn_response_time &= htobe32(INFORM_RESPONSE_TIME);
		admin_offer(call, &record);
	}
	return UMAD_STATUS_SUCCESS;
}

void sm_notify(struct sm *sm, const struct ib_notice *notice)
{
	const struct sm_port *issuer =
		sm->subnet ? sm_find_lid(sm->subnet, be16toh(notice->issuer_lid)) : NULL;

	if (!issuer || !sm->subscriptions->len || sm->notices->len == NOTICES_MAX)
		return;

	struct ib_reported_notice reported = { *notice, sm_port_gid(issuer) };

	g_array_append_val(sm->notices, reported);
	sm_wake_soon(sm);
}

void sm_notify_of_gid(struct sm *sm, uint16_t trap_number, const void *gid)
{
	struct ib_notice notice =
		notice_generic(NOTICE_SUBNET_MANAGEMENT, NOTICE_CLASS_MANAGER, trap_number,
			       sm->subnet ? sm->subnet->own_port->lid : 0);

	memcpy(&notice.details.subject.gid, gid, sizeof(union ib_gid));
	sm_notify(sm, &notice);
}

/* A GID may name the issuer, or the port or group that the manager's own notice is about. */
static bool is_from_wanted_source(const struct ib_inform_info *wanted,
				  const struct ib_reported_notice *reported)
{
	const struct ib_notice *notice = &reported->notice;
	uint16_t lid = be16toh(notice->issuer_lid), first = be16toh(wanted->first_lid);

	if (wanted->gid.prefix || wanted->gid.guid)
		return gids_equal(&wanted->gid, &reported->issuer) ||
		       (notice_producer(notice) == NOTICE_CLASS_MANAGER &&
			gids_equal(&wanted->gid, &notice->details.subject.gid));
	return first == INFORM_ANY ||
	       (lid >= first && lid <= MAX(first, be16toh(wanted->last_lid)));
}

static bool is_wanted(const struct subscription *subscription,
		      const struct ib_reported_notice *reported)
{
	const struct ib_inform_info *wanted = &subscription->record.info;
	const struct ib_notice *notice = &reported->notice;
	uint32_t producer = be32toh(wanted->producer) & IB_24_BITS;

	return !!wanted->is_generic == notice_is_generic(notice) &&
	       (subscription->is_trusted || !is_security_trap(notice_trap_number(notice))) &&
	       (be16toh(wanted->type) == INFORM_ANY ||
		be16toh(wanted->type) == notice_type(notice)) &&
	       (be16toh(wanted->trap_number) == INFORM_ANY ||
		wanted->trap_number == notice->trap_number) &&
	       (producer == IB_24_BITS || producer == notice_producer(notice)) &&
	       is_from_wanted_source(wanted, reported);
}

static void free_report(struct mad_request *request, const struct mad_message *response)
{
	struct report *report = owner_of(request, struct report, request);

	g_queue_unlink(&report->sm->reports, &report->link);
	g_free(report);
}

static void send_report(struct sm *sm, const struct subscription *to,
			const struct ib_reported_notice *notice)
{
	struct report *report = g_new(struct report, 1);
	struct mad_message *message = &report->request.message;

	*report = (struct report){
		.request = { .message = { .peer = to->address, .pkey_index = to->pkey_index },
			     .timeout_ps = REPORT_TIMEOUT_PS,
			     .retries = REPORT_RETRIES,
			     .done = free_report },
		.sm = sm,
		.link.data = report,
	};
	message->peer.lid = sm_find_gid(sm->subnet, &to->record.subscriber)->lid;
	mad_init(&message->mad, UMAD_CLASS_SUBN_ADM, UMAD_METHOD_REPORT, UMAD_ATTR_NOTICE);
	memcpy(message->mad.sa.data, notice, sizeof(*notice));
	mad_client_stamp(&sm->client, &message->mad);
	g_queue_push_tail_link(&sm->reports, &report->link);
	mad_request_start(&sm->client, &report->request);
}

static void notify_of_missing(struct sm *sm, uint16_t trap_number, const struct sm_subnet *having,
			      const struct sm_subnet *lacking)
{
	for (unsigned i = 0; i < having->end_ports->len; i++) {
		const struct sm_port *port = having->end_ports->pdata[i];
		const union ib_gid gid = sm_port_gid(port);

		if (!sm_find_port(lacking, port->guid))
			sm_notify_of_gid(sm, trap_number, &gid);
	}
}

void sm_subscriptions_follow(struct sm *sm, const struct sm_subnet *before)
{
	for (unsigned i = sm->subscriptions->len; i--;)
		if (!sm_find_gid(sm->subnet, &subscription_at(sm, i)->record.subscriber))
			g_array_remove_index(sm->subscriptions, i);
	if (!before || !sm->subscriptions->len)
		return;
	notify_of_missing(sm, UMAD_SM_GID_OUT_OF_SERVICE_TRAP, before, sm->subnet);
	notify_of_missing(sm, UMAD_SM_GID_IN_SERVICE_TRAP, sm->subnet, before);
}

void sm_send_reports(struct sm *sm)
{
	for (unsigned n = 0; n < sm->notices->len; n++) {
		const struct ib_reported_notice *notice =
			&g_array_index(sm->notices, struct ib_reported_notice, n);

		for (unsigned i = 0; i < sm->subscriptions->len && sm->reports.length < REPORTS_MAX;
		     i++)
			if (is_wanted(subscription_at(sm, i), notice))
				send_report(sm, subscription_at(sm, i), notice);
	}
	g_array_set_size(sm->notices, 0);
}

void sm_subscriptions_init(struct sm *sm)
{
	sm->subscriptions = g_array_new(false, false, sizeof(struct subscription));
	sm->notices = g_array_new(false, false, sizeof(struct ib_reported_notice));
}

void sm_forget_subscriptions(struct sm *sm)
{
	g_array_set_size(sm->subscriptions, 0);
	g_array_set_size(sm->notices, 0);
	while (sm->reports.head) {
		struct report *report = sm->reports.head->data;

		mad_request_cancel(&report->request);
		free_report(&report->request, NULL);
	}
}
