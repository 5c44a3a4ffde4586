#include "control/supervisor/debugger.h"

#include "control/api/member.h"
#include "control/assembly/filter_names.h"
#include "control/debug/story.h"
#include "control/supervisor/calls.h"
#include "control/supervisor/naming.h"
#include "control/supervisor/ports.h"
#include "control/supervisor/process.h"
#include "control/supervisor/stepper.h"
#include "topo/lookup.h"

struct debugger {
	json_t *breakpoints; /* as the state lists them, with the "lids" of their filters */
	unsigned last_id;

	bool is_at_rest; /* every process has stopped for this pause */
	json_t *journey;
	struct sighting held;
	struct topo *topo; /* that `held` is in; NULL if no packet is held */
};

static struct debugger *debugger_of(struct fabric *fabric)
{
	if (!fabric->debugger) {
		fabric->debugger = g_new0(struct debugger, 1);
		fabric->debugger->breakpoints = json_array();
		fabric->debugger->journey = json_array();
	}
	return fabric->debugger;
}

static void let_go(struct debugger *debugger)
{
	g_clear_pointer(&debugger->topo, topo_free);
}

static json_t *tell(struct fabric *fabric, const struct sighting *seen)
{
	struct topo_end port = seen->input;

	port.port = port.port ?: seen->standing.port;
	ports_refresh(fabric);

	g_autoptr(naming) lids = naming_new(fabric, topo_port_at(fabric->topo, port)->subnet);

	return story_tell(seen, fabric->topo, &lids->names);
}

/* Adds a stop to the journey, with the queue and the credit as they are now that all is at rest. */
static json_t *hold(struct fabric *fabric, const struct sighting *seen)
{
	struct debugger *debugger = fabric->debugger;
	struct standing now;

	let_go(debugger);
	debugger->held = *seen;
	if (seen->fate == FATE_QUEUED &&
	    stepper_find(fabric, seen, seen->standing.port, &now, NULL) && now.is_found) {
		debugger->held.standing = now;
		debugger->topo = topo_ref(fabric->topo);
	}

	json_t *stop = tell(fabric, &debugger->held);

	json_object_update_new(
		stop, json_pack("{sn si sb}", "breakpoint", "others_sent", 0, "stuck", false));
	json_array_append_new(debugger->journey, stop);
	return stop;
}

/* The array's size if there is none. */
static size_t find_breakpoint(const struct debugger *debugger, json_int_t id)
{
	json_t *breakpoint;
	size_t i;

	json_array_foreach(debugger->breakpoints, i, breakpoint)
		if (member_integer(breakpoint, "id") == id)
			break;
	return i;
}

static void note_hit(const struct debugger *debugger, json_t *stop, json_t *id)
{
	json_t *breakpoint = json_array_get(debugger->breakpoints,
					    find_breakpoint(debugger, json_integer_value(id)));
	json_t *hits = json_object_get(breakpoint, "hits");

	json_integer_set(hits, json_integer_value(hits) + 1);
	json_object_set(stop, "breakpoint", id);
}

/*
 * A breakpoint stops the clock without a word, so every call starts here. After one round nobody
 * sends any more, and after the second nothing is left on the cables.
 */
static struct debugger *catch_up(struct fabric *fabric)
{
	struct debugger *debugger = debugger_of(fabric);

	if (debugger->topo != fabric->topo)
		let_go(debugger);
	if (debugger->is_at_rest || !fabric_is_paused(fabric))
		return debugger;

	g_autoptr(json_t) replies = processes_call(fabric, json_pack("{ss}", "call", "rest"));
	struct sighting seen;
	json_t *reply;
	size_t i;

	json_decref(processes_call(fabric, json_pack("{ss}", "call", "rest")));
	debugger->is_at_rest = true;
	json_array_foreach(replies, i, reply)
		if (stepper_read_sighting(reply, &seen))
			note_hit(debugger, hold(fabric, &seen),
				 json_object_get(reply, "breakpoint"));
	return debugger;
}

json_t *api_debugger(struct api_call *call, GError **error)
{
	const struct debugger *debugger = catch_up(call->fabric);
	json_t *breakpoints = json_deep_copy(debugger->breakpoints), *breakpoint;
	size_t i;

	json_array_foreach(breakpoints, i, breakpoint)
		json_object_del(breakpoint, "lids");
	return json_pack("{sb sI so so sb}", "paused", debugger->is_at_rest, "time_us",
			 (json_int_t)(fabric_now(call->fabric) / PS_PER_US), "breakpoints",
			 breakpoints, "journey", json_deep_copy(debugger->journey), "held",
			 debugger->topo != NULL);
}

static void keep_oldest(struct sighting *oldest, const json_t *reply)
{
	struct sighting seen;

	if (stepper_read_sighting(reply, &seen) &&
	    (!oldest->standing.is_found || seen.standing.since_ps < oldest->standing.since_ps))
		*oldest = seen;
}

/* Starts a journey with the packet that has waited longest at some ports, or with NULL at any. */
static bool pick(struct fabric *fabric, const GArray *ends)
{
	g_autoptr(json_t) replies =
		ends ? json_array() : processes_call(fabric, json_pack("{ss}", "call", "pick"));
	struct sighting oldest = { 0 };

	for (unsigned i = 0; ends && i < ends->len; i++) {
		struct topo_end end = g_array_index(ends, struct topo_end, i);
		json_t *request =
			json_pack("{ss si si}", "call", "pick", "node", end.node, "port", end.port);

		json_array_append_new(
			replies, process_call(fabric_process(fabric, end.node), request, NULL));
	}
	for (size_t i = 0; i < json_array_size(replies); i++)
		keep_oldest(&oldest, json_array_get(replies, i));
	if (!oldest.standing.is_found)
		return false;
	json_array_clear(fabric->debugger->journey);
	hold(fabric, &oldest);
	return true;
}

json_t *api_pause(struct api_call *call, GError **error)
{
	struct fabric *fabric = call->fabric;
	g_autoptr(GArray) ends = NULL;

	if (api_has(call, "node") && !(ends = api_ports(call, "node", error)))
		return NULL;
	if (clock_stop(fabric->clock))
		fabric_log(fabric, "paused");
	catch_up(fabric);
	if (ends && !pick(fabric, ends)) {
		error_failed(
			error,
			"the fabric is paused, but no packet waits at %s; `ibemu queues` shows where some do",
			api_text(call, "node", NULL));
		return NULL;
	}
	return api_debugger(call, error);
}

json_t *api_resume(struct api_call *call, GError **error)
{
	struct fabric *fabric = call->fabric;
	struct debugger *debugger = catch_up(fabric);

	if (debugger->is_at_rest) {
		debugger->is_at_rest = false;
		let_go(debugger);
		json_array_clear(debugger->journey);
		fabric_log(fabric, "resumed");
		clock_start(fabric->clock);
		processes_ping(fabric, NULL);
	}
	return api_debugger(call, error);
}

static bool check_held(struct fabric *fabric, GError **error)
{
	const struct debugger *debugger = catch_up(fabric);

	if (!debugger->is_at_rest)
		return error_failed(
			error,
			"the fabric is running; `ibemu pause` stops it now, and `ibemu break FILTER` at a packet");
	if (debugger->topo)
		return true;
	if (json_array_size(debugger->journey))
		return error_failed(
			error,
			"the packet's journey is over; `ibemu pause NODE` holds another, and `ibemu resume` goes on");
	return pick(fabric, NULL) ||
	       error_failed(
		       error,
		       "no packet is in the fabric; `ibemu break FILTER` and `ibemu resume` wait for one");
}

/* The copy at the call's "port", if it names one. A link that goes down discards its queues. */
static bool choose_copy(const struct api_call *call, struct debugger *debugger, GError **error)
{
	struct sighting *held = &debugger->held;
	const struct topo_node *node = &call->fabric->topo->nodes[held->input.node];
	uint64_t port = held->standing.port;
	struct standing now;

	if (!api_integer(call, "port", 1, node->port_count, &port, error) ||
	    !stepper_find(call->fabric, held, (unsigned)port, &now, error))
		return false;
	if (now.is_found) {
		held->standing = now;
		return true;
	}
	if (port != held->standing.port)
		return error_input(error, "no copy of the packet waits at %s:%u", node->name,
				   (unsigned)port);
	let_go(debugger);
	return error_failed(error, "the packet was discarded when the link of %s:%u went down",
			    node->name, (unsigned)port);
}

static void note_step(json_t *stop, const struct step *step)
{
	json_t *text = json_object_get(stop, "text");

	json_object_update_new(stop, json_pack("{si sb}", "others_sent", step->others_sent, "stuck",
					       !step->has_left));
	if (!step->has_left)
		json_array_append_new(
			text,
			json_string(
				"It cannot move, and neither can what is in its way; `ibemu why` looks for the cause."));
	else if (step->others_sent)
		json_array_insert_new(
			text, 0,
			json_sprintf("Other packets had to make %u hop%s to clear its way.",
				     step->others_sent, step->others_sent == 1 ? "" : "s"));
}

json_t *api_step(struct api_call *call, GError **error)
{
	struct fabric *fabric = call->fabric;
	struct debugger *debugger = debugger_of(fabric);
	struct step step;

	if (!check_held(fabric, error) || !choose_copy(call, debugger, error) ||
	    !stepper_step(fabric, &debugger->held, &step, error))
		return NULL;
	if (!step.has_left) {
		step.arrival = debugger->held;
		json_array_remove(debugger->journey, json_array_size(debugger->journey) - 1);
	}
	note_step(hold(fabric, &step.arrival), &step);
	return api_debugger(call, error);
}

static json_t *breakpoints_request(const struct debugger *debugger)
{
	return json_pack("{ss sO}", "call", "breakpoints", "breakpoints", debugger->breakpoints);
}

void debugger_restore(struct process *process)
{
	if (process->fabric->debugger)
		json_decref(process_call(process, breakpoints_request(process->fabric->debugger),
					 NULL));
}

static json_t *publish_breakpoints(struct api_call *call, GError **error)
{
	json_decref(processes_call(call->fabric, breakpoints_request(call->fabric->debugger)));
	return api_debugger(call, error);
}

static const char *find_owner(const struct api_call *call, GError **error)
{
	g_autofree char *name = api_node_name(call, "node", error);

	if (!name)
		return NULL;
	/* A LID gives the name of a port. */
	if (g_ascii_isdigit(*api_text(call, "node", NULL)))
		name[strcspn(name, ":")] = '\0';

	uint32_t node = topo_find_node(call->fabric->topo, name, error);

	return node == TOPO_NONE ? NULL : topo_owner_name(call->fabric->topo, node);
}

json_t *api_break_add(struct api_call *call, GError **error)
{
	struct debugger *debugger = catch_up(call->fabric);
	const struct lid_names names = { .resolve = ports_resolve, .context = call->fabric };
	const char *filter = api_text(call, "filter", error), *owner = NULL;

	if (!filter || (api_has(call, "node") && !(owner = find_owner(call, error))))
		return NULL;
	ports_refresh(call->fabric);

	json_t *lids = filter_names_look_up(filter, &names, error);

	if (!lids)
		return NULL;
	json_array_append_new(debugger->breakpoints,
			      json_pack("{si ss ss? si so}", "id", ++debugger->last_id, "filter",
					filter, "node", owner, "hits", 0, "lids", lids));
	return publish_breakpoints(call, error);
}

json_t *api_break_clear(struct api_call *call, GError **error)
{
	struct debugger *debugger = catch_up(call->fabric);
	uint64_t id = 0;

	if (!api_integer(call, "id", 1, UINT32_MAX, &id, error))
		return NULL;
	if (!id) {
		json_array_clear(debugger->breakpoints);
	} else if (json_array_remove(debugger->breakpoints,
				     find_breakpoint(debugger, (json_int_t)id)) < 0) {
		error_input(error, "there is no breakpoint %u; see `ibemu break list`",
			    (unsigned)id);
		return NULL;
	}
	return publish_breakpoints(call, error);
}

bool debugger_admits(const struct api_call *call, const char *name, GError **error)
{
	static const char *const waiting[] = { "traffic",     "sm-start",     "guest-plan",
					       "guest-start", "guest-attach", NULL };

	if (!fabric_is_paused(call->fabric) ||
	    !(g_strv_contains(waiting, name) ||
	      (g_str_equal(name, "trace") && api_flag(call, "send"))))
		return true;
	return error_failed(
		error,
		"the fabric is paused, and this needs packets to move; `ibemu resume` first");
}
