#include "dataplane/dissect/filter_fields.h"

#include <string.h>

#include "dataplane/wire/datagram.h"

#define READER(name, value) \
	static uint32_t name(const struct dissection *packet) \
	{ \
		return value; \
	}

/* On Ethernet, a name stands for an IPv4 address. */
static uint32_t end_of(const struct dissection *packet, bool is_source)
{
	const struct ib_lrh *lrh = packet->frame.lrh;

	if (packet->layers & LAYER_LRH)
		return be16toh(is_source ? lrh->slid : lrh->dlid);
	if (packet->layers & LAYER_IPV4)
		return dissect_32(is_source ? packet->ip.source : packet->ip.destination);
	return UINT32_MAX;
}

/* On Ethernet, it is the priority. */
static uint32_t read_vl(const struct dissection *packet)
{
	if (packet->layers & LAYER_FLOW_CONTROL)
		return packet->flow_control.vl;
	return packet->layers & LAYER_LRH
		       ? lrh_vl(packet->frame.lrh)
		       : (unsigned)packet->flow.traffic_class >> IP_PRIORITY_SHIFT;
}

READER(read_source, end_of(packet, true))
READER(read_destination, end_of(packet, false))
READER(read_dscp, packet->flow.traffic_class / (IP_ECN_MASK + 1))
READER(read_ecn, packet->flow.traffic_class % (IP_ECN_MASK + 1))
READER(read_len, (uint32_t)packet->size)
READER(read_slid, be16toh(packet->frame.lrh->slid))
READER(read_dlid, be16toh(packet->frame.lrh->dlid))
READER(read_sl, lrh_sl(packet->frame.lrh))
READER(read_opcode, packet->frame.bth->opcode)
READER(read_op, packet->frame.bth->opcode % (IB_OPERATION_MASK + 1))
READER(read_qp, bth_qpn(packet->frame.bth))
READER(read_psn, bth_psn(packet->frame.bth))
READER(read_pkey, be16toh(packet->frame.bth->pkey))
READER(read_fecn, !!(bth_marks(packet->frame.bth) & IB_BTH_FECN))
READER(read_becn, !!(bth_marks(packet->frame.bth) & IB_BTH_BECN))
READER(read_adaptive, !!(bth_marks(packet->frame.bth) & IB_BTH_ADAPTIVE))
READER(read_srcqp, deth_source_qpn(datagram_deth(&packet->frame)))
READER(read_class, packet->mad.class)
READER(read_method, packet->mad.method)
READER(read_attribute, packet->mad.attribute)
READER(read_status, packet->mad.status)
READER(read_srcport, dissect_16(packet->ip.payload))
READER(read_dstport, dissect_16(packet->ip.payload + sizeof(be16_t)))

#define FIELD(word, layer, largest, ...) \
	.name = (word), .layers = (layer), .max = (largest), .read = { __VA_ARGS__ }
#define LID_FIELD(word, ...) FIELD(word, LAYER_LRH, UINT16_MAX, __VA_ARGS__), .values = FILTER_LIDS
#define END_FIELD(word, read) \
	FIELD(word, LAYER_LRH | LAYER_ETHERNET, UINT16_MAX, read), .values = FILTER_LIDS
#define PROTOCOL(word, layer) .name = (word), .layers = (layer)

const struct filter_field filter_fields[] = {
	{ END_FIELD("src", read_source) },
	{ END_FIELD("dst", read_destination) },
	{ LID_FIELD("slid", read_slid) },
	{ LID_FIELD("dlid", read_dlid) },
	{ LID_FIELD("lid", read_slid, read_dlid) },
	{ FIELD("len", ~0u, UINT16_MAX, read_len) },
	{ FIELD("vl", LAYER_LRH | LAYER_FLOW_CONTROL | LAYER_ETHERNET, IB_VL_MANAGEMENT, read_vl) },
	{ FIELD("sl", LAYER_LRH, IB_SL_COUNT - 1, read_sl) },
	{ FIELD("op", LAYER_BTH, IB_OPERATION_MASK, read_op), .values = FILTER_OPERATIONS },
	{ FIELD("opcode", LAYER_BTH, UINT8_MAX, read_opcode) },
	{ FIELD("qp", LAYER_BTH, IB_24_BITS, read_qp) },
	{ FIELD("srcqp", LAYER_UD, IB_24_BITS, read_srcqp) },
	{ FIELD("psn", LAYER_BTH, IB_24_BITS, read_psn) },
	{ FIELD("pkey", LAYER_BTH, UINT16_MAX, read_pkey) },
	{ FIELD("fecn", LAYER_BTH, 1, read_fecn) },
	{ FIELD("becn", LAYER_BTH, 1, read_becn) },
	{ FIELD("adaptive", LAYER_BTH, 1, read_adaptive) },
	{ FIELD("dscp", LAYER_ETHERNET, UINT8_MAX / (IP_ECN_MASK + 1), read_dscp) },
	{ FIELD("ecn", LAYER_ETHERNET, IP_ECN_MASK, read_ecn) },
	{ FIELD("mad.class", LAYER_MAD, UINT8_MAX, read_class), .words = mad_class_words },
	{ FIELD("mad.method", LAYER_MAD, UINT8_MAX, read_method), .words = mad_method_words },
	{ FIELD("mad.attribute", LAYER_MAD, UINT16_MAX, read_attribute),
	  .words = mad_attribute_words },
	{ FIELD("mad.status", LAYER_MAD, UINT16_MAX, read_status) },
	{ FIELD("tcp.port", LAYER_TCP, UINT16_MAX, read_srcport, read_dstport) },
	{ FIELD("udp.port", LAYER_UDP, UINT16_MAX, read_srcport, read_dstport) },
	{ PROTOCOL("flow-control", LAYER_FLOW_CONTROL) },
	{ PROTOCOL("malformed", LAYER_MALFORMED) },
	{ PROTOCOL("multicast", LAYER_MULTICAST) },
	{ PROTOCOL("grh", LAYER_GRH) },
	{ PROTOCOL("ethernet", LAYER_ETHERNET) },
	{ PROTOCOL("cnp", LAYER_CNP) },
	{ PROTOCOL("rc", LAYER_RC) },
	{ PROTOCOL("uc", LAYER_UC) },
	{ PROTOCOL("ud", LAYER_UD) },
	{ PROTOCOL("mad", LAYER_MAD) },
	{ PROTOCOL("smp", LAYER_SMP) },
	{ PROTOCOL("sa", LAYER_SA) },
	{ PROTOCOL("perf", LAYER_PERF) },
	{ PROTOCOL("cm", LAYER_CM) },
	{ PROTOCOL("reduce", LAYER_REDUCE) },
	{ PROTOCOL("ipoib", LAYER_IPOIB) },
	{ PROTOCOL("arp", LAYER_ARP) },
	{ PROTOCOL("ip", LAYER_IPV4) },
	{ PROTOCOL("ipv6", LAYER_IPV6) },
	{ PROTOCOL("icmp", LAYER_ICMP) },
	{ PROTOCOL("icmpv6", LAYER_ICMPV6) },
	{ PROTOCOL("tcp", LAYER_TCP) },
	{ PROTOCOL("udp", LAYER_UDP) },
	{ 0 },
};

/* Insertions, deletions and replacements, ignoring case. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t length = strlen(b);
	g_autofree size_t *row = g_new(size_t, length + 1);

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t replaced = diagonal + (g_ascii_strncasecmp(a, &b[j - 1], 1) != 0);

			diagonal = row[j];
			row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

static void advise(GString *advice, const char *typo, const GPtrArray *words)
{
	size_t least = strlen(typo) / 3 + 2;
	const char *nearest = NULL;

	for (unsigned i = 0; i < words->len; i++) {
		size_t distance = edit_distance(typo, words->pdata[i]);

		if (distance < least) {
			least = distance;
			nearest = words->pdata[i];
		}
	}
	if (nearest)
		g_string_append_printf(advice, "did you mean '%s'?", nearest);
	for (unsigned i = 0; !nearest && i < words->len; i++)
		g_string_append_printf(advice, "%s%s", i ? ", " : "choose from ",
				       (const char *)words->pdata[i]);
}

const struct filter_field *filter_field_find(const char *name, GString *advice)
{
	g_autoptr(GPtrArray) known = g_ptr_array_new();

	for (const struct filter_field *field = filter_fields; field->name; field++) {
		if (g_ascii_strcasecmp(field->name, name) == 0)
			return field;
		g_ptr_array_add(known, (char *)field->name);
	}
	advise(advice, name, known);
	return NULL;
}

/* The names of a field's numbers, as struct dissect_name. */
static GArray *words_of(const struct filter_field *field)
{
	GArray *words = g_array_new(false, false, sizeof(struct dissect_name));

	for (const struct dissect_name *word = field->words; word && word->name; word++)
		g_array_append_vals(words, word, 1);
	/* RC has every operation. */
	for (uint16_t op = 0; field->values == FILTER_OPERATIONS && op <= field->max; op++) {
		struct dissect_name word = { opcode_info[IB_RC | op].operation, op, 0 };

		if (word.name)
			g_array_append_val(words, word);
	}
	return words;
}

/* Adds the words that are `stem` followed by `next`. */
static bool add_words(GArray *ranges, const GArray *words, const char *stem, char next)
{
	size_t length = strlen(stem);
	unsigned before = ranges->len;

	for (unsigned i = 0; i < words->len; i++) {
		const struct dissect_name *word = &g_array_index(words, struct dissect_name, i);
		struct filter_range range = { word->number, word->number, word->layers };

		if (g_ascii_strncasecmp(word->name, stem, length) == 0 &&
		    word->name[length] == next)
			g_array_append_val(ranges, range);
	}
	return ranges->len > before;
}

bool filter_field_lookup(const struct filter_field *field, const char *word, GArray *ranges,
			 GString *advice)
{
	g_autoptr(GArray) words = words_of(field);
	g_autoptr(GPtrArray) known = g_ptr_array_new();

	/* "send" is no operation, and stands for all that begin with "send-". */
	if (add_words(ranges, words, word, '\0') || add_words(ranges, words, word, '-'))
		return true;
	for (unsigned i = 0; i < words->len; i++)
		g_ptr_array_add(known, (char *)g_array_index(words, struct dissect_name, i).name);
	if (known->len)
		advise(advice, word, known);
	else
		g_string_append_printf(advice, "give a number from 0 to %u", field->max);
	return false;
}
