/* A report as one HTML file that needs no other file, no script and no network. */
#pragma once

#include <jansson.h>

/* From sim_report(), with its plots. Free with g_free(). */
char *sim_page(const json_t *report);
/* From one such report for each contender of compare.h, by its key. */
char *sim_comparison_page(const json_t *comparison);
/* From sim_acceptance(), with "topology" added. */
char *sim_checklist_page(const json_t *report);
