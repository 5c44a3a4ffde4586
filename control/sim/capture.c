#include "control/sim/capture.h"

#include <unistd.h>

#include "control/api/capture_file.h"
#include "dataplane/ethernet/pfc.h"
#include "dataplane/link/fault.h"
#include "dataplane/node/marks.h"
#include "topo/link_layers.h"
#include "topo/lookup.h"

struct sim_capture {
	struct sim_fabric *fabric;
	uint32_t *links; /* by cable: its number in the capture, or TOPO_NONE */
	GArray *cables;	 /* the way back */
	struct filter *filter;
	bool has_link_packets;
	GHashTable *recorded; /* for `once`: packets still under way that have been, by identity */
	const char **owners;  /* for text: the node's name, by LID */
	struct lid_names names;
	ps_t origin_ps;
	int fd;
	struct capture_sink *sink;
};

static void add_cable(struct sim_capture *capture, uint32_t cable)
{
	if (capture->links[cable] != TOPO_NONE)
		return;
	capture->links[cable] = capture->cables->len;
	g_array_append_val(capture->cables, cable);
}

static bool choose_cables(struct sim_capture *capture, const char *const *names, GError **error)
{
	const struct topo *topo = capture->fabric->topo;

	for (uint32_t cable = 0; cable < topo->cable_count; cable++) {
		capture->links[cable] = TOPO_NONE;
		if (!*names)
			add_cable(capture, cable);
	}
	for (; *names; names++) {
		g_autoptr(GArray) ends = topo_find_ports(topo, *names, error);

		if (!ends)
			return false;
		for (unsigned i = 0; i < ends->len; i++)
			add_cable(
				capture,
				topo_port_at(topo, g_array_index(ends, struct topo_end, i))->cable);
	}
	return true;
}

static bool compile_filter(struct sim_capture *capture, const char *text, GError **error)
{
	const struct lid_names names = { .resolve = sim_fabric_resolve,
					 .context = capture->fabric };

	capture->filter = text ? filter_compile(text, &names, error) : NULL;
	return capture->filter || !text;
}

static const char *name_lid(void *context, uint16_t lid)
{
	return ((const char **)context)[lid];
}

static void add_owner(struct sim_capture *capture, struct topo_end end)
{
	const struct topo *topo = capture->fabric->topo;
	const struct topo_node *node = &topo->nodes[end.node];
	bool is_one_of_many = node->host != TOPO_NONE && topo->hosts[node->host].adapter_count > 1;
	const char *name = is_one_of_many ? node->name : topo_owner_name(topo, end.node);
	const struct port *port = sim_fabric_port(capture->fabric, end);
	const struct port_settings *settings =
		&(node->type == TOPO_SWITCH ? port->node->ports : port)->settings;

	for (unsigned low = 0; settings->lid && low < 1u << settings->lmc; low++)
		capture->owners[settings->lid + low] = name;
}

/* Each subnet has LIDs of its own, so the names are those in the subnet of the first link. */
static void name_lids(struct sim_capture *capture)
{
	const struct topo *topo = capture->fabric->topo;
	const struct topo_cable *first = &topo->cables[g_array_index(capture->cables, uint32_t, 0)];

	capture->owners = g_new0(const char *, UINT16_MAX + 1);
	capture->names = (struct lid_names){ .name = name_lid, .context = capture->owners };
	for (uint32_t cable = 0; cable < topo->cable_count; cable++) {
		const struct topo_end *ends = topo->cables[cable].ends;

		if (topo_port_at(topo, ends[0])->subnet !=
		    topo_port_at(topo, first->ends[0])->subnet)
			continue;
		add_owner(capture, ends[0]);
		add_owner(capture, ends[1]);
	}
}

static enum capture_format choose_format(const struct sim_capture_options *options)
{
	if (options->is_text)
		return CAPTURE_TEXT;
	return g_str_has_suffix(options->path, ".pcap") ? CAPTURE_PCAP : CAPTURE_PCAPNG;
}

static bool open_file(struct sim_capture *capture, const struct sim_capture_options *options,
		      GError **error)
{
	const char *path = options->path;
	bool is_stdout = g_str_equal(path, "-");

	capture->fd = is_stdout ? dup(STDOUT_FILENO) : capture_file_open(path, 0666, error);
	if (capture->fd < 0)
		return is_stdout ? error_errno(error, "cannot write the output") : false;
	return options->is_text || !isatty(capture->fd) ||
	       error_input(
		       error,
		       "will not write a capture file to a terminal; name a file, or use a pipe");
}

static bool open_sink(struct sim_capture *capture, const struct sim_capture_options *options,
		      GError **error)
{
	const struct topo *topo = capture->fabric->topo;
	unsigned count = capture->cables->len;
	g_autofree struct topo_port_name *names = g_new(struct topo_port_name, 2 * (size_t)count);
	g_autofree struct capture_link *links = g_new(struct capture_link, count);
	const struct capture_options sink = {
		.format = choose_format(options),
		.label = g_str_equal(options->path, "-") ? "standard output" : options->path,
		.links = links,
		.link_count = count,
		.snaplen = options->snaplen,
		.filter = capture->filter,
		.packet_limit = options->packet_limit,
		.names = &capture->names,
	};

	for (size_t i = 0; i < count; i++) {
		const struct topo_cable *cable =
			&topo->cables[g_array_index(capture->cables, uint32_t, i)];

		names[2 * i] = topo_port_name(topo, cable->ends[0]);
		names[2 * i + 1] = topo_port_name(topo, cable->ends[1]);
		links[i] = (struct capture_link){ names[2 * i].text, names[2 * i + 1].text,
						  topo_is_ethernet(topo, cable->ends[0]) };
	}
	capture->sink = capture_sink_open(capture->fd, &sink, error);
	return capture->sink != NULL;
}

/* Says where and when a port sends, and returns whether that is recorded. */
static bool place_record(const struct sim_capture *capture, const struct port *port,
			 struct capture_record *record)
{
	const struct topo *topo = capture->fabric->topo;
	struct topo_end end = virtual_fabric_end(&capture->fabric->virtual, port);
	uint32_t cable = topo_port_at(topo, end)->cable;

	*record = (struct capture_record){
		.link = capture->links[cable],
		.direction = topo_end_equal(end, topo->cables[cable].ends[0]) ? CAPTURE_A_TO_B
									      : CAPTURE_B_TO_A,
		.time = node_now(port->node) - capture->origin_ps,
	};
	return record->link != TOPO_NONE && !capture_sink_is_done(capture->sink);
}

/* The headers through the BTH, less what changes on the way. A frame keeps its buffer. */
static GBytes *identify(const struct pkt *pkt)
{
	struct {
		struct ib_lrh lrh;
		struct ib_bth bth;
	} WIRE headers;

	if (ethernet_is_frame(pkt->bytes))
		return g_bytes_new(&pkt->bytes, sizeof(pkt->bytes));
	memcpy(&headers, pkt->bytes, sizeof(headers));
	lrh_set_vl(&headers.lrh, 0);
	headers.bth.fecn_becn_qpn &= htobe32(0xffffff);
	return g_bytes_new(&headers, sizeof(headers));
}

/* An adapter's packet is new even if it repeats one, and a packet's last hop is to an adapter. */
static bool is_repeat(struct sim_capture *capture, const struct port *port, const struct pkt *pkt,
		      bool is_watched)
{
	const struct topo *topo = capture->fabric->topo;
	struct topo_end next = topo_peer(topo, virtual_fabric_end(&capture->fabric->virtual, port));
	g_autoptr(GBytes) identity = identify(pkt);
	bool was_recorded =
		g_hash_table_remove(capture->recorded, identity) && port->node->type == NODE_SWITCH;

	if ((was_recorded || is_watched) && topo->nodes[next.node].type == TOPO_SWITCH)
		g_hash_table_add(capture->recorded, g_steal_pointer(&identity));
	return was_recorded;
}

static void record_packet(void *context, const struct port *port, const struct pkt *pkt)
{
	struct sim_capture *capture = context;
	struct capture_record record;
	uint8_t bytes[IB_PACKET_MAX];
	bool is_watched = place_record(capture, port, &record);

	/* What a fault has struck is news, wherever else it has been seen. */
	record.note = port->faults ? *fault_note(port, 0) : note_of(pkt);
	if (capture->recorded && pkt->vl != IB_VL_MANAGEMENT &&
	    is_repeat(capture, port, pkt, is_watched) && !record.note.effects)
		return;
	if (!is_watched)
		return;
	marks_show(bytes, pkt);
	record.bytes = bytes;
	record.size = pkt->size;
	capture_sink_add(capture->sink, &record);
}

static void record_flow_control(void *context, const struct port *port, struct flow_control update)
{
	struct sim_capture *capture = context;
	struct capture_record record;
	struct ib_flow_control packet;
	struct pfc_frame frame;

	if (!(capture->has_link_packets || port_is_ethernet(port)) ||
	    !place_record(capture, port, &record))
		return;
	if (port_is_ethernet(port)) {
		frame = pfc_frame_of(port, update);
		record.bytes = (const uint8_t *)&frame;
		record.size = sizeof(frame);
	} else {
		packet = flow_control_encode(update);
		record.bytes = (const uint8_t *)&packet;
		record.size = sizeof(packet);
	}
	capture_sink_add(capture->sink, &record);
}

static void capture_free(struct sim_capture *capture)
{
	if (capture->fd >= 0)
		close(capture->fd);
	g_clear_pointer(&capture->filter, filter_free);
	g_clear_pointer(&capture->recorded, g_hash_table_unref);
	g_array_unref(capture->cables);
	g_free(capture->owners);
	g_free(capture->links);
	g_free(capture);
}

struct sim_capture *sim_capture_start(struct sim_fabric *fabric,
				      const struct sim_capture_options *options, GError **error)
{
	struct world_hooks *hooks = &fabric->virtual.world.hooks;
	struct sim_capture *capture = g_new(struct sim_capture, 1);

	*capture = (struct sim_capture){
		.fabric = fabric,
		.links = g_new(uint32_t, fabric->topo->cable_count),
		.cables = g_array_new(false, false, sizeof(uint32_t)),
		.origin_ps = options->is_text ? sim_fabric_now(fabric) : 0,
		.fd = -1,
		.has_link_packets = options->link_packets,
	};
	if (!choose_cables(capture, options->links, error) ||
	    !compile_filter(capture, options->filter, error) ||
	    !open_file(capture, options, error) || !open_sink(capture, options, error)) {
		capture_free(capture);
		return NULL;
	}
	if (options->is_text && capture->cables->len)
		name_lids(capture);
	if (options->once)
		capture->recorded = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
							  (GDestroyNotify)g_bytes_unref, NULL);
	hooks->context = capture;
	hooks->packet = record_packet;
	hooks->flow_control = record_flow_control;
	return capture;
}

bool sim_capture_end(struct sim_capture *capture, uint64_t *packets, GError **error)
{
	struct world_hooks *hooks = &capture->fabric->virtual.world.hooks;
	struct capture_totals totals;
	bool is_whole = capture_sink_close(capture->sink, &totals, error);

	*hooks = (struct world_hooks){ .log = hooks->log };
	*packets = totals.packets;
	capture_free(capture);
	return is_whole;
}
