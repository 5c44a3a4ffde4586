/* A shard's part in counting the fabric's buffers, for which all shards stand still. */
#include "control/shard/internal.h"

json_t *shard_park(struct shard_call *call, GError **error)
{
	call->shard->is_parked = true;
	return NULL;
}

json_t *shard_go_on(struct shard_call *call, GError **error)
{
	call->shard->is_parked = false;
	return NULL;
}

/* "handles" is an array of struct pkt, in base64. */
json_t *shard_census(struct shard_call *call, GError **error)
{
	struct worker_census census = worker_take_census(call->shard->worker);
	g_autoptr(GArray) pkts = census.pkts;
	json_t *handles = shard_encode(pkts->data, pkts->len * sizeof(struct pkt));

	return json_pack("{so sb sI}", "handles", handles, "complete", census.is_complete,
			 "spent_blocks", (json_int_t)census.spent_blocks);
}
