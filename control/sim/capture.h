/* Captures in virtual time. Nothing is lost, and times count from the fabric's start. */
#pragma once

#include "control/sim/fabric.h"
#include "pcap/sink.h"

struct sim_capture_options {
	const char *path;	  /* "-" for standard output; classic pcap if it ends in .pcap */
	const char *const *links; /* names of nodes and ports, to NULL; none for every link */
	const char *filter;	  /* optional; names in it need their LIDs */
	unsigned snaplen;
	uint64_t packet_limit;
	bool once, link_packets;
	bool is_text; /* a line for each packet, whose time counts from the start of the capture */
};

struct sim_capture;

/* Records from now on. A fabric has one at most. Wrong options leave the file as it was. */
struct sim_capture *sim_capture_start(struct sim_fabric *fabric,
				      const struct sim_capture_options *options, GError **error);
/* Completes the file, and frees the capture. */
bool sim_capture_end(struct sim_capture *capture, uint64_t *packets, GError **error);
