/* The forms in which records pass between a shard and the supervisor. */
#include <string.h>

#include "control/shard/shard.h"

json_t *shard_encode(const void *record, size_t size)
{
	g_autofree char *text = g_base64_encode(record, size);

	return json_string_nocheck(text);
}

bool shard_decode(const json_t *text, void *record, size_t size)
{
	size_t found = 0;
	g_autofree uint8_t *bytes =
		json_is_string(text) ? g_base64_decode(json_string_value(text), &found) : NULL;

	if (!bytes || found != size)
		return false;
	memcpy(record, bytes, size);
	return true;
}

#define TALLY_FORMAT "{sI sI sI sI sI sI sI sb}"

json_t *shard_tally_to_json(const struct traffic_tally *tally)
{
	return json_pack(TALLY_FORMAT, "sent", tally->sent, "received", tally->received, "corrupt",
			 tally->corrupt, "reordered", tally->reordered, "bytes",
			 tally->received_bytes, "started", tally->started_ps, "ended",
			 tally->last_received_ps, "sending", tally->is_sending);
}

struct traffic_tally shard_tally_from_json(json_t *json)
{
	struct traffic_tally tally = TRAFFIC_TALLY_EMPTY;
	int is_sending = false;

	json_unpack(json, TALLY_FORMAT, "sent", &tally.sent, "received", &tally.received, "corrupt",
		    &tally.corrupt, "reordered", &tally.reordered, "bytes", &tally.received_bytes,
		    "started", &tally.started_ps, "ended", &tally.last_received_ps, "sending",
		    &is_sending);
	tally.is_sending = is_sending;
	return tally;
}
