/* The speed and width that a request asks of a cable, for either driver. */
#pragma once

#include <jansson.h>

#include "dataplane/base/error.h"
#include "topo/model.h"

/* Changes what the request's "speed" and "width" give. */
bool cable_read_rate(const json_t *request, struct topo_link *link, GError **error);

/* The same, starting from the cable in `end`, whose own rate it may not exceed. */
bool cable_read_lower_rate(const json_t *request, const struct topo *topo, struct topo_end end,
			   struct topo_link *link, GError **error);
