/* What the checks of `why` share. */
#pragma once

#include "control/debug/why.h"
#include "topo/lookup.h"

struct inquiry {
	const struct snapshot *before, *after;
	const struct topo *topo;
	ps_t memory_ps;
	json_t *findings;
	unsigned omitted;
	GStringChunk *texts;
};

/* Adds a finding, and returns it; or NULL, which the next two accept, if its kind has plenty. */
json_t *inquiry_find(struct inquiry *inquiry, const char *kind, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
void inquiry_blame_port(struct inquiry *inquiry, json_t *finding, struct topo_end end);
void inquiry_blame_node(struct inquiry *inquiry, json_t *finding, uint32_t node);

/* These texts last as long as the inquiry. */
const char *inquiry_text(struct inquiry *inquiry, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *inquiry_port(struct inquiry *inquiry, struct topo_end end);
/* "h1", or "h1/ib1:1" for a host with several ports. */
const char *inquiry_end(struct inquiry *inquiry, struct topo_end end);
/* The same, or "LID 99" if nobody in the subnet of `near` has it. */
const char *inquiry_lid(struct inquiry *inquiry, struct topo_end near, uint16_t lid);
/* "1 packet", "2 packets". */
const char *inquiry_count(struct inquiry *inquiry, uint64_t count, const char *noun);
/* "a", "a and b", or "a, b, c and 7 more". */
const char *inquiry_list(struct inquiry *inquiry, const GPtrArray *texts);

void why_check_cabling(struct inquiry *inquiry);
void why_check_nodes(struct inquiry *inquiry);
void why_check_links(struct inquiry *inquiry);
void why_check_tables(struct inquiry *inquiry);
void why_check_drops(struct inquiry *inquiry);
void why_check_deadlock(struct inquiry *inquiry);
void why_check_congestion(struct inquiry *inquiry);
