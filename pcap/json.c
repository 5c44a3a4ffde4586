/* A line of JSON for each packet. */
#include <arpa/inet.h>
#include <jansson.h>

#include "dataplane/dissect/dissect.h"
#include "pcap/internal.h"

static void set_number(json_t *object, const char *key, uint64_t number)
{
	json_object_set_new(object, key, json_integer((json_int_t)number));
}

static void set_text(json_t *object, const char *key, const char *text)
{
	json_object_set_new(object, key, json_string(text) ?: json_null());
}

static void add_route(json_t *object, const struct ib_lrh *lrh, const struct lid_names *names)
{
	set_text(object, "src", lid_names_find(names, be16toh(lrh->slid)));
	set_text(object, "dst", lid_names_find(names, be16toh(lrh->dlid)));
	set_number(object, "slid", be16toh(lrh->slid));
	set_number(object, "dlid", be16toh(lrh->dlid));
	set_number(object, "vl", lrh_vl(lrh));
	set_number(object, "sl", lrh_sl(lrh));
}

static void add_address(json_t *object, const char *key, const struct dissection *packet,
			const uint8_t *address)
{
	char text[INET6_ADDRSTRLEN];

	set_text(object, key,
		 inet_ntop(packet->layers & LAYER_IPV4 ? AF_INET : AF_INET6, address, text,
			   sizeof(text)));
}

static void add_ip_route(json_t *object, const struct dissection *packet)
{
	add_address(object, "src", packet, packet->ip.source);
	add_address(object, "dst", packet, packet->ip.destination);
	set_number(object, "vl", packet->flow.traffic_class >> IP_PRIORITY_SHIFT);
}

static void add_transport(json_t *object, const struct ib_bth *bth)
{
	set_text(object, "op", opcode_info[bth->opcode].operation);
	set_number(object, "qp", bth_qpn(bth));
	set_number(object, "psn", bth_psn(bth));
	set_number(object, "pkey", be16toh(bth->pkey));
}

static void add_packet(json_t *object, const struct capture_record *record,
		       const struct lid_names *names)
{
	g_autoptr(GString) info = g_string_new(NULL);
	struct dissection packet;

	dissect(&packet, record->bytes, record->size);
	set_number(object, "len", record->size);
	if (packet.layers & LAYER_LRH)
		add_route(object, packet.frame.lrh, names);
	if (packet.layers & LAYER_FLOW_CONTROL)
		set_number(object, "vl", packet.flow_control.vl);
	else if (packet.layers & LAYER_ETHERNET)
		add_ip_route(object, &packet);
	if (packet.layers & LAYER_BTH)
		add_transport(object, packet.frame.bth);
	describe_content(info, record->bytes, record->size);
	set_text(object, "info", info->str);
}

static json_t *list_effects(const struct note *note)
{
	json_t *effects = json_array();

	for (unsigned rest = note->effects; rest; rest &= rest - 1)
		json_array_append_new(effects, json_string(note_effect_name(rest & -rest)));
	return effects;
}

static void add_note(json_t *object, const struct note *note)
{
	g_autoptr(GString) comment = g_string_new(NULL);

	note_describe(comment, note);
	set_text(object, "comment", comment->str);
	if (note_retransmission(note))
		set_text(object, "retransmission", note_retransmission(note));
	if (note->effects)
		json_object_set_new(object, "effects", list_effects(note));
}

static int append_to_buffer(const char *text, size_t size, void *buffer)
{
	g_string_append_len(buffer, text, (gssize)size);
	return 0;
}

static void json_packet(struct capture_sink *sink, const struct capture_record *record)
{
	const struct capture_way *way = capture_way_of(sink, record);
	json_t *object = json_object();

	set_number(object, "time_ns", record->time / PS_PER_NS);
	set_text(object, "from", way->from);
	set_text(object, "to", way->to);
	add_packet(object, record, sink->names);
	if (!note_is_empty(&record->note))
		add_note(object, &record->note);
	set_number(object, "lost_before", sink->lost_untold);
	sink->lost_untold = 0;
	json_dump_callback(object, append_to_buffer, sink->output.buffer, 0);
	g_string_append_c(sink->output.buffer, '\n');
	json_decref(object);
}

const struct capture_writer json_writer = { "json", NULL, json_packet, NULL };
