/* The words and defaults on which the reader and the writer of our YAML agree. Private to topo/. */
#pragma once

#include "topo/policy.h"

enum {
	TOPO_DEFAULT_SWITCH_PORTS = 64,
	TOPO_MIN_RATE_CODE = 2,
};

/* Before a GUID among a partition's members: the topology need not have that port. */
#define TOPO_YAML_ANY_PORT "port "

extern const char *const topo_yaml_audiences[TOPO_AUDIENCE_COUNT];

/* From TOPO_MIN_RATE_CODE on; NULL ends the list. */
extern const char *const topo_yaml_rates[];

/* What an empty `qos` section gives: the tables of a new port. */
struct topo_qos topo_yaml_default_qos(void);
