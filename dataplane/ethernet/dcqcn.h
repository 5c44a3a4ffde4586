/* DCQCN's reaction point: a queue pair cuts its rate for each CNP, and recovers as time passes. */
#pragma once

#include "dataplane/adapter/qp.h"

/* Makes it the policy of an adapter's port. */
void dcqcn_enable(struct port *port);
/* A CNP has come for the queue pair. */
void dcqcn_slow_down(struct qp *qp);
