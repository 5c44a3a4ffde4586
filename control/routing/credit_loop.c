#include "control/routing/credit_loop.h"

enum mark {
	UNSEEN,
	ON_PATH,
	CLEARED,
};

/* Depth first, with its own stack: a path may be as long as the fabric has ports. */
struct search {
	const struct route_graph *graph;
	const struct port_mask *waits;
	GArray *path;	/* of struct route_place */
	uint8_t *marks; /* by port id */
	uint8_t *tried; /* by port id: the highest next port that has been followed */
};

static uint32_t id_of(const struct search *search, struct route_place place)
{
	return route_port_id(search->graph, place.index, place.port);
}

/* Sets `next` to a port that `id` waits on and that it has not yet been followed to. */
static bool follow(struct search *search, uint32_t id, struct route_place *next)
{
	*next = search->graph->peers[id];
	if (next->kind != ROUTE_SWITCH)
		return false;
	while (search->tried[id] < search->graph->switches[next->index].port_count) {
		next->port = ++search->tried[id];
		if (port_mask_has(&search->waits[id], next->port))
			return true;
	}
	return false;
}

static void enter(struct search *search, struct route_place place)
{
	search->marks[id_of(search, place)] = ON_PATH;
	g_array_append_val(search->path, place);
}

static void cut_path_before(GArray *path, struct route_place place)
{
	unsigned first = 0;

	while (!route_place_equal(g_array_index(path, struct route_place, first), place))
		first++;
	g_array_remove_range(path, 0, first);
}

/* Leaves a cycle in `path`, or nothing. */
static void search_from(struct search *search, struct route_place start)
{
	GArray *path = search->path;

	enter(search, start);
	while (path->len) {
		uint32_t id = id_of(search, g_array_index(path, struct route_place, path->len - 1));
		struct route_place next;

		if (!follow(search, id, &next)) {
			search->marks[id] = CLEARED;
			g_array_set_size(path, path->len - 1);
		} else if (search->marks[id_of(search, next)] == UNSEEN) {
			enter(search, next);
		} else if (search->marks[id_of(search, next)] == ON_PATH) {
			cut_path_before(path, next);
			return;
		}
	}
}

GArray *route_find_credit_loop(const struct route_graph *graph, const struct port_mask *waits)
{
	g_autofree uint8_t *marks = g_new0(uint8_t, graph->port_id_count);
	g_autofree uint8_t *tried = g_new0(uint8_t, graph->port_id_count);
	GArray *path = g_array_new(false, false, sizeof(struct route_place));
	struct search search = { graph, waits, path, marks, tried };

	for (uint32_t sw = 0; sw < graph->switch_count; sw++) {
		for (unsigned port = 1; port <= graph->switches[sw].port_count; port++) {
			struct route_place start = { sw, ROUTE_SWITCH, port };

			if (path->len == 0 && marks[id_of(&search, start)] == UNSEEN)
				search_from(&search, start);
		}
	}
	return path;
}
