/* What a packet touches of a queue pair and its transport, for a scout. */
#include "dataplane/base/scout.h"
#include "dataplane/transport/requester.h"

enum {
	/* Where there are more regions, it would take the packet's key to tell which. */
	REGIONS_FETCHED = 2
};

static void to_regions(struct scout *scout, const void *object, const struct pkt *pkt)
{
	const GPtrArray *regions = object;

	for (unsigned index = 1; index < regions->len && index <= REGIONS_FETCHED; index++)
		if (regions->pdata[index])
			scout_fetch_all(regions->pdata[index], offsetof(struct region, windows));
}

static void to_keys(struct scout *scout, const void *object, const struct pkt *pkt)
{
	const GPtrArray *regions = object;

	scout_fetch(regions->pdata + 1);
	scout_then(scout, to_regions, regions, pkt);
}

static void through_transport(struct scout *scout, const void *object, const struct pkt *pkt)
{
	const struct queue_pair *pair = object;
	const struct transport *transport = transport_of(pair);

	scout_fetch_all(transport->counters[pair->qp.port->number], CACHE_LINE / 2);
	scout_fetch_all(pkt ? transport->requests.pieces : transport->outgoing.pieces,
			CACHE_LINE / 2);
	if (pkt)
		scout_fetch(transport->completions);
	scout_fetch(transport->keys.regions);
	scout_then(scout, to_keys, transport->keys.regions, pkt);
}

static void through_pd(struct scout *scout, const void *object, const struct pkt *pkt)
{
	const struct queue_pair *pair = object;

	scout_fetch_all(pair->setup.pd->memory, 2 * sizeof(struct memory));
	scout_fetch_all(transport_of(pair), sizeof(struct transport));
	scout_then(scout, through_transport, pair, pkt);
}

static void through_pair(struct scout *scout, const void *object, const struct pkt *pkt)
{
	const struct queue_pair *pair = object;
	const struct requester *requester = &pair->requester;

	if (requester->next != requester->end)
		scout_fetch_all(work_at(pair, requester->next),
				sizeof(struct work) + sizeof(struct ibv_sge));
	if (pkt && pair->responder.receive)
		scout_fetch_all(pair->responder.receive, CACHE_LINE / 2);
	scout_fetch_all(pair->setup.pd, sizeof(struct pd));
	scout_then(scout, through_pd, pair, pkt);
}

void queue_pair_scout(struct scout *scout, const struct qp *qp, const struct pkt *pkt)
{
	const struct queue_pair *pair = owner_of(qp, const struct queue_pair, qp);

	scout_fetch_all(pair, offsetof(struct queue_pair, counters[TRANSPORT_RETRIES]));
	/* The owner is asked for requests, and most likely keeps their count right behind it. */
	scout_fetch_all(pair + 1, CACHE_LINE / 2);
	scout_then(scout, through_pair, pair, pkt);
}
