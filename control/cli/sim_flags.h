/* The flags of the sim command, and which of them go together. */
#pragma once

#include "control/cli/capture.h"
#include "control/cli/launch_flags.h"
#include "control/cli/workload_flags.h"

extern const struct flag flag_acceptance, flag_html, flag_switch_latency, flag_cable_length,
	flag_at, flag_print, flag_link, flag_packets, flag_top, flag_details;

#define CAPTURE_REFINEMENTS \
	&flag_link, &flag_filter, &flag_snaplen, &flag_packets, &flag_once, &flag_link_packets
#define CAPTURE_FLAGS &flag_write, &flag_print, CAPTURE_REFINEMENTS, &flag_capture

/* Refuses flags that contradict each other, and an output that would replace another file. */
bool sim_flags_check(const struct call *call, GError **error);

/* Whether packets take the report's place on standard output. */
bool sim_flags_capture_to_stdout(const struct call *call);
