#include "control/supervisor/census.h"
#include "control/api/member.h"

#include "control/supervisor/calls.h"
#include "control/supervisor/power.h"
#include "control/supervisor/process.h"
#include "control/supervisor/stock.h"

struct census {
	GHashTable *handles; /* how many, by struct buffer */
	json_int_t packets, lost, spent_blocks;
};

static void add_handles(struct census *census, const char *text)
{
	size_t size;
	g_autofree struct pkt *pkts = (struct pkt *)g_base64_decode(text, &size);

	for (size_t i = 0; i < size / sizeof(*pkts); i++) {
		struct buffer *buffer = buffer_of(&pkts[i]);
		unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(census->handles, buffer));

		g_hash_table_insert(census->handles, buffer, GUINT_TO_POINTER(count + 1));
		census->packets++;
	}
}

/* A buffer that was missed would be handed out while in use, so the count must be sure. */
static bool count_parked(struct fabric *fabric, struct census *census, GError **error)
{
	g_autoptr(json_t) results = processes_call(fabric, json_pack("{ss}", "call", "census"));
	const GPtrArray *pools = stock_pools(fabric);
	json_t *result;
	size_t i;

	if (!processes_check_running(fabric, error))
		return false;
	json_array_foreach(results, i, result) {
		if (json_is_null(result))
			continue;
		if (!member_is_true(result, "complete"))
			return error_failed(
				error,
				"the process of %s holds packets that it cannot list; this is a bug in ibemu",
				fabric->processes[i]->name);
		add_handles(census, member_optional_text(result, "handles"));
		census->spent_blocks += member_integer(result, "spent_blocks");
	}
	for (i = 0; i < pools->len; i++)
		census->lost += pool_count_lost(pools->pdata[i], census->handles);
	return true;
}

static void tell_all(struct fabric *fabric, const char *call)
{
	g_autoptr(json_t) request = json_pack("{ss}", "call", call);

	for (unsigned i = 0; i < fabric->process_count; i++)
		if (fabric->processes[i]->channel)
			process_tell(fabric->processes[i], request);
	processes_await(fabric, NULL);
}

static bool take_census(struct fabric *fabric, struct census *census, bool rebuilds, GError **error)
{
	g_autoptr(GHashTable) handles = g_hash_table_new(NULL, NULL);
	const GPtrArray *pools = stock_pools(fabric);

	*census = (struct census){ .handles = handles };
	/* The others would stand still for as long as it takes to give up on one. */
	if (!processes_ping(fabric, error))
		return false;
	tell_all(fabric, "park");

	bool ok = processes_check_running(fabric, error) && count_parked(fabric, census, error);

	for (unsigned i = 0; ok && rebuilds && i < pools->len; i++)
		pool_rebuild(pools->pdata[i], handles);
	tell_all(fabric, "go-on");
	return ok;
}

void census_recover(struct fabric *fabric)
{
	g_autoptr(GError) error = NULL;
	struct census census;

	if (!fabric->may_have_lost_buffers)
		return;
	fabric->may_have_lost_buffers = !take_census(fabric, &census, true, &error);
	if (error)
		fabric_log(fabric, "lost buffers cannot be counted yet: %s", error->message);
	else if (census.lost)
		fabric_log(fabric, "%" JSON_INTEGER_FORMAT " lost buffers are back in their pools",
			   census.lost);
}

bool census_finds_nothing(struct fabric *fabric)
{
	struct census census;

	return take_census(fabric, &census, false, NULL) && !census.packets;
}

json_t *api_audit(struct api_call *call, GError **error)
{
	struct census census;

	power_notice_deaths(call->fabric);
	if (!take_census(call->fabric, &census, false, error))
		return NULL;
	return json_pack("{sI sI sI}", "packets", census.packets, "lost_buffers", census.lost,
			 "spent_credit_blocks", census.spent_blocks);
}
