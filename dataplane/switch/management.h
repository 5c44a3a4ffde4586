/* Port 0: where packets for the switch itself meet its management agents. */
#pragma once

#include "dataplane/agent/agent.h"
#include "dataplane/switch/switch.h"

/* Answers or passes on a packet from `input`, or says why not. The caller keeps the packet. */
enum drop switch_manage(struct ib_switch *sw, struct port *input, const struct pkt *pkt);
agent_sender switch_send_trap;
