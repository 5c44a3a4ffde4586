/* The OpenSMs that `up` has started. They are not the supervisor's children. */
#pragma once

#include "control/supervisor/fabric.h"
#include "topo/match.h"

struct opensm {
	uint32_t node;
	pid_t pid;
	int pid_fd; /* -1 if it had already ended */
	char *log;
	off_t log_read; /* how far, for `engine` */
	char *engine;
};

/* `started` is NULL, or lists the "node", "pid" and "log" of each. */
void opensms_adopt(struct fabric *fabric, const json_t *started);

/* Renumbers them, and forgets those whose host goes. */
void opensms_follow(struct fabric *fabric, const struct topo_match *change);

/* One whose host has died manages nothing, even if it lingers. */
bool opensm_is_running(const struct fabric *fabric, const struct opensm *opensm);
/* NULL unless one is running on that host. */
const struct opensm *opensms_find(const struct fabric *fabric, uint32_t host);

/* The engine that last made its tables; NULL if its log does not say. */
const char *opensm_engine(struct opensm *opensm);
