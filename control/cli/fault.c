/* The fault command. */
#include "control/cli/fault.h"

#include "control/cli/client.h"
#include "control/cli/display.h"
#include "dataplane/link/fault.h"
#include "topo/names.h"

static const char *const verbs[] = { "add", "list", "clear", NULL };

static const struct flag flag_share = {
	.name = "share",
	.type = FLAG_REAL,
	.value_name = "SHARE",
	.help = "How many of the packets to strike, from 0 to 1 (default: 1, all)",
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

static bool check_operands(const struct call *call, GError **error)
{
	const char *verb = call->operands[0];

	if (!check_word(call, verb, verbs, "add, list or clear", error))
		return false;
	if (g_str_equal(verb, "add"))
		return call->operand_count == 3
			       ? check_word(call, call->operands[2], fault_action_names,
					    "drop, corrupt or duplicate", error)
			       : call_fail(
					 call, error,
					 "fault add needs a port, and drop, corrupt or duplicate");
	if (call->operand_count == 3)
		return call_fail(call, error, "fault %s does not expect '%s'", verb,
				 call->operands[2]);
	if (call_has(call, &flag_share) || call_has(call, &flag_seed))
		return call_fail(call, error, "--share and --seed go with fault add");
	return true;
}

static void show_faults(const json_t *report)
{
	display_table(stdout,
		      WORDS("id", "port", "peer", "action", "share", "seed", "packets", "hits"),
		      json_object_get(report, "faults"));
}

json_t *fault_request(const struct call *call, GError **error)
{
	if (!check_operands(call, error))
		return NULL;

	g_autofree char *name = g_strconcat("fault-", call->operands[0], NULL);
	json_t *request = call_request(call, name);

	client_add_operand(request, "port", call, 1);
	client_add_operand(request, "action", call, 2);
	return request;
}

static int fault(const struct call *call, GError **error)
{
	json_t *request = fault_request(call, error);
	g_autoptr(json_t) report =
		request ? client_call(call, request, CLIENT_TIMEOUT_MS, error) : NULL;

	if (report)
		client_report(call, report, show_faults);
	return exit_status(report);
}

const struct command command_fault = {
	.name = "fault",
	.operands = "(add PORT drop|corrupt|duplicate | list [PORT] | clear [PORT])",
	.summary = "Drop, corrupt or duplicate packets on a cable",
	.description =
		"A fault strikes a seeded share of the data packets on the cable in PORT, in both "
		"directions. Subnet management packets are spared, and no credit is lost. A "
		"corrupted packet has one bit flipped, and the receiving adapter drops it by its ICRC.\n"
		"list and clear show how many packets each fault has seen, and how many it has hit.",
	.example = "ibemu fault add leaf1:3 drop --share 0.01 --seed 7\n"
		   "ibemu fault list\n"
		   "ibemu fault clear",
	.flags = FLAGS(&flag_share, &flag_seed, &flag_name, &flag_json, &flag_help),
	.min_operands = 1,
	.max_operands = 3,
	.operand_type = OPERAND_NODE,
	.operand_words = verbs,
	.run = fault,
};
