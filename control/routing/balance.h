/*
 * Evens out the paths between end ports where d-mod-k alone cannot: on trees with parts missing,
 * and on what is no tree. Tables that are already even are left as they are.
 */
#pragma once

#include "control/routing/choices.h"
#include "control/routing/tables.h"

typedef struct route_balance route_balance;

struct route_balance *route_balance_new(struct route_choices *choices, struct route_tables *tables);
void route_balance_free(struct route_balance *balance);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(route_balance, route_balance_free)

/* Counts the paths to the end ports of the choices' present target, whose entries are filled. */
void route_balance_count(struct route_balance *balance);

/* Once all are counted, moves table entries from crowded links to their other choices. */
void route_balance_improve(struct route_balance *balance);
