#include "control/sim/script.h"

#include "topo/lookup.h"

struct played_fault {
	const struct cable_fault *fault;
	bool is_cleared;
	uint64_t packets, hits; /* once it is */
};

struct sim_player {
	struct sim_fabric *fabric;
	const struct sim_change *next, *end;
	ps_t origin_ps;
	struct timer timer;
	GArray *faults; /* struct played_fault */
};

static void clear_change(void *change)
{
	g_free(((struct sim_change *)change)->words);
}

GArray *sim_script_new(void)
{
	GArray *script = g_array_new(false, false, sizeof(struct sim_change));

	g_array_set_clear_func(script, clear_change);
	return script;
}

static bool read_kind(struct sim_change *change, const json_t *request, GError **error)
{
	static const char *const calls[] = {
		[SIM_LINK_DOWN] = "link-down",	   [SIM_LINK_UP] = "link-up",
		[SIM_NODE_KILL] = "node-kill",	   [SIM_FAULT_ADD] = "fault-add",
		[SIM_FAULT_CLEAR] = "fault-clear",
	};
	const char *call = json_string_value(json_object_get(request, "call"));

	for (change->kind = 0; change->kind < G_N_ELEMENTS(calls); change->kind++)
		if (!g_strcmp0(call, calls[change->kind]))
			return true;
	return error_input(error, "that changes nothing; the report lists the faults");
}

/* A host's name means all of its adapters. */
static bool read_node(struct sim_change *change, const struct topo *topo, const char *name,
		      GError **error)
{
	change->node = topo_find_node(topo, name, error);
	if (change->node == TOPO_NONE)
		return false;
	change->host = strchr(name, '/') ? TOPO_NONE : topo->nodes[change->node].host;
	return true;
}

static bool read_cable(struct sim_change *change, const struct topo *topo, const char *name,
		       GError **error)
{
	struct topo_end *ends = change->fault.ends;

	if (!topo_find_port(topo, name, &ends[0], error) || !cable_find_peer(topo, ends, error))
		return false;
	change->cable = topo_port_at(topo, ends[0])->cable;
	return true;
}

static unsigned count_faults(const GArray *script)
{
	unsigned count = 0;

	for (unsigned i = 0; i < script->len; i++)
		count += g_array_index(script, struct sim_change, i).kind == SIM_FAULT_ADD;
	return count;
}

bool sim_script_add(GArray *script, const struct topo *topo, ps_t at_ps, const json_t *request,
		    const char *words, GError **error)
{
	struct sim_change change = { .at_ps = at_ps, .cable = TOPO_NONE };
	const char *port = json_string_value(json_object_get(request, "port"));
	const char *node = json_string_value(json_object_get(request, "node"));
	unsigned place = script->len;

	change.fault.id = count_faults(script) + 1;
	if (!read_kind(&change, request, error) ||
	    (node && !read_node(&change, topo, node, error)) ||
	    (port && !read_cable(&change, topo, port, error)) ||
	    (change.kind == SIM_FAULT_ADD && !cable_fault_read(&change.fault, request, error)))
		return false;
	change.words = g_strdup(words);
	while (place && g_array_index(script, struct sim_change, place - 1).at_ps > at_ps)
		place--;
	g_array_insert_val(script, place, change);
	return true;
}

static void add_fault(struct sim_player *player, const struct cable_fault *fault)
{
	const struct played_fault played = { .fault = fault };

	for (unsigned side = 0; side < 2; side++) {
		const struct fault end = cable_fault_at(fault, side);

		fault_add(sim_fabric_port(player->fabric, fault->ends[side]), &end);
	}
	g_array_append_val(player->faults, played);
}

/* A copy of `played`, with the counts so far. */
static struct played_fault tally(const struct sim_player *player, struct played_fault played)
{
	for (unsigned side = 0; !played.is_cleared && side < 2; side++) {
		struct port *port = sim_fabric_port(player->fabric, played.fault->ends[side]);
		const struct fault *end = *fault_find(port, played.fault->id);

		played.packets += end->packets;
		played.hits += end->hits;
	}
	return played;
}

static void clear_faults(struct sim_player *player, uint32_t cable)
{
	for (unsigned i = 0; i < player->faults->len; i++) {
		struct played_fault *played =
			&g_array_index(player->faults, struct played_fault, i);
		const struct topo_end *ends = played->fault->ends;

		if (cable != TOPO_NONE &&
		    topo_port_at(player->fabric->topo, ends[0])->cable != cable)
			continue;
		*played = tally(player, *played);
		played->is_cleared = true;
		for (unsigned side = 0; side < 2; side++)
			fault_remove(sim_fabric_port(player->fabric, ends[side]),
				     played->fault->id);
	}
}

static void kill_node(struct sim_fabric *fabric, const struct sim_change *change)
{
	if (change->host == TOPO_NONE) {
		sim_fabric_kill(fabric, change->node);
		return;
	}

	const struct topo_host *host = &fabric->topo->hosts[change->host];

	for (unsigned i = 0; i < host->adapter_count; i++)
		sim_fabric_kill(fabric, host->adapters[i]);
}

static void apply(struct sim_player *player, const struct sim_change *change)
{
	sim_fabric_note(player->fabric, change->words);
	switch (change->kind) {
	case SIM_LINK_DOWN:
	case SIM_LINK_UP:
		sim_fabric_set_link(player->fabric, change->cable, change->kind == SIM_LINK_UP);
		break;
	case SIM_NODE_KILL:
		kill_node(player->fabric, change);
		break;
	case SIM_FAULT_ADD:
		add_fault(player, &change->fault);
		break;
	case SIM_FAULT_CLEAR:
		clear_faults(player, change->cable);
		break;
	}
}

static void play(struct timer *timer)
{
	struct sim_player *player = owner_of(timer, struct sim_player, timer);
	ps_t elapsed_ps = sim_fabric_now(player->fabric) - player->origin_ps;

	while (player->next != player->end && player->next->at_ps <= elapsed_ps)
		apply(player, player->next++);
	if (player->next != player->end)
		timer_start(sim_fabric_timers(player->fabric), timer,
			    player->origin_ps + player->next->at_ps);
}

struct sim_player *sim_player_start(struct sim_fabric *fabric, const GArray *script)
{
	struct sim_player *player = g_new(struct sim_player, 1);

	*player = (struct sim_player){
		.fabric = fabric,
		.origin_ps = sim_fabric_now(fabric),
		.timer.fire = play,
		.faults = g_array_new(false, false, sizeof(struct played_fault)),
	};
	if (script && script->len) {
		player->next = &g_array_index(script, struct sim_change, 0);
		player->end = player->next + script->len;
	}
	play(&player->timer);
	return player;
}

void sim_player_end(struct sim_player *player)
{
	timer_stop(sim_fabric_timers(player->fabric), &player->timer);
	clear_faults(player, TOPO_NONE);
	g_array_unref(player->faults);
	g_free(player);
}

unsigned sim_player_changes_left(const struct sim_player *player)
{
	return player->next ? (unsigned)(player->end - player->next) : 0;
}

json_t *sim_player_faults(const struct sim_player *player)
{
	json_t *rows = json_array();

	for (unsigned i = 0; i < player->faults->len; i++) {
		const struct played_fault played =
			tally(player, g_array_index(player->faults, struct played_fault, i));

		json_array_append_new(rows, cable_fault_describe(played.fault, player->fabric->topo,
								 played.packets, played.hits));
	}
	return rows;
}
