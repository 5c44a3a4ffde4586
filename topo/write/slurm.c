/* Slurm's topology.conf: each switch with either the hosts or the switches just below it. */
#include "topo/draft.h"
#include "topo/lookup.h"
#include "topo/names.h"
#include "topo/write/fold.h"
#include "topo/write/losses.h"
#include "topo/write/order.h"
#include "topo/write/write.h"

struct writer {
	GString *out;
	const struct topo_order *order;
	bool *is_written; /* by node; Slurm refuses a child that has no line */
	struct topo_loss childless, sideways, mixed;
};

static int compare_names(const void *a, const void *b)
{
	return topo_compare_names(*(char *const *)a, *(char *const *)b);
}

static void add_once(GPtrArray *names, const char *name)
{
	if (!g_ptr_array_find(names, name, NULL))
		g_ptr_array_add(names, (char *)name);
}

static void put_line(GString *out, const char *name, const char *key, GPtrArray *children)
{
	g_ptr_array_sort(children, compare_names);

	g_autofree char *list = topo_fold_list(children, TOPO_FOLD_ENDING);

	g_string_append_printf(out, "SwitchName=%s %s=%s\n", name, key, list);
}

static void find_children(struct writer *writer, uint32_t index, GPtrArray *hosts,
			  GPtrArray *switches)
{
	const struct topo *topo = writer->order->topo;
	bool has_sibling = false;

	for (unsigned port = 1; port <= topo->nodes[index].port_count; port++) {
		uint32_t peer = topo_peer(topo, (struct topo_end){ index, port }).node;

		if (peer == TOPO_NONE)
			continue;
		if (topo->nodes[peer].host != TOPO_NONE)
			add_once(hosts, topo_owner_name(topo, peer));
		else if (topo_level(writer->order, peer) == topo_level(writer->order, index))
			has_sibling = true;
		else if (writer->is_written[peer])
			add_once(switches, topo->nodes[peer].name);
	}
	if (has_sibling)
		topo_loss_add(&writer->sideways, topo->nodes[index].name);
}

static char *name_for_hosts(const struct topo *topo, const char *stem)
{
	char *name = g_strdup_printf("%s-hosts", stem);

	for (unsigned i = 2; topo_node_by_name(topo, name) != TOPO_NONE; i++) {
		g_free(name);
		name = g_strdup_printf("%s-hosts%u", stem, i);
	}
	return name;
}

static void put_switch(struct writer *writer, uint32_t index)
{
	const char *name = writer->order->topo->nodes[index].name;
	g_autoptr(GPtrArray) hosts = g_ptr_array_new();
	g_autoptr(GPtrArray) switches = g_ptr_array_new();
	g_autofree char *extra = NULL;

	find_children(writer, index, hosts, switches);
	if (hosts->len && switches->len) {
		extra = name_for_hosts(writer->order->topo, name);
		g_ptr_array_add(switches, extra);
		topo_loss_add(&writer->mixed, name);
	}
	if (hosts->len)
		put_line(writer->out, extra ? extra : name, "Nodes", hosts);
	if (switches->len)
		put_line(writer->out, name, "Switches", switches);
	writer->is_written[index] = hosts->len || switches->len;
	if (!writer->is_written[index])
		topo_loss_add(&writer->childless, name);
}

static struct topo_loss find_unswitched_hosts(const struct topo *topo)
{
	struct topo_loss loss = { 0 };

	for (const struct topo_host *host = topo->hosts; host != topo->hosts + topo->host_count;
	     host++) {
		bool has_switch = false;

		for (unsigned i = 0; i < host->interface_count; i++)
			has_switch |=
				topo->nodes[topo_peer(topo, host->interfaces[i].end).node].type ==
				TOPO_SWITCH;
		if (!has_switch)
			topo_loss_add(&loss, host->name);
	}
	return loss;
}

char *topo_write_slurm(const struct topo *topo, GPtrArray *losses)
{
	g_autoptr(topo_order) order = topo_order_new_tiered(topo);
	g_autofree bool *is_written = g_new0(bool, topo->node_count);
	struct writer writer = {
		g_string_new("# topology.conf, for TopologyPlugin=topology/tree\n"),
		order,
		.is_written = is_written,
	};
	struct topo_loss unswitched = find_unswitched_hosts(topo);

	for (uint32_t i = topo->node_count - topo->switch_count; i < topo->node_count; i++)
		put_switch(&writer, order->nodes[i]);
	topo_note_losses(topo, "Slurm's topology.conf", 0, losses);
	topo_loss_note(&writer.sideways, "cables between switches of one tier are left out",
		       losses);
	topo_loss_note(&writer.childless, "a switch with no host below it is left out", losses);
	topo_loss_note(&unswitched, "a host on no switch is left out", losses);
	topo_loss_note(
		&writer.mixed,
		"a switch cannot list both hosts and switches, so its hosts go on an added one, NAME-hosts",
		losses);
	return g_string_free(writer.out, false);
}
