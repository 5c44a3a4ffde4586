/* A running capture: taps in the processes that send on its links, and a recorder. */
#pragma once

#include "control/supervisor/server.h"
#include "pcap/sink.h"

struct capture_order {
	/* Cables, as uint32_t; or for Ethernet sides, their ports, as struct topo_end. */
	const GArray *links;
	bool is_guests_side;
	/* NULL, or the monitor port that the one link is mirrored to for now. */
	const char *monitor;
	struct capture_options options; /* all but the links and the origin */
	struct tap_options taps;	/* the flags only */
	int output_fd;			/* stays the caller's */
	ps_t duration_ps;		/* 0 for no limit */
	struct client *owner;		/* whose hanging up ends it; NULL for none */
};

/* Returns its id once every tap is in place, or 0. */
unsigned capture_start(struct fabric *fabric, const struct capture_order *order, GError **error);

/* Lets every capture go on without a process that has died. */
void captures_abandon(const struct process *process);
/* Has one that has started anew tap the same ports. */
void captures_resume(const struct process *process);
/* For one that has ended for good. */
void captures_forget(const struct process *process);
/* Moves the captures of monitor ports to the cables that those now mirror. */
void captures_follow_monitors(const struct fabric *fabric);

/* Completes every capture, and waits a short while for the recorders. */
void captures_end(struct fabric *fabric);

/* Fails as a detached capture did, if nobody has heard of that. */
bool captures_check(const struct fabric *fabric, GError **error);
