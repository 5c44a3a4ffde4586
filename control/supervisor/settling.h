/* Answering a call that has changed the fabric, once its subnet managers have caught up. */
#pragma once

#include "control/supervisor/server.h"

/*
 * What the handler returns. Takes over `result`, and adds "settled": false if the call has
 * "no_wait", or if the managers take too long. With "links", it adds the state of the cable in the
 * port of that name.
 */
json_t *settling_answer(struct api_call *call, json_t *result);
