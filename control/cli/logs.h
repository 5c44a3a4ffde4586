/* Reading a fabric's log. */
#pragma once

#include <jansson.h>
#include <stdio.h>

/* The events written since the last call, each with "time", "node" and "text". */
json_t *logs_read_events(FILE *log);
