/* The fault command. */
#include "control/cli/fault.h"

#include "control/cli/client.h"
#include "control/cli/display.h"
#include "dataplane/link/fault.h"
#include "topo/names.h"

static const char *const verbs[] = { "add", "list", "clear", NULL };

static const struct flag flag_filter = {
	.name = "filter",
	.type = FLAG_TEXT,
	.value_name = "FILTER",
	.help = "Only the packets that match, as in capture",
	.key = "filter",
};

static const struct flag flag_direction = {
	.name = "direction",
	.type = FLAG_TEXT,
	.value_name = "WAY",
	.help = "Only those that come in to PORT, or go out of it (default: both; for stall, in)",
	.key = "direction",
	.words = WORDS("in", "out", "both"),
};

static const struct flag flag_management = {
	.name = "management",
	.help = "VL15 too, which is otherwise spared unless the filter names it",
	.key = "management",
};

static const struct flag flag_nth = {
	.name = "nth",
	.type = FLAG_INTEGER,
	.value_name = "N",
	.help = "Only the Nth of them in each direction; with --count, from the Nth on",
	.key = "nth",
	.min = 1,
	.max = INT64_MAX,
};

static const struct flag flag_count = {
	.name = "count",
	.type = FLAG_INTEGER,
	.value_name = "N",
	.help = "Stop after N hits in each direction",
	.key = "count",
	.letter = 'c',
	.min = 1,
	.max = INT64_MAX,
};

static const struct flag flag_share = {
	.name = "share",
	.type = FLAG_REAL,
	.value_name = "SHARE",
	.help = "The share of them to strike, more than 0 and at most 1 (default: 1, all)",
	.key = "share",
	.max = 1,
};

static const struct flag flag_seed = {
	.name = "seed",
	.type = FLAG_INTEGER,
	.value_name = "N",
	.help = "Chooses which (default: the fault's id)",
	.key = "seed",
	.max = INT64_MAX,
};

static const struct flag flag_by = {
	.name = "by",
	.type = FLAG_DURATION,
	.value_name = "TIME",
	.help = "For delay: how long",
	.key = "delay_s",
};

static const struct flag flag_rate = {
	.name = "rate",
	.type = FLAG_REAL,
	.value_name = "RATE",
	.help = "For bit-errors: the share of bits that flip, such as 1e-6",
	.key = "rate",
	.max = 1,
};

static const struct flag flag_vl = {
	.name = "vl",
	.type = FLAG_INTEGER,
	.value_name = "VL",
	.help = "For stall: only this VL (default: all data VLs)",
	.key = "vl",
	.max = PORT_DATA_VLS - 1,
};

static const struct flag flag_id = {
	.name = "id",
	.type = FLAG_INTEGER,
	.value_name = "ID",
	.help = "For list and clear: only this fault",
	.key = "id",
	.min = 1,
	.max = UINT_MAX,
};

static bool check_word(const struct call *call, const char *word, const char *const *words,
		       const char *choices, GError **error)
{
	const char *nearest = topo_nearest_name(word, words);

	if (g_strv_contains(words, word))
		return true;
	if (nearest)
		return error_input(error, "fault has no '%s'; did you mean '%s'?", word, nearest);
	return call_fail(call, error, "fault has no '%s'; choose %s", word, choices);
}

static bool check_addition(const struct call *call, GError **error)
{
	if (call->operand_count != 3)
		return call_fail(call, error, "fault add needs a port, and " FAULT_ACTION_CHOICES);
	if (call_has(call, &flag_id))
		return call_fail(call, error, "--id goes with fault list and fault clear");
	if (g_strv_contains(fault_action_names, call->operands[1]) &&
	    !g_strv_contains(fault_action_names, call->operands[2]))
		return error_input(error, "the port comes first: `ibemu fault add %s %s`",
				   call->operands[2], call->operands[1]);
	return check_word(call, call->operands[2], fault_action_names, FAULT_ACTION_CHOICES, error);
}

/* A bare number would name a node by its LID, where whoever typed it has a fault's id in mind. */
static bool check_selection(const struct call *call, GError **error)
{
	const char *verb = call->operands[0], *port = call->operands[1];

	if (call->operand_count == 3)
		return call_fail(call, error, "fault %s does not expect '%s'", verb,
				 call->operands[2]);
	return !port || !*port || port[strspn(port, "0123456789")] ||
	       error_input(
		       error,
		       "'%s' could be a fault's id or a LID; use `ibemu fault %s --id %s`, or name the port",
		       port, verb, port);
}

static bool check_operands(const struct call *call, GError **error)
{
	const char *verb = call->operands[0];

	if (!check_word(call, verb, verbs, "add, list or clear", error))
		return false;
	if (g_str_equal(verb, "add"))
		return check_addition(call, error);
	if (!check_selection(call, error))
		return false;
	for (const struct flag *const *flag = call->command->flags; *flag != &flag_id; flag++)
		if (call_has(call, *flag))
			return call_fail(call, error, "flags such as --%s go with fault add",
					 (*flag)->name);
	return true;
}

/* A real in a table has few digits, and rates and delays may be tiny. */
static void spell_out(json_t *row, const char *key)
{
	const json_t *value = json_object_get(row, key);

	if (value)
		json_object_set_new(row, key, json_sprintf("%g", json_number_value(value)));
}

static void show_faults(const json_t *report)
{
	static const char *const keys[] = { "id",      "port", "peer",	  "kind", "direction",
					    "delay_s", "rate", "vl",	  "nth",  "count",
					    "share",   "seed", "packets", "hits", "filter" };
	g_autoptr(json_t) rows = json_deep_copy(json_object_get(report, "faults"));
	const char *columns[G_N_ELEMENTS(keys) + 1] = { NULL };
	unsigned count = 0;

	for (size_t i = 0; i < json_array_size(rows); i++) {
		spell_out(json_array_get(rows, i), "delay_s");
		spell_out(json_array_get(rows, i), "rate");
	}
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		if (display_has_column(rows, keys[i]))
			columns[count++] = keys[i];
	display_table(stdout, columns, rows);
}

json_t *fault_request(const struct call *call, GError **error)
{
	if (!check_operands(call, error))
		return NULL;

	g_autofree char *name = g_strconcat("fault-", call->operands[0], NULL);
	json_t *request = call_request(call, name);

	client_add_operand(request, "port", call, 1);
	client_add_operand(request, "kind", call, 2);
	return request;
}

static int fault(const struct call *call, GError **error)
{
	json_t *request = fault_request(call, error);

	return request ? client_show(call, request, show_faults, error) : exit_status(false);
}

const struct command command_fault = {
	.name = "fault",
	.operands = "(add PORT KIND | list [PORT] | clear [PORT])",
	.summary = "Drop, damage, duplicate or delay packets, or stall a cable",
	.description =
		"A fault strikes the packets on the cable in PORT that its flags choose. KIND is drop; "
		"corrupt, which flips a bit that only the ICRC shows; duplicate; delay; bit-errors, which "
		"the next port finds by the VCRC; or stall, in which PORT stops granting credit. No credit "
		"is lost, and captures mark what was done.\n"
		"list and clear show how many packets each fault has matched, and how many it has hit.",
	.example = "ibemu fault add leaf1:3 drop --filter 'op == ack' --nth 3\n"
		   "ibemu fault add leaf1:3 drop --share 0.01 --seed 7\n"
		   "ibemu fault add leaf1:3 delay --by 2ms\n"
		   "ibemu fault add h2 stall --vl 0\n"
		   "ibemu fault clear",
	/* Those before --id are for add. */
	.flags = FLAGS(&flag_filter, &flag_direction, &flag_management, &flag_nth, &flag_count,
		       &flag_share, &flag_seed, &flag_by, &flag_rate, &flag_vl, &flag_id,
		       &flag_name, &flag_json, &flag_help),
	.min_operands = 1,
	.max_operands = 3,
	.operand_type = OPERAND_NODE,
	.operand_words = verbs,
	.run = fault,
};
