/* The forwarding tables that a switch really holds. */
#pragma once

#include "control/supervisor/fabric.h"

typedef struct switch_tables {
	uint8_t *ports; /* by LID */
	size_t size;
	json_t *multicast; /* rows for a report */

	/* For adaptive routing; NULL and 0 without. */
	json_t *groups;		/* lists of ports, by number */
	uint8_t *group_numbers; /* by LID */
	size_t group_number_count;
} switch_tables;

struct switch_tables *tables_fetch(const struct fabric *fabric, uint32_t node, GError **error);
void tables_free(struct switch_tables *tables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(switch_tables, tables_free)

/* A list of ports, or NULL if the LID has no group. */
json_t *tables_group(const struct switch_tables *tables, size_t lid);
