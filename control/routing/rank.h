/*
 * Up/down orders. Each gives the switches distinct ranks such that all but one root in each
 * connected part have a neighbour of lower rank. Paths that never go up after going down then join
 * every pair of switches, and cannot close a credit loop.
 */
#pragma once

#include "control/routing/net.h"

/* Breadth first from the leaf with the most end ports. */
void route_rank_by_distance(struct route_net *net);

/*
 * For a fat-tree. Ranks by tier would leave spines unable to reach each other, and a leaf unable to
 * reach a spine whose cable it has lost. So the root is a leaf, the switches above it follow from
 * the bottom up, and the others from the top down. A switch that this leaves out, for want of a
 * cable, follows the highest switch below it. Paths over the top of the tree all stay allowed, and
 * the few that must turn at the bottom do so at switches ranked before their parents.
 */
void route_rank_by_tier(struct route_net *net);

/* No order at all, which allows every turn. */
void route_rank_all_equal(struct route_net *net);
