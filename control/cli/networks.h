/* Shows what several reports say of subnets, gateways and cables that do not link. */
#pragma once

#include <jansson.h>

/* The tables "by_subnet" and "gateways", each after an empty line, if they have rows. */
void networks_show(const json_t *report);
/* A line for each of the cables that has a "reason". */
void networks_show_reasons(const json_t *cables);
