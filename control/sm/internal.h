/* What the manager's own files share. */
#pragma once

#include "control/sm/election.h"
#include "control/sm/groups.h"
#include "control/sm/reduction.h"
#include "control/sm/window.h"
#include "dataplane/wire/notice.h"

/* SubnetTimeout, and every path's PacketLifeTime: about a second, as a lifetime code. */
enum {
	SM_PACKET_LIFE = 18
};

/* Starts some work. The next step runs once its SMPs are answered and its routing job is done. */
typedef void sm_step(struct sm *sm);

struct sm_service {
	struct ib_service_record record;
	ps_t expiry_ps;
};

struct sm {
	struct port *port;
	struct sm_options options;
	/* The options' own; but without partitions there, one that has everyone in the default. */
	struct topo_policy policy;
	bool has_partitions;
	struct sm_election election;
	struct mad_client client;
	struct port_watcher watcher;
	struct sm_window window;

	sm_step *const *steps; /* those that are left, up to a NULL; itself NULL while idle */
	struct timer wake, sweep_again;
	bool sweep_is_wanted, is_sweeping, began_as_master, is_up;
	bool own_link_has_changed; /* since the last sweep began */
	/*
	 * Traps from these LIDs await a sweep.
	 * One that is partial asks only what they put in doubt.
	 */
	GHashTable *suspect_lids;
	bool is_partial;
	GQueue trusted_cables; /* ports whose far ends discovery has yet to copy */
	unsigned sweeps, failed_sweeps_in_a_row;
	char *failure; /* why this sweep or multicast update is not a success */
	char *notice;

	/* The administrator answers from `subnet`, until `found` has routes and takes its place. */
	struct sm_subnet *subnet, *found;
	struct sm_routing *routing;
	GHashTable *lid_owners; /* by port GUID, the LID that it last had, also once it is gone */

	struct sm_groups groups;
	/* Answers to joins and leaves: their tables are not yet sent, being sent, or in place. */
	GQueue answers_waiting, answers_covered, answers_leaving;
	GArray *services;
	GQueue readings;
	GArray *subscriptions;
	GArray *notices; /* that wait for the tables to be set, before they are reported */
	GQueue reports;
	struct sm_reductions reductions;
};

/* Runs steps until one has to wait. */
void sm_advance(struct sm *sm);
void sm_wake_soon(struct sm *sm);
/* Logs and keeps the first reason. The steps go on, unless sm_abandon_sweep() follows. */
void sm_fail(struct sm *sm, const char *format, ...) G_GNUC_PRINTF(2, 3);
void sm_abandon_sweep(struct sm *sm);
/* Drops all that only a master knows. */
void sm_forget_subnet(struct sm *sm);

/* For traps and SMInfo. False if another client of the port has taken those methods. */
bool sm_listen(struct sm *sm);
/* Asks for a partial sweep. */
void sm_suspect(struct sm *sm, uint16_t lid);
/* Turns the suspect LIDs into suspect nodes. False if a partial sweep will not do. */
bool sm_mark_suspects(struct sm *sm);

/* The end port's entry for that partition, with its membership bit; 0 if it is no member. */
uint16_t sm_port_pkey(const struct sm *sm, const struct sm_port *port, uint16_t pkey);
bool sm_enforces_partitions(const struct sm *sm, const struct sm_port *port);

/* In the order of a sweep. */
sm_step sm_discover, sm_find_rivals, sm_elect, sm_take_office, sm_assign_lids, sm_route,
	sm_set_tables, sm_set_adaptive, sm_set_partitions, sm_set_qos, sm_arm_ports,
	sm_activate_switches, sm_activate_adapters, sm_set_congestion_control, sm_set_multicast,
	sm_check_reductions, sm_set_reductions, sm_answer_members, sm_answer_reductions,
	sm_send_reports, sm_recheck_sweep;
/* Like the last of those, after a change of multicast tables alone. */
sm_step sm_recheck_update;
/* A Set, or a Get of discovery, is on its way through that port, which may be NULL. */
void sm_note_route(struct sm *sm, struct sm_port *through);

/* A block of a switch's linear table is being set, which leaves its LIDs without groups. */
void sm_forget_groups(struct sm_node *node, unsigned first_lid);

/* Leaves a routing job to free itself. */
void sm_route_disown(struct sm *sm);

/* Sends `response` once the multicast tables show the groups as they are now. */
void sm_hold_answer(struct sm *sm, const struct mad_message *response);
bool sm_can_hold_answer(const struct sm *sm);
void sm_free_answers(struct sm *sm);

void sm_subscriptions_init(struct sm *sm);
void sm_forget_subscriptions(struct sm *sm);
/* For a subnet that has just entered service. Ports that have left lose their subscriptions. */
void sm_subscriptions_follow(struct sm *sm, const struct sm_subnet *before);
/* Tells those who have subscribed, once the switches hold any tables that are due. */
void sm_notify(struct sm *sm, const struct ib_notice *notice);
/* One of the manager's own notices, about a port or a group. */
void sm_notify_of_gid(struct sm *sm, uint16_t trap_number, const void *gid);
