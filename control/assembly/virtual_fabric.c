#include "control/assembly/virtual_fabric.h"

#include <malloc.h>
#include <sys/mman.h>

#include "control/assembly/ethernet.h"
#include "control/assembly/nodes.h"
#include "topo/speeds.h"

enum {
	LARGE_FABRIC_CABLES = 2048,
	HEAP_PER_CABLE = 16 << 10, /* with its ports, and its share of hosts, tables and packets */
	HUGE_PAGE_SIZE = 2 << 20,
	MMAP_MAX_DEFAULT = 65536, /* glibc's */
};

void virtual_fabric_lay(struct virtual_fabric *fabric, const struct topo_cable *plan)
{
	if (topo_port_links(fabric->topo, plan->ends[0]))
		world_connect(virtual_fabric_port(fabric, plan->ends[0]),
			      virtual_fabric_port(fabric, plan->ends[1]), assembly_link(plan),
			      assembly_cable_delay_ps(plan));
}

void virtual_fabric_connect(struct virtual_fabric *fabric, uint32_t cable)
{
	virtual_fabric_lay(fabric, &fabric->topo->cables[cable]);
}

/*
 * Every packet of a large fabric lands on another page, so looking pages up would be a third of the
 * work. This grows the heap once, keeps it, and asks for transparent huge pages under it. Only what
 * is then used takes memory. Where any of that is refused, the fabric is merely slower.
 */
static void prefer_huge_pages(size_t size)
{
	mallopt(M_MMAP_MAX, 0);
	mallopt(M_TRIM_THRESHOLD, -1);

	void *room = aligned_alloc(HUGE_PAGE_SIZE, size - size % HUGE_PAGE_SIZE);

	if (room)
		madvise(room, size - size % HUGE_PAGE_SIZE, MADV_HUGEPAGE);
	free(room);
	mallopt(M_MMAP_MAX, MMAP_MAX_DEFAULT);
}

static void make_node(struct virtual_fabric *fabric, uint32_t index)
{
	fabric->nodes[index] = assembly_node(fabric->topo, index, &fabric->world.driver);
	/* The world leaves this to its owner, and it leads back to the node's number. */
	fabric->nodes[index]->driver_state = &fabric->nodes[index];
}

void virtual_fabric_renew(struct virtual_fabric *fabric, uint32_t index)
{
	struct node *old = fabric->nodes[index];

	make_node(fabric, index);
	assembly_ethernet_set_up(fabric->topo, fabric->nodes);
	for (unsigned number = 0; number <= old->identity.port_count; number++)
		fabric->nodes[index]->ports[number].counters = old->ports[number].counters;
	node_destroy(old);
}

void virtual_fabric_init(struct virtual_fabric *fabric, const struct topo *topo)
{
	if (topo->cable_count >= LARGE_FABRIC_CABLES)
		prefer_huge_pages((size_t)topo->cable_count * HEAP_PER_CABLE);
	world_init(&fabric->world);
	fabric->topo = topo;
	fabric->nodes = g_new(struct node *, topo->node_count);
	for (uint32_t index = 0; index < topo->node_count; index++)
		make_node(fabric, index);
	assembly_ethernet_set_up(topo, fabric->nodes);
	assembly_ethernet_route(topo, fabric->nodes, NULL);
	for (uint32_t cable = 0; cable < topo->cable_count; cable++)
		virtual_fabric_connect(fabric, cable);
}

void virtual_fabric_reroute(struct virtual_fabric *fabric)
{
	const struct topo *topo = fabric->topo;
	g_autofree bool *is_dark = g_new(bool, topo->cable_count);

	for (uint32_t cable = 0; cable < topo->cable_count; cable++)
		is_dark[cable] = virtual_fabric_port(fabric, topo->cables[cable].ends[0])->state ==
				 PORT_DOWN;
	assembly_ethernet_route(topo, fabric->nodes, is_dark);
}

void virtual_fabric_clear(struct virtual_fabric *fabric)
{
	const struct topo *topo = fabric->topo;

	world_empty_cables(&fabric->world);
	for (uint32_t cable = 0; cable < topo->cable_count; cable++) {
		struct port *port = virtual_fabric_port(fabric, topo->cables[cable].ends[0]);

		if (world_is_connected(port))
			world_disconnect(port);
	}
	for (uint32_t index = 0; index < topo->node_count; index++)
		node_destroy(fabric->nodes[index]);
	g_free(fabric->nodes);
	world_clear(&fabric->world);
}
