/* Playing a script. */
#include "control/sim/script.h"
#include "topo/lookup.h"

struct played_fault {
	struct cable_fault fault;
	bool is_cleared;
	uint64_t packets, hits; /* at the ends that no longer have it */
};

struct flapping {
	struct sim_player *player;
	uint32_t cable;
	struct sim_flap flap; /* its count goes down */
	struct timer timer;
};

struct sim_player {
	struct sim_fabric *fabric;
	const struct sim_change *next, *end;
	ps_t origin_ps;
	struct timer timer;
	GArray *faults; /* struct played_fault */
	GPtrArray *flappings;
};

static struct played_fault *played_at(const struct sim_player *player, unsigned index)
{
	return &g_array_index(player->faults, struct played_fault, index);
}

static struct port *port_at(const struct sim_player *player, const struct played_fault *played,
			    unsigned side)
{
	return sim_fabric_port(player->fabric, played->fault.ends[side]);
}

static void clear_played(void *played)
{
	cable_fault_clear(&((struct played_fault *)played)->fault);
}

static void add_fault(struct sim_player *player, const struct cable_fault *fault)
{
	const struct lid_names names = { .resolve = sim_fabric_resolve, .context = player->fabric };
	struct played_fault played = { .fault = *fault };

	json_incref(played.fault.settings);
	cable_fault_resolve(&played.fault, &names, NULL);
	for (unsigned side = 0; side < 2; side++)
		cable_fault_put(&played.fault, side, port_at(player, &played, side));
	g_array_append_val(player->faults, played);
}

static void add_tally(const struct sim_player *player, struct played_fault *played, unsigned side)
{
	const struct fault *end = fault_find(port_at(player, played, side), played->fault.id);

	played->packets += end ? end->packets : 0;
	played->hits += end ? end->hits : 0;
}

static void take_off(struct sim_player *player, struct played_fault *played, unsigned side)
{
	add_tally(player, played, side);
	fault_remove(port_at(player, played, side), played->fault.id);
}

/* TOPO_NONE stands for any cable, and 0 for any id. */
static void clear_faults(struct sim_player *player, uint32_t cable, unsigned id)
{
	for (unsigned i = 0; i < player->faults->len; i++) {
		struct played_fault *played = played_at(player, i);

		if ((id && played->fault.id != id) ||
		    (cable != TOPO_NONE &&
		     topo_port_at(player->fabric->topo, played->fault.ends[0])->cable != cable))
			continue;
		played->is_cleared = true;
		for (unsigned side = 0; side < 2; side++)
			take_off(player, played, side);
	}
}

static void put_on(struct sim_player *player, struct played_fault *played, unsigned side)
{
	cable_fault_put(&played->fault, side, port_at(player, played, side));
}

static void visit_faults_of(struct sim_player *player, uint32_t node,
			    void (*visit)(struct sim_player *player, struct played_fault *played,
					  unsigned side))
{
	for (unsigned i = 0; i < player->faults->len; i++)
		for (unsigned side = 0; side < 2; side++)
			if (!played_at(player, i)->is_cleared &&
			    played_at(player, i)->fault.ends[side].node == node)
				visit(player, played_at(player, i), side);
}

static void switch_node(struct sim_player *player, uint32_t node, bool is_on)
{
	if (!is_on) {
		sim_fabric_kill(player->fabric, node);
	} else if (player->fabric->is_dead[node]) {
		visit_faults_of(player, node, take_off);
		sim_fabric_start(player->fabric, node);
		visit_faults_of(player, node, put_on);
	}
}

static void switch_nodes(struct sim_player *player, const struct sim_change *change)
{
	bool is_on = change->kind == SIM_NODE_START;

	if (change->host == TOPO_NONE) {
		switch_node(player, change->node, is_on);
		return;
	}

	const struct topo_host *host = &player->fabric->topo->hosts[change->host];

	for (unsigned i = 0; i < host->adapter_count; i++)
		switch_node(player, host->adapters[i], is_on);
}

static void flip(struct timer *timer)
{
	struct flapping *flapping = owner_of(timer, struct flapping, timer);
	struct sim_fabric *fabric = flapping->player->fabric;
	struct sim_flap *flap = &flapping->flap;
	bool comes_up = fabric->is_pulled[flapping->cable];

	sim_fabric_set_link(fabric, flapping->cable, comes_up);
	if (!comes_up || !flap->count || --flap->count)
		timer_start(sim_fabric_timers(fabric), timer,
			    sim_fabric_now(fabric) + (comes_up ? flap->up_ps : flap->down_ps));
}

static void free_flapping(void *data)
{
	g_autofree struct flapping *flapping = data;

	timer_stop(sim_fabric_timers(flapping->player->fabric), &flapping->timer);
}

/* Each of down, up and flap ends the flapping before it. */
static void move_cable(struct sim_player *player, const struct sim_change *change)
{
	for (unsigned i = player->flappings->len; i--;)
		if (((struct flapping *)player->flappings->pdata[i])->cable == change->cable)
			g_ptr_array_remove_index(player->flappings, i);
	sim_fabric_set_link(player->fabric, change->cable, change->kind == SIM_LINK_UP);
	if (change->kind != SIM_LINK_FLAP)
		return;

	struct flapping *flapping = g_new(struct flapping, 1);

	*flapping = (struct flapping){ player, change->cable, change->flap, { .fire = flip } };
	g_ptr_array_add(player->flappings, flapping);
	timer_start(sim_fabric_timers(player->fabric), &flapping->timer,
		    sim_fabric_now(player->fabric) + change->flap.down_ps);
}

static void apply(struct sim_player *player, const struct sim_change *change)
{
	sim_fabric_note(player->fabric, change->words);
	switch (change->kind) {
	case SIM_LINK_DOWN:
	case SIM_LINK_UP:
	case SIM_LINK_FLAP:
		move_cable(player, change);
		break;
	case SIM_LINK_SET:
		sim_fabric_set_rate(player->fabric, change->cable, &change->link);
		break;
	case SIM_NODE_KILL:
	case SIM_NODE_START:
		switch_nodes(player, change);
		break;
	case SIM_FAULT_ADD:
		add_fault(player, &change->fault);
		break;
	case SIM_FAULT_CLEAR:
		clear_faults(player, change->cable, change->fault.id);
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
		.flappings = g_ptr_array_new_with_free_func(free_flapping),
	};
	g_array_set_clear_func(player->faults, clear_played);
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
	clear_faults(player, TOPO_NONE, 0);
	g_ptr_array_unref(player->flappings);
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
		struct played_fault played = *played_at(player, i);

		for (unsigned side = 0; side < 2; side++)
			add_tally(player, &played, side);
		json_array_append_new(rows,
				      cable_fault_describe(&played.fault, player->fabric->topo,
							   played.packets, played.hits));
	}
	return rows;
}
