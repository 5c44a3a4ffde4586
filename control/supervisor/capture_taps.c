#include "control/supervisor/capture_taps.h"

#include "control/supervisor/monitors.h"
#include "control/supervisor/process.h"

struct capture_taps {
	struct fabric *fabric;
	unsigned number;
	char *monitor;
	bool is_ethernet;
	GPtrArray *processes; /* by ring */
	json_t *points;	      /* likewise, a list for each */
	struct channel_fds fds;
	struct tap *tap;
};

static void add_point(struct capture_taps *taps, struct topo_end end, unsigned point)
{
	if (end.node != TOPO_NONE)
		processes_group(taps->processes, taps->points,
				fabric_process(taps->fabric, end.node),
				json_pack("{si si si si sb}", "node", end.node, "port", end.port,
					  "slot", fabric_slot(taps->fabric, end), "point", point,
					  "ethernet", taps->is_ethernet));
}

/* A RoCE port sees both directions of its Ethernet side. */
static void add_links(struct capture_taps *taps, const GArray *links)
{
	for (unsigned i = 0; i < links->len; i++) {
		if (taps->is_ethernet) {
			add_point(taps, g_array_index(links, struct topo_end, i), 2 * i);
			continue;
		}
		for (unsigned side = 0; side < 2; side++)
			add_point(taps,
				  taps->fabric->topo->cables[g_array_index(links, uint32_t, i)]
					  .ends[side],
				  2 * i + side);
	}
}

static void add_mirrored(struct capture_taps *taps)
{
	struct topo_end end = monitors_port(taps->fabric, taps->monitor);

	add_point(taps, end, 0);
	if (end.node != TOPO_NONE)
		add_point(taps, topo_peer(taps->fabric->topo, end), 1);
}

struct capture_taps *capture_taps_new(struct fabric *fabric, const struct capture_order *order,
				      unsigned number, GError **error)
{
	struct capture_taps *taps = g_new(struct capture_taps, 1);
	struct tap_options options = order->taps;

	*taps = (struct capture_taps){
		.fabric = fabric,
		.number = number,
		.monitor = g_strdup(order->monitor),
		.is_ethernet = order->is_guests_side,
		.processes = g_ptr_array_new(),
		.points = json_array(),
	};
	if (taps->monitor)
		add_mirrored(taps);
	else
		add_links(taps, order->links);
	options.number = number;
	options.ring_count = taps->monitor ? 2 : taps->processes->len;
	options.point_count = 2 * order->links->len;
	options.origin_ns = fabric->origin_ns;
	if (tap_create(&options, taps->fds.fd, error)) {
		taps->fds.count = TAP_FDS;
		taps->tap = tap_attach(taps->fds.fd, error);
	}
	if (!taps->tap)
		g_clear_pointer(&taps, capture_taps_free);
	return taps;
}

void capture_taps_free(struct capture_taps *taps)
{
	if (taps->tap)
		tap_detach(taps->tap);
	channel_fds_close(&taps->fds);
	g_ptr_array_unref(taps->processes);
	json_decref(taps->points);
	g_free(taps->monitor);
	g_free(taps);
}

const int *capture_taps_fds(const struct capture_taps *taps)
{
	return taps->fds.fd;
}

static void ask_to_tap(const struct capture_taps *taps, unsigned ring)
{
	struct process *process = taps->processes->pdata[ring];
	g_autoptr(json_t) request =
		json_pack("{ss si si sO}", "call", "tap", "number", taps->number, "ring", ring,
			  "points", json_array_get(taps->points, ring));

	if (process->channel)
		process_ask(process, request, &taps->fds);
}

bool capture_taps_place(struct capture_taps *taps, GError **error)
{
	for (unsigned ring = 0; ring < taps->processes->len; ring++)
		ask_to_tap(taps, ring);
	return processes_await(taps->fabric, error);
}

static void untap(struct capture_taps *taps)
{
	g_autoptr(json_t) request = json_pack("{ss si}", "call", "untap", "number", taps->number);

	for (unsigned ring = 0; ring < taps->processes->len; ring++)
		if (taps->processes->pdata[ring])
			process_tell(taps->processes->pdata[ring], request);
	processes_await(taps->fabric, NULL);
	g_ptr_array_set_size(taps->processes, 0);
	json_array_clear(taps->points);
}

void capture_taps_remove(struct capture_taps *taps)
{
	untap(taps);
	g_clear_pointer(&taps->monitor, g_free);
}

void capture_taps_abandon(struct capture_taps *taps, const struct process *process)
{
	unsigned ring;

	if (g_ptr_array_find(taps->processes, process, &ring))
		tap_abandon(taps->tap, ring);
}

/* An Ethernet side is named by its node's index, which may have changed. */
void capture_taps_resume(struct capture_taps *taps, const struct process *process)
{
	unsigned ring;

	if (taps->is_ethernet || !g_ptr_array_find(taps->processes, process, &ring))
		return;
	ask_to_tap(taps, ring);
	processes_await(taps->fabric, NULL);
}

void capture_taps_forget(struct capture_taps *taps, const struct process *process)
{
	unsigned ring;

	if (g_ptr_array_find(taps->processes, process, &ring))
		taps->processes->pdata[ring] = NULL;
}

/* A ring has one writer, so none changes hands while its last may still be writing. */
void capture_taps_follow_monitor(struct capture_taps *taps)
{
	if (!taps->monitor)
		return;
	untap(taps);
	if (!processes_check_running(taps->fabric, NULL))
		return;
	add_mirrored(taps);
	capture_taps_place(taps, NULL);
}
