/*
 * Which IP addresses an adapter's packets get. It sends LIDs and perhaps GIDs, but the outside's
 * queue pair takes only the addresses that it was connected by.
 */
#include "dataplane/roce/internal.h"

enum {
	/* Nothing says that a queue pair is gone, so the least recently used makes room. */
	BINDINGS_MAX = 1 << 16
};

struct binding {
	uint64_t key;
	struct rocev2_addresses inward;
	TAILQ_ENTRY(binding) link;
};

/* A peer may send from any of its LIDs, and the adapters of a subnet have one LMC. */
static uint64_t key_of(const struct roce *roce, uint16_t lid, uint32_t qpn)
{
	return (uint64_t)(lid >> roce->qp.port->settings.lmc) << 24 | qpn;
}

static struct binding *use(struct bindings *bindings, uint64_t key)
{
	struct binding *binding = g_hash_table_lookup(bindings->by_key, &key);

	if (binding) {
		TAILQ_REMOVE(&bindings->all, binding, link);
		TAILQ_INSERT_TAIL(&bindings->all, binding, link);
	}
	return binding;
}

static struct binding *add(struct bindings *bindings, uint64_t key)
{
	struct binding *binding = g_new(struct binding, 1), *oldest = TAILQ_FIRST(&bindings->all);

	if (g_hash_table_size(bindings->by_key) == BINDINGS_MAX) {
		TAILQ_REMOVE(&bindings->all, oldest, link);
		g_hash_table_remove(bindings->by_key, &oldest->key);
	}
	binding->key = key;
	g_hash_table_insert(bindings->by_key, &binding->key, binding);
	TAILQ_INSERT_TAIL(&bindings->all, binding, link);
	return binding;
}

void bindings_note(struct roce *roce, uint16_t lid, uint32_t qpn, struct rocev2_addresses inward)
{
	uint64_t key = key_of(roce, lid, qpn);
	struct binding *binding = use(&roce->bindings, key);

	if (!binding)
		binding = add(&roce->bindings, key);
	binding->inward = inward;
}

const struct rocev2_addresses *bindings_find(struct roce *roce, uint16_t lid, uint32_t qpn)
{
	const struct binding *binding = use(&roce->bindings, key_of(roce, lid, qpn));

	return binding ? &binding->inward : NULL;
}

void bindings_init(struct roce *roce)
{
	roce->bindings.by_key = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
	TAILQ_INIT(&roce->bindings.all);
}

void bindings_clear(struct roce *roce)
{
	g_hash_table_unref(roce->bindings.by_key);
}
