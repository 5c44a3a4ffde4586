/* The status and the counters in Prometheus's text format. */
#include "control/api/member.h"
#include "control/http/relay.h"

#define PREFIX "ibemu_"

static void begin_family(GString *page, const char *name, const char *type, const char *help)
{
	g_string_append_printf(page, "# HELP " PREFIX "%s %s\n# TYPE " PREFIX "%s %s\n", name, help,
			       name, type);
}

static void append_label_value(GString *page, const json_t *value)
{
	if (json_is_integer(value))
		g_string_append_printf(page, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
	for (const char *at = json_string_value(value); at && *at; at++) {
		if (*at == '"' || *at == '\\' || *at == '\n')
			g_string_append_c(page, '\\');
		g_string_append_c(page, *at == '\n' ? 'n' : *at);
	}
}

/* Takes over `labels`, an object that is not empty. */
static void add_sample(GString *page, const char *name, json_t *labels, json_int_t sample)
{
	const char *key, *separator = "{";
	const json_t *value;

	g_string_append_printf(page, PREFIX "%s", name);
	json_object_foreach(labels, key, value) {
		g_string_append_printf(page, "%s%s=\"", separator, key);
		append_label_value(page, value);
		g_string_append_c(page, '"');
		separator = ",";
	}
	g_string_append_printf(page, "} %" JSON_INTEGER_FORMAT "\n", sample);
	json_decref(labels);
}

/* A label means the same in every family, so that queries can join them. */
struct label {
	const char *name;
	const char *key; /* the member of the row */
};

/* A family with a sample for each row of a list in a report. */
struct family {
	const char *name, *help;
	const char *list;
	struct label labels[2];
	const char *key; /* the member that is counted, or that is compared with `state` */
	const char *state;
};

static const struct family status_families[] = {
	{ "node_up",
	  "Whether a switch or a host is running.",
	  "nodes",
	  { { "node", "name" }, { "type", "type" } },
	  "state",
	  "running" },
	{ "link_up",
	  "Whether a link is active.",
	  "links",
	  { { "a", "a" }, { "b", "b" } },
	  "state",
	  "active" },
	{ "manager_master",
	  "Whether a built-in subnet manager is the master.",
	  "managers",
	  { { "host", "host" }, { "subnet", "subnet" } },
	  "state",
	  "master" },
	{ "manager_sweeps_total",
	  "Sweeps that a built-in subnet manager has ended.",
	  "managers",
	  { { "host", "host" }, { "subnet", "subnet" } },
	  "sweeps",
	  NULL },
};

static json_t *labels_of(const json_t *row, const struct family *family)
{
	json_t *labels = json_object();

	for (size_t i = 0; i < G_N_ELEMENTS(family->labels); i++)
		json_object_set(labels, family->labels[i].name,
				json_object_get(row, family->labels[i].key));
	return labels;
}

static void add_family(GString *page, const struct family *family, const json_t *report)
{
	const json_t *row;
	size_t i;

	begin_family(page, family->name, family->state ? "gauge" : "counter", family->help);
	json_array_foreach(json_object_get(report, family->list), i, row)
		add_sample(page, family->name, labels_of(row, family),
			   family->state ? g_str_equal(member_text(row, family->key), family->state)
					 : member_integer(row, family->key));
}

/* Every number in a port's row but its own is a counter. */
static void add_port_counters(GString *page, const json_t *counters)
{
	const json_t *value;
	const char *key;

	json_object_foreach(json_array_get(json_object_get(counters, "ports"), 0), key, value) {
		if (!json_is_integer(value) || g_str_equal(key, "port"))
			continue;

		g_autofree char *name = g_strconcat("port_", key, "_total", NULL);
		g_autofree char *help =
			g_strconcat("The port's ", key, ", as in ibemu counters.", NULL);
		const struct family family = { name,	help,
					       "ports", { { "node", "node" }, { "port", "name" } },
					       key,	NULL };

		add_family(page, &family, counters);
	}
}

static void add_drops(GString *page, const json_t *counters)
{
	static const char name[] = "port_drops_total";
	const json_t *row, *count;
	const char *reason;
	size_t i;

	begin_family(page, name, "counter", "Packets that the port has dropped, by reason.");
	json_array_foreach(json_object_get(counters, "ports"), i, row)
		json_object_foreach(json_object_get(row, "drops"), reason, count)
			add_sample(page, name,
				   json_pack("{ss ss ss}", "node", member_text(row, "node"), "port",
					     member_text(row, "name"), "reason", reason),
				   json_integer_value(count));
}

bool http_metrics(const struct http_call *call, struct http_reply *reply, GError **error)
{
	g_autoptr(json_t) status = relay_ask(call, json_pack("{ss}", "call", "status"), error);
	g_autoptr(json_t) counters =
		status ? relay_ask(call, json_pack("{ss}", "call", "counters"), error) : NULL;

	if (!counters)
		return false;

	GString *page = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(status_families); i++)
		add_family(page, &status_families[i], status);
	add_port_counters(page, counters);
	add_drops(page, counters);
	reply->body = g_string_free_to_bytes(page);
	return true;
}
