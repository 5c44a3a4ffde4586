/* Flipping bits in a packet. */
#include "dataplane/link/fault_stage.h"
#include "dataplane/link/scrutiny.h"
#include "dataplane/node/marks.h"
#include "dataplane/node/node.h"

/* With plain multiplications, which round alike on every machine. */
static double power(double base, unsigned exponent)
{
	double result = 1;

	for (; exponent; exponent /= 2) {
		result *= exponent % 2 ? base : 1;
		base *= base;
	}
	return result;
}

/* Inverts the binomial distribution. */
unsigned fault_draw_wrong_bits(struct rng *rng, double rate, unsigned bits)
{
	double left = (double)(rng_next(rng) >> 11) * 0x1p-53;
	double chance = power(1 - rate, bits);
	unsigned count = 0;

	for (; left >= chance && chance > 0; count++) {
		left -= chance;
		chance *= rate / (1 - rate) * (bits - count) / (count + 1);
	}
	return count;
}

/* Gives a packet bytes that are whole, that no copy shares, and that are as this link has them. */
static bool make_own(struct node *node, struct pkt *pkt)
{
	struct pkt own = *pkt;

	if (!pkt_is_hollow(pkt) && !node->driver->ops->buffer_is_shared(pkt)) {
		marks_write(pkt->bytes, pkt);
		return true;
	}
	own.marks &= (uint8_t)~PKT_HOLLOW;
	if (!node_take_buffer(node, &own))
		return false;
	marks_show(own.bytes, pkt);
	node_release(node, pkt, 1);
	*pkt = own;
	return true;
}

static void flip_bit(uint8_t *bytes, unsigned size, struct rng *rng)
{
	unsigned bit = rng_below(rng, 8 * size);

	bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
}

static bool is_frame(const struct pkt *pkt)
{
	return !(pkt->marks & PKT_DAMAGED) && ethernet_is_frame(pkt->bytes);
}

/* Of a frame that is not RoCE, where a BTH would be. */
static unsigned bth_offset(const struct pkt *pkt)
{
	if (is_frame(pkt))
		return ethernet_udp_payload_offset(pkt->bytes);
	return lrh_bth_offset((const struct ib_lrh *)pkt->bytes);
}

/* From the BTH's destination QP on, so never in a field that may change on the way. */
static void corrupt(const struct pkt *pkt, struct rng *rng)
{
	unsigned first = bth_offset(pkt) + offsetof(struct ib_bth, fecn_becn_qpn) + 1;

	if (first + IB_VCRC_SIZE < pkt->size && !(pkt->marks & PKT_DAMAGED))
		flip_bit(pkt->bytes + first, pkt->size - IB_VCRC_SIZE - first, rng);
}

/* What the next port cannot see travels on by its handle, and is left for the ICRC. */
static void add_bit_errors(struct pkt *pkt, unsigned count, struct rng *rng)
{
	bool has_fcs = is_frame(pkt);

	if (!has_fcs && !(pkt->marks & PKT_DAMAGED))
		vcrc_write(pkt->bytes, pkt->size);
	while (count--)
		flip_bit(pkt->bytes, pkt->size, rng);
	if (has_fcs)
		pkt->marks |= PKT_DAMAGED;
	else
		scrutiny_mark(pkt);
}

bool fault_damage(struct node *node, struct pkt *pkt, struct fault_verdict *verdict)
{
	if (!make_own(node, pkt))
		return false;
	if (verdict->note.effects & NOTE_CORRUPTED)
		corrupt(pkt, &verdict->rng);
	if (verdict->note.effects & NOTE_BIT_ERRORS)
		add_bit_errors(pkt, verdict->note.wrong_bits, &verdict->rng);
	return true;
}
