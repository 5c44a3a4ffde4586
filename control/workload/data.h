/*
 * What a rank sends from and receives into. Unchecked, that is hollow. In a checked collective it
 * is a real buffer of integers; in a checked pattern, noise that is compared as it arrives.
 */
#pragma once

#include "control/workload/kind.h"
#include "dataplane/transport/hollow_memory.h"

/* What arrives at an address with this bit is added to the buffer, and not copied over it. */
#define DATA_ADDS (UINT64_C(1) << 62)
#define DATA_ADDRESS_END (2 * DATA_ADDS)

struct data {
	struct hollow_memory hollow;
	struct memory real;
	uint32_t *words;
	uint64_t *corrupt;
};

/* Returns its address space, or NULL. It counts what it finds wrong in `corrupt`. */
struct memory *data_init(struct data *data, const struct workload *workload, unsigned rank,
			 uint64_t *corrupt, GError **error);
void data_clear(struct data *data);

/* Once all has arrived: checks a collective's result, if it has not yet, and frees it. */
void data_verify(struct data *data, const struct workload *workload, unsigned rank);

/* A packet's worth of a rank's integers. With a sum of weights, they are the sums. */
uint32_t data_weight(unsigned rank);
void data_make(uint8_t *payload, uint64_t offset, unsigned size, uint32_t weight);
bool data_matches(const uint8_t *payload, uint64_t offset, unsigned size, uint32_t weight);

/* Where a flow of a pattern starts, at both of its ends. Each flow has noise of its own. */
uint64_t data_flow_address(unsigned flow);
