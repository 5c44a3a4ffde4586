/* A topology's link layer and Ethernet's settings, as reports give them under either driver. */
#pragma once

#include <jansson.h>

#include "topo/model.h"

/* Sets "link_layer", which may be "mixed"; and for Ethernet "ethernet", and alone its "routing". */
void assembly_report_link_layer(json_t *report, const struct topo *topo);
