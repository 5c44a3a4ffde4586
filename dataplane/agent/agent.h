/* A node's own management agents: the SMA, which sets it up, and the PMA, which reads counters. */
#pragma once

#include "dataplane/node/node.h"
#include "dataplane/wire/frame.h"
#include "dataplane/wire/mad.h"

struct agent;

struct agent *agent_create(struct node *node);
void agent_destroy(struct agent *agent);

/* Copies the MAD out of a datagram for QP0 or QP1, if it holds one that belongs there. */
enum drop agent_unpack(union mad *mad, const struct frame *frame);

/* Whether a request is for the agents, whoever else may be listening. */
bool agent_serves(const union mad *mad);
/*
 * Turns a request that came in by `arrival` into its response, with an error status if the agents
 * do not serve it. False for what is never answered, such as a trap.
 */
bool agent_answer(struct agent *agent, struct port *arrival, union mad *mad);

void agent_set_is_sm(struct agent *agent, const struct port *port, bool is_sm);
