/* The tiers, pods and rails of any topology, worked out from its cabling alone. */
#pragma once

#include "topo/model.h"

/*
 * Tiers, pods and rails count from 0; people see pods from 1.
 *
 * A leaf, in tier 0, is a switch with hosts whose cables lead towards the other hosts; any other
 * switch's tier is its distance from the nearest leaf, though a spine that has lost its leaves
 * stays a spine. A pod is what stays joined, by cables between tiers or by hosts with several
 * adapters, when the switches at the top are taken away. Pods are in the order of their first
 * hosts, and those without hosts come last.
 */
typedef struct topo_tiers {
	/* By node. */
	uint32_t *tier; /* TOPO_NONE for all but switches */
	uint32_t *pod;	/* an end node has its host's or its switch's; TOPO_NONE at the top */
	uint32_t *rail; /* the one that most of the ports below it are on, or TOPO_NONE */

	uint32_t *host_pod; /* by host; TOPO_NONE if it hangs on no switch of a pod */
	uint32_t tier_count;
	uint32_t pod_count;
} topo_tiers;

struct topo_tiers *topo_tiers_new(const struct topo *topo);
void topo_tiers_free(struct topo_tiers *tiers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(topo_tiers, topo_tiers_free)

struct topo_tier_name {
	char text[sizeof("tier 4294967295")];
};

/* "leaf", "spine", "core", then "tier 4" and so on, by value. */
struct topo_tier_name topo_tier_name(uint32_t tier);
