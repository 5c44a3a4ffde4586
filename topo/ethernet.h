/* The link layers, and what a topology asks of its Ethernet switches and adapters. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum topo_link_layer {
	TOPO_INFINIBAND,
	TOPO_ETHERNET,
};

/* NULL ends the list. */
extern const char *const topo_link_layer_names[];

bool topo_parse_link_layer(const char *text, enum topo_link_layer *layer, GError **error);

enum topo_ethernet_key {
	TOPO_PFC,	      /* 0 or 1 */
	TOPO_PFC_THRESHOLD,   /* bytes */
	TOPO_HEADROOM,	      /* bytes; unless it is given, each port has what its cable needs */
	TOPO_QUEUE_LIMIT,     /* bytes */
	TOPO_ECN,	      /* 0 or 1 */
	TOPO_ECN_MIN,	      /* bytes */
	TOPO_ECN_MAX,	      /* bytes */
	TOPO_ECN_PROBABILITY, /* per cent */
	TOPO_DCQCN,	      /* 0 or 1 */
	TOPO_ETHERNET_KEYS,
};

/* As in a file. NULL ends the list. */
extern const char *const topo_ethernet_keys[TOPO_ETHERNET_KEYS + 1];

/* Zeroed, it asks for the defaults. */
struct topo_ethernet {
	unsigned given; /* a bit for each key */
	unsigned values[TOPO_ETHERNET_KEYS];
};

static inline bool topo_ethernet_has(const struct topo_ethernet *settings,
				     enum topo_ethernet_key key)
{
	return settings->given >> key & 1;
}

/* As given, or else the default. */
unsigned topo_ethernet_value(const struct topo_ethernet *settings, enum topo_ethernet_key key);
/* Takes "true" or "off", "64K", or "20%", as the key needs. */
bool topo_ethernet_set(struct topo_ethernet *settings, enum topo_ethernet_key key, const char *text,
		       GError **error);
/* The value in words. One that was given is as topo_ethernet_set() takes it. */
char *topo_ethernet_text(const struct topo_ethernet *settings, enum topo_ethernet_key key);
/* Whether the values go together. */
bool topo_ethernet_check(const struct topo_ethernet *settings, GError **error);
