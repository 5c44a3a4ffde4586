/* The transport of an adapter, and its doorbell. */
#include "dataplane/transport/internal.h"
#include "dataplane/transport/responder.h"

const char *const transport_counter_name[TRANSPORT_COUNTERS] = {
	[TRANSPORT_SENT_PACKETS] = "sent_packets",
	[TRANSPORT_SENT_BYTES] = "sent_bytes",
	[TRANSPORT_RECEIVED_PACKETS] = "received_packets",
	[TRANSPORT_RECEIVED_BYTES] = "received_bytes",
	[TRANSPORT_RETRIES] = "retries",
	[TRANSPORT_TIMEOUTS] = "timeouts",
	[TRANSPORT_SEQUENCE_NAKS_RECEIVED] = "sequence_naks_received",
	[TRANSPORT_RNR_NAKS_RECEIVED] = "rnr_naks_received",
	[TRANSPORT_OUT_OF_SEQUENCE] = "out_of_sequence",
	[TRANSPORT_OUT_OF_RECEIVES] = "out_of_receives",
	[TRANSPORT_DUPLICATE_REQUESTS] = "duplicate_requests",
	[TRANSPORT_ERROR_COMPLETIONS] = "error_completions",
	[TRANSPORT_REORDERED] = "reordered",
};

void queue_pair_ring(struct queue_pair *pair)
{
	struct transport *transport = transport_of(pair);

	if (pair->is_rung)
		return;
	pair->is_rung = true;
	TAILQ_INSERT_TAIL(&transport->rung, pair, rung_link);
	if (!timer_is_running(&transport->doorbell))
		node_timer_start(&transport->adapter->node, &transport->doorbell, 0);
}

void transport_unring(struct queue_pair *pair)
{
	if (pair->is_rung)
		TAILQ_REMOVE(&transport_of(pair)->rung, pair, rung_link);
	pair->is_rung = false;
}

/* A queue pair that is rung meanwhile starts the timer again. */
static void answer_doorbell(struct timer *timer)
{
	struct transport *transport = owner_of(timer, struct transport, doorbell);
	const struct queue_pair *last = TAILQ_LAST(&transport->rung, rung_list);

	for (struct queue_pair *pair = NULL; pair != last;) {
		pair = TAILQ_FIRST(&transport->rung);
		transport_unring(pair);
		queue_pair_advance(pair);
	}
}

struct transport *transport_create(struct adapter *adapter)
{
	struct transport *transport = g_new0(struct transport, 1);

	transport->adapter = adapter;
	keys_init(&transport->keys);
	transport->counters =
		g_malloc0_n(adapter->node.identity.port_count + 1u, sizeof(*transport->counters));
	TAILQ_INIT(&transport->rung);
	transport->doorbell.fire = answer_doorbell;
	transport->completions = g_array_new(false, false, sizeof(struct held_completion));
	return transport;
}

void transport_destroy(struct transport *transport)
{
	node_timer_stop(&transport->adapter->node, &transport->doorbell);
	keys_clear(&transport->keys);
	dma_clear(&transport->outgoing);
	dma_clear(&transport->requests);
	dma_clear(&transport->responses);
	g_array_unref(transport->completions);
	g_free(transport->counters);
	g_free(transport);
}

const uint64_t *transport_port_counters(const struct transport *transport, unsigned port_number)
{
	return transport->counters[port_number];
}
