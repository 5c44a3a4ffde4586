/*
 * Where a generator builds. Every cable takes the lowest free ports, so the order of laying is the
 * port plan. Private to topo/.
 */
#pragma once

#include "topo/builder.h"

enum {
	TOPO_MAX_GENERATOR_KEYS = 5
};

struct topo_site {
	struct topo_builder *builder;
	GError *error; /* the first; nothing is built after it, so a shape reads as plain loops */
	unsigned values[TOPO_MAX_GENERATOR_KEYS]; /* in the order of the generator's keys */
	bool mini;
	struct topo_link host_link;
	struct topo_link uplink; /* between switches */
};

/* Adds `stem`1 to `stem`N and returns the first; the others follow it. */
uint32_t site_add_switches(struct topo_site *site, const char *stem, unsigned count,
			   unsigned ports);
/* Lays `count` parallel uplinks. */
void site_join(struct topo_site *site, uint32_t a, uint32_t b, unsigned count);
/* Lays one uplink between given ports. */
void site_join_ports(struct topo_site *site, struct topo_end a, struct topo_end b);
/* Gives the host with this index, from 0, one more adapter, cabled to `leaf`. */
void site_attach_host(struct topo_site *site, unsigned index, uint32_t leaf);

/* Two tiers. Leaves form groups, with a leaf for each rail, and each meets every spine. */
struct site_leaf_spine {
	unsigned leaves, spines, rails;
	unsigned hosts;	  /* on each leaf */
	unsigned uplinks; /* from each leaf to each spine */
	unsigned spine_ports;
};

void site_build_leaf_spine(struct topo_site *site, struct site_leaf_spine shape);
