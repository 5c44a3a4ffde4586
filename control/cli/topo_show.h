/* The reports of `topo check` and `topo diff`, as people read them. */
#pragma once

#include <jansson.h>

void topo_check_show(const json_t *report);
void topo_diff_show(const json_t *report);

/* The report's list of each kind of difference, by enum topo_change. */
extern const char *const topo_diff_keys[];
