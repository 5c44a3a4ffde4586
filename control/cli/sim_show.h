/* The reports of `sim` as tables for people. */
#pragma once

#include <jansson.h>

void sim_show_report(const json_t *report);
void sim_show_comparison(const json_t *comparison);
void sim_show_checklist(const json_t *report);
