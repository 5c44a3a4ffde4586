/* The process that writes one capture's rings to its output, so that no node waits for that. */
#pragma once

#include "control/api/channel.h"
#include "dataplane/live/tap.h"
#include "pcap/sink.h"

struct recorder_plan {
	int channel_fd, output_fd;
	int tap_fds[TAP_FDS];
	struct capture_options options;
};

/*
 * Replies once when the output is open. It replies again with its totals, and returns, when its
 * limit is reached, a write fails, or the channel has a message or closes. Point 2n is link n from
 * a to b, and point 2n + 1 from b to a.
 */
int recorder_main(const struct recorder_plan *plan);
