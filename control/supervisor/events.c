#include "control/supervisor/events.h"

#include "control/supervisor/calls.h"
#include "control/supervisor/managers.h"
#include "control/supervisor/ports.h"
#include "control/supervisor/process.h"
#include "topo/lookup.h"

enum {
	KEPT_EVENTS = 4096,
	BATCH_EVENTS =
		128, /* fits a socket's buffer, so a listener cannot hold up the supervisor */
	LOOK_EVERY_MS = 100,
	LOOK_AT_LEAST_EVERY_MS = 10000,
	REST_PER_LOOK = 20, /* a large fabric rests this many times as long as a look took */
};

enum kind {
	KIND_NODE,
	KIND_LINK,
	KIND_SWEEP,
	KIND_FAULT,
	KIND_COUNT
};

static const char *const kind_names[] = { "node", "link", "sweep", "fault" };

struct listener {
	struct events *events;
	struct client *client;
	uint64_t seen_id;
	bool is_waiting;
};

struct events {
	struct fabric *fabric;
	json_t *known[KIND_COUNT]; /* by a key of each thing, what was last said of it */
	json_t *kept[KEPT_EVENTS]; /* by id, in a ring */
	uint64_t last_id;
	GPtrArray *listeners;
	unsigned timer;
};

static void publish(struct events *events, enum kind kind, json_t *facts)
{
	json_t **slot = &events->kept[++events->last_id % KEPT_EVENTS];

	json_decref(*slot);
	*slot = json_pack("{sI sf ss}", "id", (json_int_t)events->last_id, "time",
			  (double)g_get_real_time() / G_USEC_PER_SEC, "type", kind_names[kind]);
	json_object_update(*slot, facts);
}

/* Takes over `now`. The first look at a kind only learns how things stand. */
static void compare(struct events *events, enum kind kind, json_t *now)
{
	json_t *before = events->known[kind], *facts;
	const char *key;

	json_object_foreach(before, key, facts)
		if (kind != KIND_SWEEP && !json_object_get(now, key)) {
			json_object_set_new(facts, "state", json_string("removed"));
			publish(events, kind, facts);
		}
	json_object_foreach(now, key, facts)
		if (before && !json_equal(facts, json_object_get(before, key)))
			publish(events, kind, facts);
	json_decref(before);
	events->known[kind] = now;
}

static json_t *list_nodes(const struct fabric *fabric)
{
	json_t *nodes = json_object();

	for (uint32_t node = 0; node < fabric->topo->node_count; node++) {
		const char *name = topo_owner_name(fabric->topo, node);

		if (!topo_is_aggregation_node(&fabric->topo->nodes[node]))
			json_object_set_new(nodes, name,
					    json_pack("{ss ss}", "node", name, "state",
						      status_node_state(fabric, node)));
	}
	return nodes;
}

/* Without fresh ports, only a cable that is out is news. */
static json_t *list_links(const struct events *events, bool are_ports_fresh)
{
	const struct fabric *fabric = events->fabric;
	json_t *links = json_object();

	for (uint32_t cable = 0; cable < fabric->topo->cable_count; cable++) {
		g_autoptr(json_t) link = status_describe_link(fabric, cable);
		g_autofree char *key =
			g_strjoin(" ", member_text(link, "a"), member_text(link, "b"), NULL);
		json_t *known = json_object_get(events->known[KIND_LINK], key);
		bool is_out = !fabric->wires[cable]->is_plugged;

		if (known && (is_out || !are_ports_fresh))
			json_object_update(link, known);
		if (is_out)
			json_object_set_new(link, "state", json_string("down"));
		json_object_set(links, key, link);
	}
	return links;
}

/* A manager in the middle of a sweep has nothing new to say yet. */
static json_t *list_sweeps(const struct events *events)
{
	g_autoptr(json_t) report = json_object();
	json_t *sweeps = json_object(), *manager;
	size_t i;

	managers_describe(events->fabric, report);
	json_array_foreach(json_object_get(report, "managers"), i, manager) {
		const char *key = member_text(manager, "port");
		json_t *count = json_object_get(manager, "sweeps");
		json_t *known = json_object_get(events->known[KIND_SWEEP], key);

		if (json_equal(count, json_object_get(known, "sweeps")))
			json_object_set(sweeps, key, known);
		else if (json_integer_value(count))
			json_object_set_new(sweeps, key,
					    json_pack("{sO sO sO sO sO}", "host",
						      json_object_get(manager, "host"), "subnet",
						      json_object_get(manager, "subnet"), "state",
						      json_object_get(manager, "state"), "up",
						      json_object_get(manager, "up"), "sweeps",
						      count));
	}
	return sweeps;
}

static json_t *list_faults(struct fabric *fabric)
{
	g_autoptr(json_t) request = json_object();
	g_autoptr(json_t) report =
		api_fault_list(&(struct api_call){ .fabric = fabric, .request = request }, NULL);
	json_t *faults = json_object(), *fault;
	size_t i;

	json_array_foreach(json_object_get(report, "faults"), i, fault) {
		json_t *id = json_object_get(fault, "id");
		g_autofree char *key =
			g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(id));

		json_object_set_new(faults, key,
				    json_pack("{sO sO sO ss}", "fault", id, "port",
					      json_object_get(fault, "port"), "kind",
					      json_object_get(fault, "kind"), "state", "added"));
	}
	return faults;
}

/* One that has fallen behind the ring goes on with the oldest that is left. */
static void deliver(struct listener *listener)
{
	const struct events *events = listener->events;

	if (!listener->is_waiting || listener->seen_id == events->last_id)
		return;

	json_t *batch = json_array();

	if (events->last_id - listener->seen_id > KEPT_EVENTS)
		listener->seen_id = events->last_id - KEPT_EVENTS;
	while (listener->seen_id < events->last_id && json_array_size(batch) < BATCH_EVENTS)
		json_array_append(batch, events->kept[++listener->seen_id % KEPT_EVENTS]);
	listener->is_waiting = false;
	client_finish(listener->client, json_pack("{so}", "events", batch), NULL);
}

static void deliver_all(const struct events *events)
{
	for (unsigned i = 0; i < events->listeners->len; i++)
		deliver(events->listeners->pdata[i]);
}

static struct events *heard_events(const struct fabric *fabric)
{
	return fabric->events && fabric->events->listeners->len ? fabric->events : NULL;
}

void events_notice_cabling(struct fabric *fabric)
{
	struct events *events = heard_events(fabric);

	if (!events)
		return;
	compare(events, KIND_NODE, list_nodes(fabric));
	compare(events, KIND_LINK, list_links(events, false));
	deliver_all(events);
}

void events_notice_faults(struct fabric *fabric)
{
	struct events *events = heard_events(fabric);

	if (!events)
		return;
	compare(events, KIND_FAULT, list_faults(fabric));
	deliver_all(events);
}

/* Ports and managers change by management packets, which the supervisor does not see. */
static gboolean look(void *data)
{
	struct events *events = data;
	int64_t start_us = g_get_monotonic_time();
	json_t *sweeps = list_sweeps(events);

	/* In this order, a sweep's event follows those of the links that it made active. */
	ports_refresh(events->fabric);
	compare(events, KIND_NODE, list_nodes(events->fabric));
	compare(events, KIND_LINK, list_links(events, true));
	compare(events, KIND_SWEEP, sweeps);
	events_notice_faults(events->fabric);

	int64_t took_ms = (g_get_monotonic_time() - start_us) / G_TIME_SPAN_MILLISECOND;

	events->timer = g_timeout_add(
		(unsigned)CLAMP(REST_PER_LOOK * took_ms, LOOK_EVERY_MS, LOOK_AT_LEAST_EVERY_MS),
		look, events);
	return G_SOURCE_REMOVE;
}

static struct events *events_of(struct fabric *fabric)
{
	if (!fabric->events) {
		fabric->events = g_new0(struct events, 1);
		fabric->events->fabric = fabric;
		fabric->events->listeners = g_ptr_array_new_with_free_func(g_free);
	}
	return fabric->events;
}

static struct listener *find_listener(const struct api_call *call)
{
	const GPtrArray *listeners = events_of(call->fabric)->listeners;

	for (unsigned i = 0; i < listeners->len; i++)
		if (((struct listener *)listeners->pdata[i])->client == call->client)
			return listeners->pdata[i];
	return NULL;
}

static void remove_listener(void *data)
{
	struct events *events = ((struct listener *)data)->events;

	g_ptr_array_remove(events->listeners, data);
	if (!events->listeners->len)
		g_clear_handle_id(&events->timer, g_source_remove);
}

/* The caller listens from now, or from "after", until it hangs up. */
json_t *api_events(struct api_call *call, GError **error)
{
	struct events *events = events_of(call->fabric);
	uint64_t after = UINT64_MAX;

	if (!api_integer(call, "after", 0, INT64_MAX, &after, error))
		return NULL;
	if (find_listener(call))
		return json_object();

	struct listener *listener = g_new(struct listener, 1);

	*listener = (struct listener){ .events = events, .client = call->client };
	g_ptr_array_add(events->listeners, listener);
	client_on_hangup(call->client, remove_listener, listener);
	g_clear_handle_id(&events->timer, g_source_remove);
	look(events);
	listener->seen_id = MIN(after, events->last_id);
	return json_object();
}

/* Is answered when there are any. */
json_t *api_events_next(struct api_call *call, GError **error)
{
	struct listener *listener = find_listener(call);

	if (!listener) {
		error_input(error, "the call \"events\" must come first");
		return NULL;
	}
	listener->is_waiting = true;
	deliver(listener);
	return NULL;
}
