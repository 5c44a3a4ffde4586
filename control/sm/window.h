/* The manager's SMPs: a queue of them, of which only a window is on the wire. */
#pragma once

#include "control/sm/subnet.h"
#include "dataplane/adapter/mad.h"

struct sm;

/* VL15 has no flow control, so this must be well under what a port can queue on it. */
enum {
	SM_WINDOW = 64
};

#define SM_SMP_TIMEOUT_PS (200 * PS_PER_MS)

/* `data` is the attribute as answered. */
typedef void sm_handler(struct sm *sm, struct sm_port *port, const void *data);

struct sm_smp {
	struct sm_port *port;
	bool is_probe;	   /* for whatever is beyond `port`, and not for its own node */
	bool is_for_rival; /* whose silence is no fault of its node */
	uint8_t method;
	uint16_t attribute;
	uint32_t modifier;
	sm_handler *handler; /* optional; not called after a failure */
	uint8_t data[UMAD_LEN_SMP_DATA];
	STAILQ_ENTRY(sm_smp) link;
	/* If not 0, it is no SMP but a congestion control MAD, with this in place of `data`. */
	size_t congestion_size;
	uint8_t congestion_data[];
};

struct sm_slot {
	struct sm *sm;
	struct sm_smp *smp;
	struct mad_request request;
};

struct sm_window {
	STAILQ_HEAD(, sm_smp) queue;
	struct sm_slot slots[SM_WINDOW];
	struct sm_slot *free_slots[SM_WINDOW];
	unsigned free_count;
	uint64_t gets, sets;
};

void sm_window_init(struct sm *sm);
/* Drops every SMP, sent or not. A handler may call this. */
void sm_window_cancel(struct sm *sm);

static inline bool sm_window_is_idle(const struct sm_window *window)
{
	return window->free_count == SM_WINDOW;
}

/* A node that ignores or refuses one of these has failed, and so has the sweep. */
void sm_get(struct sm *sm, struct sm_port *port, uint16_t attribute, uint32_t modifier,
	    sm_handler *handler);
void sm_set(struct sm *sm, struct sm_port *port, uint16_t attribute, uint32_t modifier,
	    const void *data, size_t size, sm_handler *handler);
/* Like sm_set(), for the congestion control agent of an end port that is active. */
void sm_set_congestion(struct sm *sm, struct sm_port *port, uint16_t attribute, uint32_t modifier,
		       const void *data, size_t size);
/* Gets NodeInfo from beyond `port`, or from the manager's own node if that is NULL. */
void sm_probe(struct sm *sm, struct sm_port *port, sm_handler *handler);
/* Gets SMInfo from the manager at `port`, or sets it if `set` is not NULL. */
void sm_ask_rival(struct sm *sm, struct sm_port *port, uint32_t modifier,
		  const struct ib_sm_info *set, sm_handler *handler);

/* For whatever is beyond `through`, or for the manager's own node if that is NULL. */
struct mad_message sm_directed_message(const struct sm_port *through, uint8_t method,
				       uint16_t attribute);
