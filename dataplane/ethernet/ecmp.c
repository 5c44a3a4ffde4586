#include "dataplane/ethernet/ecmp.h"

#include "dataplane/base/rng.h"

struct ecmp_table {
	GPtrArray *groups; /* of struct port_group; the first is NULL */
	GArray *numbers;   /* of groups, as uint16_t, by station */
};

struct ecmp_table *ecmp_table_new(void)
{
	struct ecmp_table *table = g_new(struct ecmp_table, 1);

	table->groups = g_ptr_array_new_with_free_func(g_free);
	table->numbers = g_array_new(false, true, sizeof(uint16_t));
	g_ptr_array_add(table->groups, NULL);
	return table;
}

void ecmp_table_free(struct ecmp_table *table)
{
	g_ptr_array_unref(table->groups);
	g_array_unref(table->numbers);
	g_free(table);
}

/* Routes to neighbouring stations mostly have the same ports, and so share the latest group. */
unsigned ecmp_table_add_group(struct ecmp_table *table, const uint8_t *ports, unsigned count)
{
	struct port_group *group = table->groups->pdata[table->groups->len - 1];

	if (!count)
		return 0;
	if (!group || group->count != count || memcmp(group->ports, ports, count) != 0) {
		group = g_malloc(sizeof(*group) + count);
		group->count = (uint8_t)count;
		memcpy(group->ports, ports, count);
		g_ptr_array_add(table->groups, group);
	}
	return table->groups->len - 1;
}

void ecmp_table_route(struct ecmp_table *table, uint16_t station, unsigned group)
{
	if (station >= table->numbers->len)
		g_array_set_size(table->numbers, station + 1u);
	g_array_index(table->numbers, uint16_t, station) = (uint16_t)group;
}

const struct port_group *ecmp_table_group(const struct ecmp_table *table, uint16_t station)
{
	if (station >= table->numbers->len)
		return NULL;
	return table->groups->pdata[g_array_index(table->numbers, uint16_t, station)];
}

static void stir(struct rng *hash, uint64_t word)
{
	hash->state ^= word;
	hash->state = rng_next(hash);
}

static void stir_address(struct rng *hash, const struct in6_addr *address)
{
	be64_t halves[2];

	memcpy(halves, address, sizeof(halves));
	stir(hash, be64toh(halves[0]));
	stir(hash, be64toh(halves[1]));
}

static uint8_t choose_among_active(const struct node *node, const struct port_group *group,
				   struct rng *hash)
{
	uint8_t active[NODE_PORTS_MAX];
	unsigned count = 0;

	for (unsigned i = 0; i < group->count; i++)
		if (node->ports[group->ports[i]].state == PORT_ACTIVE)
			active[count++] = group->ports[i];
	return count ? active[rng_below(hash, count)] : LFT_NO_PORT;
}

uint8_t ecmp_choose(const struct node *node, const struct port_group *group,
		    const struct ip_flow *flow)
{
	struct rng hash = { node->identity.guid };

	if (group->count == 1)
		return group->ports[0];
	stir_address(&hash, &flow->source);
	stir_address(&hash, &flow->destination);
	stir(&hash, (uint64_t)be32toh(flow->ports) << 8 | flow->protocol);

	uint8_t port = group->ports[rng_below(&hash, group->count)];

	return likely(node->ports[port].state == PORT_ACTIVE)
		       ? port
		       : choose_among_active(node, group, &hash);
}
