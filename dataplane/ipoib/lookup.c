/* The IP addresses that have been asked for. Lookups of one address share their questions. */
#include "dataplane/ipoib/lookup.h"

#include "dataplane/ipoib/internal.h"
#include "dataplane/node/slowdown.h"

#define ASK_INTERVAL_PS (500 * PS_PER_MS)
#define REACHABLE_PS (30 * PS_PER_S) /* RFC 4861, section 10 */

enum {
	ASKS_MAX = 6
};

struct ip_binding {
	struct ipoib *ipoib;
	struct in6_addr ip;
	struct mac mac;
	ps_t known_until_ps;
	unsigned asks;
	struct timer timer; /* runs while any lookup waits */
	TAILQ_HEAD(lookups, ipoib_lookup) lookups;
};

bool ipoib_has_address(const struct ipoib *ipoib, const struct in6_addr *ip)
{
	const struct ipoib_config *config = &ipoib->config;

	if (IN6_IS_ADDR_V4MAPPED(ip))
		return config->ipv4.s_addr && ip->s6_addr32[3] == config->ipv4.s_addr;
	return !IN6_IS_ADDR_UNSPECIFIED(ip) && (IN6_ARE_ADDR_EQUAL(ip, &config->ipv6) ||
						IN6_ARE_ADDR_EQUAL(ip, &config->link_local));
}

static const struct ipoib_address *known_address(const struct ip_binding *binding)
{
	const struct ipoib *ipoib = binding->ipoib;

	if (ipoib_has_address(ipoib, &binding->ip))
		return &ipoib->address;
	if (node_now(ipoib_node(ipoib)) >= binding->known_until_ps)
		return NULL;
	return ipoib_resolve(ipoib, binding->mac);
}

/* One lookup at a time, since its owner may start or cancel others. */
static void answer_first(struct ip_binding *binding, const struct ipoib_address *address)
{
	struct ipoib_lookup *lookup = TAILQ_FIRST(&binding->lookups);

	node_timer_start(ipoib_node(binding->ipoib), &binding->timer, 0);
	ipoib_lookup_cancel(lookup);
	lookup->done(lookup, address ? &address->gid : NULL);
}

static void ask_or_answer(struct timer *timer)
{
	struct ip_binding *binding = owner_of(timer, struct ip_binding, timer);
	const struct ipoib_address *address = known_address(binding);
	struct node *node = ipoib_node(binding->ipoib);

	if (address || binding->asks == ASKS_MAX) {
		answer_first(binding, address);
		return;
	}
	binding->asks++;
	speaker_ask(binding->ipoib, &binding->ip);
	node_timer_start(node, timer, node_slowed_ps(node, ASK_INTERVAL_PS));
}

static struct ip_binding *find_or_add(struct ipoib *ipoib, const struct in6_addr *ip)
{
	struct ip_binding *binding = g_hash_table_lookup(ipoib->bindings, ip);

	if (binding)
		return binding;
	binding = g_new(struct ip_binding, 1);
	*binding = (struct ip_binding){ .ipoib = ipoib, .ip = *ip, .timer.fire = ask_or_answer };
	TAILQ_INIT(&binding->lookups);
	g_hash_table_insert(ipoib->bindings, &binding->ip, binding);
	return binding;
}

void ipoib_lookup_start(struct ipoib *ipoib, struct ipoib_lookup *lookup, const struct in6_addr *ip)
{
	ipoib_lookup_cancel(lookup);

	struct ip_binding *binding = find_or_add(ipoib, ip);

	lookup->binding = binding;
	TAILQ_INSERT_TAIL(&binding->lookups, lookup, link);
	if (!timer_is_running(&binding->timer))
		node_timer_start(ipoib_node(ipoib), &binding->timer, 0);
}

/* Only addresses that have answered are kept, so the table is no larger than the subnet. */
void ipoib_lookup_cancel(struct ipoib_lookup *lookup)
{
	struct ip_binding *binding = g_steal_pointer(&lookup->binding);

	if (!binding)
		return;
	TAILQ_REMOVE(&binding->lookups, lookup, link);
	if (!TAILQ_EMPTY(&binding->lookups))
		return;
	node_timer_stop(ipoib_node(binding->ipoib), &binding->timer);
	binding->asks = 0;
	if (!binding->known_until_ps)
		g_hash_table_remove(binding->ipoib->bindings, &binding->ip);
}

void lookups_hear(struct ipoib *ipoib, const struct in6_addr *ip, struct mac mac)
{
	struct ip_binding *binding = g_hash_table_lookup(ipoib->bindings, ip);

	if (!binding || !ipoib_resolve(ipoib, mac))
		return;
	binding->mac = mac;
	binding->known_until_ps = ps_after(node_now(ipoib_node(ipoib)), REACHABLE_PS);
	if (!TAILQ_EMPTY(&binding->lookups))
		node_timer_start(ipoib_node(ipoib), &binding->timer, 0);
}

static unsigned hash_ip(const void *key)
{
	const struct in6_addr *ip = key;

	return be32toh(ip->s6_addr32[1] ^ ip->s6_addr32[2] ^ ip->s6_addr32[3]);
}

static int ips_equal(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct in6_addr));
}

void lookups_init(struct ipoib *ipoib)
{
	ipoib->bindings = g_hash_table_new_full(hash_ip, ips_equal, NULL, g_free);
}

static int is_awaited(void *key, void *value, void *context)
{
	return !TAILQ_EMPTY(&((struct ip_binding *)value)->lookups);
}

void lookups_clear(struct ipoib *ipoib)
{
	struct ip_binding *binding;

	while ((binding = g_hash_table_find(ipoib->bindings, is_awaited, NULL)))
		answer_first(binding, NULL);
	g_hash_table_unref(ipoib->bindings);
}
