#include "control/routing/verify_groups.h"

#include "control/routing/groups.h"

enum progress {
	UNSEEN,
	ON_PATH,
	DONE,
};

/* A switch, for the LID in hand. */
struct visit {
	struct port_mask allowed; /* the group and the static port */
	struct port_mask untried;
	uint8_t progress;
	bool has_group;
};

/* Depth first, from every switch that has an end port. */
struct search {
	const struct route_graph *graph;
	const struct route_tables *tables;
	struct port_mask *waits;
	struct route_choice_report *report;
	uint16_t lid;
	struct visit *visits;
	uint32_t *path;
	uint32_t depth;
};

static struct port_mask ports_of(const struct ib_port_mask *mask)
{
	struct port_mask ports;
	be64_t words[PORT_MASK_WORDS];

	memcpy(words, mask, sizeof(words));
	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		ports.words[i] = be64toh(words[G_N_ELEMENTS(words) - 1 - i]);
	return ports;
}

static void enter(struct search *search, uint32_t sw)
{
	const struct route_groups *groups = search->tables->groups;
	uint8_t number = route_group_numbers(groups, sw)[search->lid];
	struct port_mask allowed = ports_of(route_group_mask(groups, sw, number));

	port_mask_add(&allowed, route_lookup(search->tables, sw, search->lid));
	search->visits[sw] = (struct visit){ allowed, allowed, ON_PATH, number != 0 };
	search->path[search->depth++] = sw;
}

static bool take_untried(struct visit *visit, uint8_t *port)
{
	for (unsigned i = 0; i < PORT_MASK_WORDS; i++) {
		uint64_t *word = &visit->untried.words[i];

		if (*word) {
			*port = (uint8_t)(64 * i + (unsigned)__builtin_ctzll(*word));
			*word &= *word - 1;
			return true;
		}
	}
	return false;
}

static void note_fault(struct search *search, struct route_place place, enum route_outcome outcome)
{
	struct route_choice_report *report = search->report;

	if (report->broken_count++)
		return;
	report->fault = place;
	report->dlid = search->lid;
	report->outcome = outcome;
}

static void try_port(struct search *search, uint32_t sw, uint8_t port)
{
	struct route_place next, place = { sw, ROUTE_SWITCH, port };
	enum route_outcome outcome = route_step_by(search->graph, sw, port, search->lid, &next);

	search->report->count += search->visits[sw].has_group;
	if (next.kind == ROUTE_SWITCH) {
		struct port_mask *waits = &search->waits[route_port_id(search->graph, sw, port)];
		const struct visit *there = &search->visits[next.index];

		if (there->progress == ON_PATH)
			outcome = ROUTE_FORWARDING_LOOP;
		else if (there->progress == UNSEEN)
			enter(search, next.index);
		port_mask_join(waits, &there->allowed);
	}
	if (outcome != ROUTE_DELIVERED)
		note_fault(search, place, outcome);
}

static void search_from(struct search *search, uint32_t start)
{
	enter(search, start);
	while (search->depth) {
		uint32_t sw = search->path[search->depth - 1];
		uint8_t port;

		if (take_untried(&search->visits[sw], &port)) {
			try_port(search, sw, port);
		} else {
			search->visits[sw].progress = DONE;
			search->depth--;
		}
	}
}

/* A source that has no route at all is for the static check to report. */
static void search_lid(struct search *search)
{
	const struct route_graph *graph = search->graph;

	for (uint32_t sw = 0; sw < graph->switch_count; sw++)
		search->visits[sw].progress = UNSEEN;
	for (uint32_t sw = 0; sw < graph->switch_count; sw++)
		if (graph->switches[sw].end_port_count && search->visits[sw].progress == UNSEEN &&
		    route_lookup(search->tables, sw, search->lid) != ROUTE_NO_PORT)
			search_from(search, sw);
}

void route_verify_groups(const struct route_graph *graph, const struct route_tables *tables,
			 struct port_mask *waits, struct route_report *report)
{
	g_autofree struct visit *visits = g_new0(struct visit, graph->switch_count);
	g_autofree uint32_t *path = g_new(uint32_t, graph->switch_count);
	struct search search = { graph, tables, waits, &report->choices, 0, visits, path, 0 };

	for (search.lid = 1; search.lid <= graph->top_lid; search.lid++)
		if (route_lid_owner(graph, search.lid).kind == ROUTE_END_PORT)
			search_lid(&search);
}
