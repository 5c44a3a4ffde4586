#include "control/supervisor/stepper.h"

#include "control/supervisor/process.h"

/* Tables that send packets round in a loop would keep making room for ever. */
enum {
	CALLS_MAX = 50000
};

/* A packet in an output queue. */
struct target {
	struct topo_end end;
	unsigned vl;
	json_int_t bytes;
	const struct target *waiter; /* the one that needs the room that this one takes up */
};

struct stepper {
	struct fabric *fabric;
	struct step *step;
	bool has_arrived;
	unsigned sent, calls;
	GError *error;
};

bool stepper_read_sighting(const json_t *reply, struct sighting *sighting)
{
	return shard_decode(json_object_get(reply, "sighting"), sighting, sizeof(*sighting));
}

static json_t *ask(struct fabric *fabric, const char *call, const struct target *target,
		   GError **error)
{
	return process_call(fabric_process(fabric, target->end.node),
			    json_pack("{ss si si si sI}", "call", call, "node", target->end.node,
				      "port", target->end.port, "vl", target->vl, "bytes",
				      target->bytes),
			    error);
}

static bool is_over(const struct stepper *stepper)
{
	return stepper->has_arrived || stepper->error || stepper->calls > CALLS_MAX;
}

static json_t *ask_for(struct stepper *stepper, const char *call, const struct target *target)
{
	stepper->calls++;
	return stepper->error ? NULL : ask(stepper->fabric, call, target, &stepper->error);
}

/* The same VL at the far end of the cable. */
static struct target far_end(const struct stepper *stepper, const struct target *target)
{
	return (struct target){ .end = topo_peer(stepper->fabric->topo, target->end),
				.vl = target->vl };
}

static bool is_waiting(const struct target *target)
{
	for (const struct target *waiter = target->waiter; waiter; waiter = waiter->waiter)
		if (topo_end_equal(waiter->end, target->end) && waiter->vl == target->vl)
			return true;
	return false;
}

static bool send_through(struct stepper *stepper, const struct target *target);

/* False if nothing could move. A queue that waits for itself is in a deadlock. */
/* NOLINTNEXTLINE(misc-no-recursion): one level for each switch of a path. */
static bool make_room(struct stepper *stepper, const struct target *waiter)
{
	const struct target input = far_end(stepper, waiter);
	g_autoptr(json_t) occupants = ask_for(stepper, "occupants", &input);
	unsigned sent_before = stepper->sent;
	json_t *occupant;
	size_t i;

	json_array_foreach(occupants, i, occupant) {
		struct target next = { .end.node = input.end.node, .waiter = waiter };

		json_unpack(occupant, "[iiI]", &next.end.port, &next.vl, &next.bytes);
		if (!is_waiting(&next) && send_through(stepper, &next))
			break;
	}
	return stepper->sent != sent_before;
}

/* Sends a queue's packets up to the target, and tells whether that has left. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool send_through(struct stepper *stepper, const struct target *target)
{
	const struct target input = far_end(stepper, target);

	while (!is_over(stepper)) {
		g_autoptr(json_t) pushed = ask_for(stepper, "push", target);
		g_autoptr(json_t) rested = ask_for(stepper, "rest", &input);
		int sent = 0, has_left = false, is_starved = false;

		json_unpack(pushed, "{si sb sb}", "sent", &sent, "has_left", &has_left,
			    "is_starved", &is_starved);
		stepper->sent += (unsigned)sent;
		stepper->has_arrived |= stepper_read_sighting(rested, &stepper->step->arrival);
		if (has_left || (!sent && !(is_starved && make_room(stepper, target))))
			return has_left;
	}
	return false;
}

static struct target target_of(const struct sighting *held, unsigned port)
{
	return (struct target){ .end = { held->input.node, port },
				.vl = held->standing.vl,
				.bytes = shard_address(held->standing.bytes) };
}

bool stepper_step(struct fabric *fabric, const struct sighting *held, struct step *step,
		  GError **error)
{
	struct stepper stepper = { .fabric = fabric, .step = step };
	const struct target target = target_of(held, held->standing.port);
	struct target input = far_end(&stepper, &target);

	step->arrival = *held;
	step->arrival.input = input.end;
	step->arrival.fate = FATE_LOST;
	input.bytes = target.bytes;
	json_decref(ask_for(&stepper, "await", &input));
	step->has_left = send_through(&stepper, &target) || stepper.has_arrived;
	step->others_sent = stepper.sent - MIN(stepper.sent, step->has_left);
	input.bytes = 0;
	json_decref(ask(fabric, "await", &input, NULL));
	if (stepper.error)
		g_propagate_error(error, stepper.error);
	return !stepper.error;
}

bool stepper_find(struct fabric *fabric, const struct sighting *held, unsigned port,
		  struct standing *standing, GError **error)
{
	const struct target target = target_of(held, port);
	g_autoptr(json_t) reply = ask(fabric, "find", &target, error);

	return shard_decode(reply, standing, sizeof(*standing));
}
