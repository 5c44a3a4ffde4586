/* A sighting in words. */
#pragma once

#include <jansson.h>

#include "control/debug/sighting.h"
#include "dataplane/dissect/describe.h"

/* A stop of a journey, as docs/debugging.md defines it. Its "text" is an array of sentences. */
json_t *story_tell(const struct sighting *sighting, const struct topo *topo,
		   const struct lid_names *names);
