#include "dataplane/link/fault.h"

#include "dataplane/node/node.h"

const char *const fault_action_names[] = {
	[FAULT_DROP] = "drop",
	[FAULT_CORRUPT] = "corrupt",
	[FAULT_DUPLICATE] = "duplicate",
};

enum fault_action fault_action_named(const char *name)
{
	enum fault_action action = 0;

	while (action < FAULT_ACTIONS && !g_str_equal(name, fault_action_names[action]))
		action++;
	return action;
}

void fault_add(struct port *port, const struct fault *fault)
{
	struct fault **last = &port->faults;

	while (*last)
		last = &(*last)->next;
	*last = g_memdup2(fault, sizeof(*fault));
	(*last)->next = NULL;
}

struct fault **fault_find(struct port *port, unsigned id)
{
	struct fault **link = &port->faults;

	while (*link && (*link)->id != id)
		link = &(*link)->next;
	return link;
}

void fault_remove(struct port *port, unsigned id)
{
	struct fault **link = fault_find(port, id);
	g_autofree struct fault *fault = *link;

	if (fault)
		*link = fault->next;
}

/* The first fault of that kind that strikes this packet. */
static struct fault *draw(const struct port *port, enum fault_action action, const struct pkt *pkt)
{
	if (pkt->vl == IB_VL_MANAGEMENT)
		return NULL;
	for (struct fault *fault = port->faults; fault; fault = fault->next) {
		if (fault->action != action)
			continue;
		fault->packets++;
		if ((double)(rng_next(&fault->rng) >> 11) < fault->share * 0x1p53) {
			fault->hits++;
			return fault;
		}
	}
	return NULL;
}

bool fault_duplicates(struct port *port, const struct pkt *pkt)
{
	return draw(port, FAULT_DUPLICATE, pkt) != NULL;
}

/* From the BTH's destination QP on, so never in a field that may change on the way. */
static void flip_bit(const struct pkt *pkt, struct rng *rng)
{
	bool is_global = lrh_next((const struct ib_lrh *)pkt->bytes) == IB_LNH_GLOBAL;
	unsigned first = sizeof(struct ib_lrh) + (is_global ? sizeof(struct ib_grh) : 0) +
			 offsetof(struct ib_bth, fecn_becn_qpn) + 1;
	unsigned bit = rng_below(rng, 8 * (pkt->size - IB_VCRC_SIZE - first));

	pkt->bytes[first + bit / 8] ^= (uint8_t)(1 << bit % 8);
}

/* Bytes that other copies share must stay whole, so that copy is lost, as its VCRC would have it.
 */
bool fault_loses(struct port *port, const struct pkt *pkt)
{
	if (draw(port, FAULT_DROP, pkt))
		return true;

	struct fault *fault = draw(port, FAULT_CORRUPT, pkt);

	if (!fault)
		return false;
	if (port->node->driver->ops->buffer_is_shared(pkt))
		return true;
	flip_bit(pkt, &fault->rng);
	return false;
}
