/* From a draft to a topology: what can only be worked out or checked once everything is there. */
#include <stdlib.h>

#include "topo/draft.h"
#include "topo/lookup.h"
#include "topo/names.h"

static int compare_hosts(const void *a, const void *b)
{
	const struct topo_host *x = a, *y = b;

	return topo_compare_names(x->name, y->name);
}

static void order_hosts(struct topo *topo)
{
	if (topo->host_count)
		qsort(topo->hosts, topo->host_count, sizeof(*topo->hosts), compare_hosts);
	for (uint32_t i = 0; i < topo->host_count; i++) {
		topo->hosts[i].number = i + 1;
		for (unsigned j = 0; j < topo->hosts[i].adapter_count; j++)
			topo->nodes[topo->hosts[i].adapters[j]].host = i;
	}
}

static void list_interfaces(struct topo *topo, struct topo_host *host)
{
	struct topo_target target = { .end.node = host->adapters[0], .whole_host = true };
	g_autoptr(GArray) ends = topo_cabled_ports(topo, target);

	host->interface_count = ends->len;
	host->interfaces = g_new0(struct topo_interface, ends->len);
	for (unsigned rail = 0; rail < ends->len; rail++) {
		struct topo_interface *interface = &host->interfaces[rail];

		interface->end = g_array_index(ends, struct topo_end, rail);
		interface->rail = interface->ip_subnet = rail;
	}
	topo->rail_count = MAX(topo->rail_count, ends->len);
}

static void survey_hosts(struct topo_builder *builder)
{
	struct topo *topo = builder->topo;

	if (topo->host_count == 0)
		topo_warn(builder, builder->place, "there is no host, so nothing can send");
	for (uint32_t i = 0; i < topo->host_count; i++) {
		struct topo_host *host = &topo->hosts[i];

		list_interfaces(topo, host);
		if (host->interface_count == 0)
			topo_warn(builder, topo_origin_of(builder, host->adapters[0])->place,
				  "%s has no cable, so it gets no interface", host->name);
	}
}

static void survey_nodes(struct topo_builder *builder)
{
	struct topo *topo = builder->topo;

	for (uint32_t i = 0; i < topo->node_count; i++) {
		topo->switch_count += topo->nodes[i].type == TOPO_SWITCH;
		if (topo->nodes[i].type == TOPO_ROUTER)
			topo_warn(builder, topo_origin_of(builder, i)->place,
				  "%s is a router, but does not route: it is only an end node",
				  topo->nodes[i].name);
	}
}

static bool complete(struct topo_builder *builder, GError **error)
{
	builder->place.line = 0;
	topo_close_gaps(builder);
	if (builder->topo->node_count == 0) {
		topo_fail(error, "the topology is empty; add switches and hosts");
		return topo_fail_at(error, builder->place.file, 0);
	}
	order_hosts(builder->topo);
	survey_hosts(builder);
	survey_nodes(builder);
	topo_train_links(builder->topo);
	if (!topo_find_subnets(builder, error) || !topo_assign_guids(builder, error) ||
	    !topo_check_lids(builder, error) || !topo_resolve_managers(builder, error) ||
	    !topo_resolve_members(builder, error))
		return false;
	builder->topo->warnings = g_strdupv((char **)builder->warnings->pdata);
	return (topo_spread_link_layers(builder->topo, error) &&
		topo_list_children(builder->topo, error)) ||
	       topo_fail_at(error, builder->place.file, 0);
}

struct topo *topo_builder_finish(struct topo_builder *builder, GError **error)
{
	struct topo *topo = complete(builder, error) ? g_steal_pointer(&builder->topo) : NULL;

	topo_builder_free(builder);
	return topo;
}
