#include "control/cli/mpi_hosts.h"

#include "control/api/member.h"
#include "topo/names.h"

static bool has_row(const json_t *rows, const char *key, const char *text)
{
	const json_t *row;
	size_t i;

	json_array_foreach(rows, i, row)
		if (g_str_equal(member_text(row, key), text))
			return true;
	return false;
}

static bool is_host(const json_t *node)
{
	return g_str_equal(member_text(node, "type"), "host");
}

/* NULL if it can take part. */
static const char *obstacle(const json_t *status, const json_t *host)
{
	if (!member_length(host, "ports"))
		return "it has no cable";
	if (has_row(json_object_get(status, "guests"), "host", member_text(host, "name")))
		return "a guest has taken its place";
	if (has_row(json_object_get(host, "ports"), "state", "active"))
		return NULL;
	return member_length(status, "sm")
		       ? "it has no active port (see `ibemu status`)"
		       : "no subnet manager has activated it (see `ibemu up --sm`)";
}

static bool refuse(const json_t *status, const json_t *host, bool are_there_others, GError **error)
{
	return error_failed(error, "%s cannot run a rank: %s%s", member_text(host, "name"),
			    obstacle(status, host),
			    are_there_others ? "; choose others with --host" : "");
}

bool mpi_hosts_check(const json_t *status, const char *name, GError **error)
{
	const json_t *node;
	size_t i;

	json_array_foreach(json_object_get(status, "nodes"), i, node)
		if (is_host(node) && topo_same_name(member_text(node, "name"), name) &&
		    obstacle(status, node))
			return refuse(status, node, true, error);
	return true;
}

char **mpi_hosts_list(const json_t *status, bool chosen, GError **error)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	const json_t *node, *unfit = NULL;
	size_t i;

	json_array_foreach(json_object_get(status, "nodes"), i, node) {
		if (!is_host(node) || !member_length(node, "ports"))
			continue;
		if (!obstacle(status, node))
			g_strv_builder_add(builder, member_text(node, "name"));
		else if (!unfit)
			unfit = node;
	}

	g_auto(GStrv) hosts = g_strv_builder_end(builder);

	if (*hosts && (!unfit || chosen))
		return g_steal_pointer(&hosts);
	if (unfit)
		refuse(status, unfit, *hosts, error);
	else
		error_failed(error, "the fabric has no host with a cable");
	return NULL;
}
