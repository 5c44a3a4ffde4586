/*
 * Which station has which IP address. A station is a host's port on Ethernet. Its number indexes
 * the switches' tables, and stands in for its LID within an adapter; it is never on the wire.
 */
#pragma once

#include <glib.h>
#include <netinet/in.h>
#include <stdint.h>

enum {
	NO_STATION = 0
};

/* One serves all the nodes of a driver, and does not change once they have it. */
struct directory;

struct directory *directory_new(void);
struct directory *directory_ref(struct directory *directory);
void directory_unref(struct directory *directory);

typedef struct directory directory_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(directory_t, directory_unref)

/* An IPv4 address comes in its IPv6 form. */
void directory_add(struct directory *directory, uint16_t station, struct in6_addr address);
uint16_t directory_find(const struct directory *directory, const struct in6_addr *address);
/* The first address that the station was given; 0.0.0.0 if it has none. */
struct in6_addr directory_address(const struct directory *directory, uint16_t station);

/* The switches of one `subnet` send what is for this prefix to a gateway's station. */
struct directory_route {
	uint32_t subnet;
	struct in6_addr prefix;
	unsigned prefix_bits;
	uint16_t gateway;
};

void directory_add_route(struct directory *directory, struct directory_route route);
/* That of the first route which fits, or NO_STATION. */
uint16_t directory_find_gateway(const struct directory *directory, uint32_t subnet,
				const struct in6_addr *address);
