/*
 * A port leaves a group some time after its last id does. The manager prunes the group's tree when
 * it hears of that, and its SMPs overtake data. On hardware the data is long gone by then, but here
 * the last packets that the id sent may still wait in a switch whose process has not run.
 */
#include "dataplane/node/slowdown.h"
#include "vm/verbs/ucma/internal.h"

#define GRACE_PS PS_PER_S

struct ucma_departure {
	struct ucma_rail *rail;
	union ib_gid mgid;
	unsigned join_state;
	struct timer timer;
	TAILQ_ENTRY(ucma_departure) link;
};

/* The administrator knows only ports, so it hears nothing while another id is a member. */
static bool is_wanted(const struct ucma_departure *departure)
{
	const struct ucma_membership *membership;

	TAILQ_FOREACH(membership, &departure->rail->memberships, rail_link)
		if (membership->join_state == departure->join_state &&
		    gids_equal(&membership->mgid, &departure->mgid))
			return true;
	return false;
}

static void depart(struct timer *timer)
{
	struct ucma_departure *departure = owner_of(timer, struct ucma_departure, timer);
	struct ucma_rail *rail = departure->rail;

	if (!is_wanted(departure))
		sa_leave(&rail->mad, NULL, &departure->mgid, departure->join_state);
	node_timer_stop(rail->port->node, timer);
	TAILQ_REMOVE(&rail->departures, departure, link);
	g_free(departure);
}

static struct ucma_departure *find_or_add(struct ucma_rail *rail, const union ib_gid *mgid,
					  unsigned join_state)
{
	struct ucma_departure *departure;

	TAILQ_FOREACH(departure, &rail->departures, link)
		if (departure->join_state == join_state && gids_equal(&departure->mgid, mgid))
			return departure;
	departure = g_new(struct ucma_departure, 1);
	*departure = (struct ucma_departure){
		.rail = rail, .mgid = *mgid, .join_state = join_state, .timer.fire = depart
	};
	TAILQ_INSERT_TAIL(&rail->departures, departure, link);
	return departure;
}

void ucma_rail_leave_later(struct ucma_rail *rail, const union ib_gid *mgid, unsigned join_state)
{
	struct node *node = rail->port->node;

	node_timer_start(node, &find_or_add(rail, mgid, join_state)->timer,
			 node_slowed_ps(node, GRACE_PS));
}

void ucma_rail_leave_now(struct ucma_rail *rail)
{
	for (struct ucma_departure *each = TAILQ_FIRST(&rail->departures), *next; each;
	     each = next) {
		next = TAILQ_NEXT(each, link);
		depart(&each->timer);
	}
}
