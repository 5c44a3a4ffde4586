/* DCQCN's reaction point: a queue pair cuts its rate for each CNP, and recovers as time passes. */
#pragma once

#include "dataplane/adapter/qp.h"

/* The notification point sends a queue pair at most one CNP in this time. */
#define DCQCN_CNP_INTERVAL_PS (10 * PS_PER_US)

/* Makes it the policy of an adapter's port. */
void dcqcn_enable(struct port *port);
/* A CNP has come for the queue pair. */
void dcqcn_slow_down(struct qp *qp);
/* As a share of the link's. */
double dcqcn_rate(struct qp *qp);
