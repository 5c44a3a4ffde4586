#include "control/workload/rank_set.h"

#include "topo/lookup.h"
#include "topo/networks.h"
#include "topo/range.h"
#include "topo/tiers.h"

struct choice {
	const struct topo *topo;
	struct topo_tiers *tiers; /* made on first use */
	GArray *ports;		  /* of struct topo_end, as named */
	bool *rails;		  /* NULL while none is named */
	bool names_ports;
};

static void add_host(struct choice *choice, uint32_t index)
{
	const struct topo_host *host = &choice->topo->hosts[index];

	for (unsigned i = 0; i < host->interface_count; i++)
		if (topo_port_at(choice->topo, host->interfaces[i].end)->cable != TOPO_NONE)
			g_array_append_val(choice->ports, host->interfaces[i].end);
}

static void add_all(struct choice *choice)
{
	for (uint32_t host = 0; host < choice->topo->host_count; host++)
		add_host(choice, host);
}

struct numbers {
	const char *what;
	unsigned min, count;
	guint64 first, last;
};

/* "2" or "2-5". */
static bool parse_numbers(const char *text, struct numbers *numbers, GError **error)
{
	g_auto(GStrv) ends = g_strsplit(text, "-", 2);
	unsigned max = numbers->min + numbers->count - 1;

	if (!numbers->count)
		return topo_fail(error, "the fabric has no %ss; name hosts instead", numbers->what);
	if (ends[0] &&
	    g_ascii_string_to_unsigned(ends[0], 10, numbers->min, max, &numbers->first, NULL) &&
	    g_ascii_string_to_unsigned(ends[ends[1] != NULL], 10, numbers->first, max,
				       &numbers->last, NULL))
		return true;
	return topo_fail(error, "there is no %s '%s'; choose from %u to %u", numbers->what, text,
			 numbers->min, max);
}

static bool add_pods(struct choice *choice, const char *text, GError **error)
{
	if (!choice->tiers)
		choice->tiers = topo_tiers_new(choice->topo);

	struct numbers pods = { "pod", 1, .count = choice->tiers->pod_count };

	if (!parse_numbers(text, &pods, error))
		return false;
	for (guint64 pod = pods.first; pod <= pods.last; pod++)
		for (uint32_t host = 0; host < choice->topo->host_count; host++)
			if (choice->tiers->host_pod[host] == pod - 1)
				add_host(choice, host);
	return true;
}

static bool add_rails(struct choice *choice, const char *text, GError **error)
{
	struct numbers rails = { "rail", 0, .count = choice->topo->rail_count };

	if (!parse_numbers(text, &rails, error))
		return false;
	if (!choice->rails)
		choice->rails = g_new0(bool, rails.count);
	for (guint64 rail = rails.first; rail <= rails.last; rail++)
		choice->rails[rail] = true;
	return true;
}

/* Its gateways are left out: they are there for IP. */
static bool add_network(struct choice *choice, const char *name, GError **error)
{
	const struct topo *topo = choice->topo;
	const struct topo_network *network = topo_find_network(topo, name, error);

	for (const struct topo_host *host = topo->hosts;
	     network && host < topo->hosts + topo->host_count; host++)
		for (unsigned i = 0; !host->is_gateway && i < host->interface_count; i++)
			if (topo_network_at(topo, host->interfaces[i].end) == network)
				g_array_append_val(choice->ports, host->interfaces[i].end);
	return network != NULL;
}

static bool add_named(struct choice *choice, const char *name, GError **error)
{
	const struct topo *topo = choice->topo;
	g_autoptr(GArray) ends = topo_find_ports(topo, name, error);
	unsigned count_before = choice->ports->len;

	if (!ends)
		return false;
	for (unsigned i = 0; i < ends->len; i++) {
		struct topo_end end = g_array_index(ends, struct topo_end, i);

		if (topo->nodes[end.node].type == TOPO_SWITCH)
			end = topo_peer(topo, end);
		if (end.node != TOPO_NONE && topo_interface_at(topo, end))
			g_array_append_val(choice->ports, end);
	}
	return choice->ports->len > count_before ||
	       topo_fail(error, "%s is no host, and has none cabled to it; name a host or a leaf",
			 name);
}

/* What follows `prefix`, or NULL. */
static const char *after(const char *text, const char *prefix)
{
	return g_ascii_strncasecmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static bool add_term(struct choice *choice, const char *term, GError **error)
{
	if (after(term, "rail:"))
		return add_rails(choice, after(term, "rail:"), error);
	choice->names_ports = true;
	if (after(term, "subnet:"))
		return add_network(choice, after(term, "subnet:"), error);
	if (after(term, "pod:"))
		return add_pods(choice, after(term, "pod:"), error);
	if (g_ascii_strcasecmp(term, "all") != 0)
		return add_named(choice, term, error);
	add_all(choice);
	return true;
}

static GArray *list_ranks(const struct choice *choice, const char *set, GError **error)
{
	g_autoptr(GArray) ranks = g_array_new(false, false, sizeof(struct topo_end));
	g_autofree bool *is_taken = g_new0(bool, choice->topo->node_count);

	for (unsigned i = 0; i < choice->ports->len; i++) {
		struct topo_end end = g_array_index(choice->ports, struct topo_end, i);

		if (is_taken[end.node] ||
		    (choice->rails && !choice->rails[topo_interface_at(choice->topo, end)->rail]))
			continue;
		is_taken[end.node] = true;
		g_array_append_val(ranks, end);
	}
	if (ranks->len)
		return g_steal_pointer(&ranks);
	topo_fail(error, "no host's cabled adapter is in '%s'; choose other hosts or rails", set);
	return NULL;
}

static GArray *choose(struct choice *choice, const char *set, GError **error)
{
	g_autoptr(GPtrArray) terms = topo_expand(set, error);

	if (!terms)
		return NULL;
	for (unsigned i = 0; i < terms->len; i++)
		if (!add_term(choice, terms->pdata[i], error))
			return NULL;
	if (!choice->names_ports)
		add_all(choice);
	return list_ranks(choice, set, error);
}

GArray *rank_set_parse(const struct topo *topo, const char *set, GError **error)
{
	g_autoptr(GArray) ports = g_array_new(false, false, sizeof(struct topo_end));
	struct choice choice = { .topo = topo, .ports = ports };
	GArray *ranks = choose(&choice, set ? set : "all", error);

	g_clear_pointer(&choice.tiers, topo_tiers_free);
	g_free(choice.rails);
	return ranks;
}

/* A host's name stands for the first of its adapters that is a rank. */
bool rank_set_find(const struct topo *topo, const struct topo_end *ranks, unsigned count,
		   const char *name, unsigned *rank, GError **error)
{
	g_autoptr(GArray) ends = topo_find_ports(topo, name, error);

	if (!ends)
		return false;
	for (unsigned i = 0; i < ends->len; i++)
		for (*rank = 0; *rank < count; ++*rank)
			if (topo_end_equal(ranks[*rank], g_array_index(ends, struct topo_end, i)))
				return true;
	return topo_fail(error, "%s is not one of the ranks; name one that is in 'hosts'", name);
}
