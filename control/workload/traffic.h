/* Built-in load: numbered datagrams, every byte of which the receiver checks. */
#pragma once

#include "dataplane/adapter/ud.h"

/* Each packet starts with its number. */
enum {
	TRAFFIC_SIZE_MIN = 8
};

struct traffic_target {
	uint16_t lid;
	uint32_t qpn;
};

/* Targets take turns, a message each, until either limit is reached. */
struct traffic_plan {
	const struct traffic_target *targets;
	unsigned target_count;
	uint64_t message_size;
	unsigned mtu;		/* a longer message takes several packets */
	uint64_t message_count; /* for each target; 0 for no limit */
	ps_t duration_ps;	/* PS_NEVER for no limit */
	uint8_t sl;
};

/* Counts are of packets. */
struct traffic_tally {
	uint64_t sent, received, corrupt, reordered;
	uint64_t received_bytes; /* of payload */
	ps_t started_ps;	 /* PS_NEVER on a port that only receives */
	ps_t last_received_ps;
	bool is_sending;
};

#define TRAFFIC_TALLY_EMPTY ((struct traffic_tally){ .started_ps = PS_NEVER })

void traffic_tally_add(struct traffic_tally *sum, const struct traffic_tally *part);

/* Both ends of the traffic of one adapter port. It receives from the start. */
struct traffic;

/* NULL if the adapter has no queue pair left. */
struct traffic *traffic_open(struct port *port);
void traffic_close(struct traffic *traffic);

/* On a port that is no member it stays in the default partition, and so hears nothing. */
void traffic_use_partition(struct traffic *traffic, uint16_t pkey);

/* Where others must send to reach it. */
struct traffic_target traffic_address(const struct traffic *traffic);

/* Once only. Copies the plan. */
void traffic_start(struct traffic *traffic, const struct traffic_plan *plan);

const struct traffic_tally *traffic_tally(const struct traffic *traffic);
