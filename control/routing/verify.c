#include "control/routing/verify.h"

#include "control/routing/verify_groups.h"

/* Where the tables take a packet from one switch, for the LID in hand. */
struct fate {
	uint32_t next;	  /* a switch, or ROUTE_NO_INDEX */
	uint32_t length;  /* of the rest of the path, in switches; 0 if it is not delivered */
	uint32_t sources; /* how many end ports send through the switch */
	uint8_t port;
	bool settled;
	bool visited;
};

struct check {
	const struct route_graph *graph;
	const struct route_tables *tables;
	struct route_report *report;
	struct port_mask *data_waits; /* from paths between end ports */
	struct port_mask *all_waits;

	/* By switch. */
	uint32_t *senders; /* its end ports that have a LID */
	struct fate *fates;
	bool *cut_off; /* it fails to reach some LID of the destination in hand */

	uint32_t *order; /* the switches, each after its `next` unless they loop */
	uint32_t *stack;
};

static void look_up(struct check *check, uint16_t lid)
{
	for (uint32_t sw = 0; sw < check->graph->switch_count; sw++) {
		struct route_place next;
		enum route_outcome outcome =
			route_step(check->graph, check->tables, sw, lid, &next);

		check->fates[sw] = (struct fate){
			.next = next.kind == ROUTE_SWITCH ? next.index : ROUTE_NO_INDEX,
			.length = next.kind != ROUTE_SWITCH && outcome == ROUTE_DELIVERED,
			.sources = check->senders[sw],
			.port = route_lookup(check->tables, sw, lid),
		};
	}
}

/* Sets every `length`, following each entry once. A loop meets a length that is still 0. */
static void settle(struct check *check)
{
	struct fate *fates = check->fates;
	uint32_t count = 0;

	for (uint32_t start = 0; start < check->graph->switch_count; start++) {
		uint32_t depth = 0;

		for (uint32_t sw = start; sw != ROUTE_NO_INDEX && !fates[sw].settled;
		     sw = fates[sw].next) {
			fates[sw].settled = true;
			check->stack[depth++] = sw;
		}
		while (depth) {
			uint32_t sw = check->order[count++] = check->stack[--depth];

			if (fates[sw].next != ROUTE_NO_INDEX && fates[fates[sw].next].length)
				fates[sw].length = fates[fates[sw].next].length + 1;
			check->cut_off[sw] |= fates[sw].length == 0;
		}
	}
}

/* Packets hold buffers whether or not they arrive, so broken paths count too. */
static void record_waits(struct check *check, uint32_t sw, bool between_end_ports)
{
	for (struct fate *fate = &check->fates[sw]; fate->next != ROUTE_NO_INDEX && !fate->visited;
	     sw = fate->next, fate = &check->fates[sw]) {
		uint32_t id = route_port_id(check->graph, sw, fate->port);

		fate->visited = true;
		port_mask_add(&check->all_waits[id], check->fates[fate->next].port);
		if (between_end_ports)
			port_mask_add(&check->data_waits[id], check->fates[fate->next].port);
	}
}

static void check_lid(struct check *check, uint16_t lid, bool of_end_port)
{
	look_up(check, lid);
	settle(check);
	for (uint32_t sw = 0; sw < check->graph->switch_count; sw++)
		if (check->senders[sw])
			record_waits(check, sw, of_end_port);
	for (uint32_t sw = 0; of_end_port && sw < check->graph->switch_count; sw++)
		record_waits(check, sw, false);
}

static void measure_paths(struct check *check, bool count_them)
{
	struct route_report *report = check->report;

	for (uint32_t i = check->graph->switch_count; i-- > 0;) {
		uint32_t sw = check->order[i];
		const struct fate *fate = &check->fates[sw];

		if (check->senders[sw])
			report->longest_path = MAX(report->longest_path, fate->length);
		if (count_them && fate->length > 1) {
			report->paths[route_port_id(check->graph, sw, fate->port)] += fate->sources;
			check->fates[fate->next].sources += fate->sources;
		}
	}
}

static uint16_t base_lid(const struct route_graph *graph, struct route_place place)
{
	return place.kind == ROUTE_SWITCH ? graph->switches[place.index].lid
					  : graph->end_ports[place.index].lid;
}

static unsigned lid_count(const struct route_graph *graph, struct route_place place)
{
	return place.kind == ROUTE_SWITCH ? 1 : 1u << graph->end_ports[place.index].lmc;
}

/* Adds the pair to the examples if it is broken. */
static void try_pair(const struct check *check, struct route_reach *reach,
		     struct route_place source, struct route_place destination)
{
	const struct route_graph *graph = check->graph;
	struct route_broken_pair pair = { .source = source, .destination = destination };
	g_autoptr(GArray) hops = g_array_new(false, false, sizeof(struct route_hop));

	for (unsigned i = 0; i < lid_count(graph, destination) && !pair.outcome; i++) {
		g_array_set_size(hops, 0);
		pair.dlid = base_lid(graph, destination) + i;
		pair.outcome =
			route_walk(graph, check->tables, base_lid(graph, source), pair.dlid, hops);
	}
	if (pair.outcome == ROUTE_DELIVERED)
		return;
	if (hops->len) {
		struct route_hop last = g_array_index(hops, struct route_hop, hops->len - 1);

		pair.fault = (struct route_place){ last.sw, ROUTE_SWITCH, last.out_port };
	}
	reach->examples[reach->example_count++] = pair;
}

/* Records that `reached` of the sources of one kind reach `destination`, and finds some others. */
static void tally(const struct check *check, struct route_reach *reach, enum route_kind kind,
		  struct route_place destination, uint32_t reached)
{
	const struct route_graph *graph = check->graph;
	uint32_t count = kind == ROUTE_SWITCH ? graph->switch_count : graph->end_port_count;
	uint32_t pair_count = count - (destination.kind == kind);

	reach->pair_count += pair_count;
	reach->broken_count += pair_count - reached;
	for (uint32_t i = 0;
	     reached < pair_count && i < count && reach->example_count < ROUTE_MAX_EXAMPLES; i++) {
		struct route_place source = { .index = i, .kind = kind };

		if (!route_place_equal(source, destination))
			try_pair(check, reach, source, destination);
	}
}

static uint32_t count_senders_that_reach(const struct check *check)
{
	uint32_t count = 0;

	for (uint32_t sw = 0; sw < check->graph->switch_count; sw++)
		count += check->cut_off[sw] ? 0 : check->senders[sw];
	return count;
}

static uint32_t count_switches_that_reach(const struct check *check)
{
	uint32_t count = 0;

	for (uint32_t sw = 0; sw < check->graph->switch_count; sw++)
		count += !check->cut_off[sw] && check->graph->switches[sw].lid;
	return count;
}

static void check_destination(struct check *check, struct route_place destination)
{
	uint16_t lid = base_lid(check->graph, destination);
	bool is_end_port = destination.kind == ROUTE_END_PORT;

	for (uint32_t sw = 0; sw < check->graph->switch_count; sw++)
		check->cut_off[sw] = lid == 0;
	for (unsigned i = 0; lid && i < lid_count(check->graph, destination); i++) {
		check_lid(check, lid + i, is_end_port);
		if (is_end_port)
			measure_paths(check, i == 0);
	}
}

static bool has_back_to_back_sender(const struct route_graph *graph, uint32_t index)
{
	const struct route_end_port *port = &graph->end_ports[index];

	return port->lid && port->peer.kind == ROUTE_END_PORT && port->peer.index != index &&
	       graph->end_ports[port->peer.index].lid;
}

static void check_end_port(struct check *check, uint32_t index)
{
	const struct route_end_port *port = &check->graph->end_ports[index];
	struct route_place place = { .index = index, .kind = ROUTE_END_PORT };
	bool is_sender = port->lid && port->peer.kind == ROUTE_SWITCH;

	/* What a port sends to itself does not enter the fabric. */
	if (is_sender)
		check->senders[port->peer.index]--;
	check_destination(check, place);
	tally(check, &check->report->end_ports, ROUTE_END_PORT, place,
	      count_senders_that_reach(check) + has_back_to_back_sender(check->graph, index));
	tally(check, &check->report->switches, ROUTE_SWITCH, place,
	      count_switches_that_reach(check));
	if (is_sender)
		check->senders[port->peer.index]++;
}

static void check_switch(struct check *check, uint32_t sw)
{
	struct route_place place = { .index = sw, .kind = ROUTE_SWITCH };

	check_destination(check, place);
	tally(check, &check->report->switches, ROUTE_END_PORT, place,
	      count_senders_that_reach(check));
}

static void check_groups(struct check *check)
{
	route_verify_groups(check->graph, check->tables, check->data_waits, check->report);
	for (uint32_t id = 0; id < check->graph->port_id_count; id++)
		port_mask_join(&check->all_waits[id], &check->data_waits[id]);
}

static void find_extremes(const struct route_graph *graph, struct route_report *report)
{
	for (uint32_t sw = 0; sw < graph->switch_count; sw++) {
		for (unsigned port = 1; port <= graph->switches[sw].port_count; port++) {
			struct route_place peer = route_peer(graph, sw, port);
			uint32_t paths = report->paths[route_port_id(graph, sw, port)];
			bool first = report->busiest.kind == ROUTE_NOTHING;

			if (peer.kind != ROUTE_SWITCH || peer.index == sw)
				continue;
			if (first || paths < report->min_paths)
				report->min_paths = paths;
			if (first || paths > report->max_paths) {
				report->max_paths = paths;
				report->busiest = (struct route_place){ sw, ROUTE_SWITCH, port };
			}
		}
	}
}

static void check_open(struct check *check)
{
	const struct route_graph *graph = check->graph;

	check->data_waits = g_new0(struct port_mask, graph->port_id_count);
	check->all_waits = g_new0(struct port_mask, graph->port_id_count);
	check->senders = g_new0(uint32_t, graph->switch_count);
	check->fates = g_new(struct fate, graph->switch_count);
	check->cut_off = g_new(bool, graph->switch_count);
	check->order = g_new(uint32_t, graph->switch_count);
	check->stack = g_new(uint32_t, graph->switch_count);
	for (uint32_t i = 0; i < graph->end_port_count; i++)
		if (graph->end_ports[i].lid && graph->end_ports[i].peer.kind == ROUTE_SWITCH)
			check->senders[graph->end_ports[i].peer.index]++;
}

static void check_close(struct check *check)
{
	g_free(check->data_waits);
	g_free(check->all_waits);
	g_free(check->senders);
	g_free(check->fates);
	g_free(check->cut_off);
	g_free(check->order);
	g_free(check->stack);
}

struct route_report *route_verify(const struct route_graph *graph,
				  const struct route_tables *tables)
{
	struct route_report *report = g_new0(struct route_report, 1);
	struct check check = { .graph = graph, .tables = tables, .report = report };

	report->paths = g_new0(uint32_t, graph->port_id_count);
	check_open(&check);
	for (uint32_t i = 0; i < graph->end_port_count; i++)
		check_end_port(&check, i);
	for (uint32_t sw = 0; sw < graph->switch_count; sw++)
		check_switch(&check, sw);
	if (tables->groups)
		check_groups(&check);
	find_extremes(graph, report);
	report->credit_loop = route_find_credit_loop(graph, check.data_waits);
	report->management_loop = report->credit_loop->len
					  ? g_array_new(false, false, sizeof(struct route_place))
					  : route_find_credit_loop(graph, check.all_waits);
	check_close(&check);
	return report;
}

void route_report_free(struct route_report *report)
{
	if (!report)
		return;
	g_array_unref(report->credit_loop);
	g_array_unref(report->management_loop);
	g_free(report->paths);
	g_free(report);
}
