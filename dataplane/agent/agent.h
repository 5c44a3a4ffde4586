/* A node's own management agents: for its set-up (SMA), counters (PMA) and congestion control. */
#pragma once

#include "dataplane/node/node.h"
#include "dataplane/wire/frame.h"
#include "dataplane/wire/mad.h"

struct agent;

/* Sends a trap from an end port to its subnet manager. */
typedef void agent_sender(struct port *port, const union mad *trap);

struct agent *agent_create(struct node *node, agent_sender *send);
void agent_destroy(struct agent *agent);

/* Copies the MAD out of a datagram for QP0 or QP1, if it holds one that belongs there. */
enum drop agent_unpack(union mad *mad, const struct frame *frame);

/* Whether a request is for the agents, whoever else may be listening. */
bool agent_serves(const union mad *mad);
/*
 * Turns a request that came in by `arrival` into its response, with an error status if the agents
 * do not serve it. False for what is never answered, such as a trap or a wrong M_Key.
 */
bool agent_answer(struct agent *agent, struct port *arrival, union mad *mad, uint16_t source_lid);
/* For the adapter's own driver, which needs no M_Key. */
void agent_answer_driver(struct agent *agent, struct port *port, union mad *mad);

/* It raises trap 144. */
void agent_set_is_sm(struct agent *agent, struct port *port, bool is_sm);
bool agent_is_sm(const struct agent *agent, const struct port *port);
/* Raises a switch's trap 128. */
void agent_report_link_change(struct agent *agent);
/* For a packet that an end port has dropped: raises trap 257 or 258, if that was for a key. */
void agent_report_drop(struct agent *agent, struct port *port, const struct pkt *pkt,
		       enum drop drop);
/* Whether it was a TrapRepress, which ends the end port's trap if it has that TID. */
bool agent_take_repress(struct agent *agent, const struct port *port, const union mad *mad);
