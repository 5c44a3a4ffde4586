#include "control/supervisor/links.h"

#include "control/assembly/cable_rate.h"
#include "control/supervisor/cabling.h"
#include "control/supervisor/calls.h"
#include "control/supervisor/power.h"
#include "control/supervisor/settling.h"
#include "topo/lookup.h"

struct flap {
	unsigned down_ms, up_ms;
	uint64_t left; /* 0 for no end */
	unsigned source;
};

void links_stop_flapping(struct wire *wire)
{
	if (wire->flap)
		g_source_remove(wire->flap->source);
	g_clear_pointer(&wire->flap, g_free);
}

static struct wire *find_wire(const struct api_call *call, struct topo_end *end, GError **error)
{
	struct fabric *fabric = call->fabric;
	struct topo_end ends[2];

	if (!api_cable(call, "port", ends, error) || !power_check_steady(fabric, error))
		return NULL;
	*end = ends[0];
	return fabric->wires[topo_port_at(fabric->topo, *end)->cable];
}

static json_t *carry_out(struct api_call *call, struct topo_end end, const char *what,
			 GError **error)
{
	struct topo_port_name name = topo_port_name(call->fabric->topo, end);

	fabric_log(call->fabric, "the cable in %s %s", name.text, what);
	return cabling_update(call->fabric, error)
		       ? settling_answer(call, json_pack("{ss}", "links", name.text))
		       : NULL;
}

static json_t *set_pulled(struct api_call *call, bool is_pulled, GError **error)
{
	struct topo_end end;
	struct wire *wire = find_wire(call, &end, error);

	if (!wire)
		return NULL;
	links_stop_flapping(wire);
	wire->is_pulled = is_pulled;
	return carry_out(call, end, is_pulled ? "is pulled" : "is put back", error);
}

json_t *api_link_down(struct api_call *call, GError **error)
{
	return set_pulled(call, true, error);
}

json_t *api_link_up(struct api_call *call, GError **error)
{
	return set_pulled(call, false, error);
}

json_t *api_link_set(struct api_call *call, GError **error)
{
	const struct topo *topo = call->fabric->topo;
	struct topo_end end;
	struct wire *wire = find_wire(call, &end, error);

	if (!wire)
		return NULL;

	struct topo_link link;
	bool was_pulled = wire->is_pulled;

	if (!cable_read_lower_rate(call->request, topo, end, &link, error))
		return NULL;
	/* A link changes its rate only by training again. */
	wire->is_pulled |= link.speed != wire->link.speed || link.width != wire->link.width;
	cabling_cut_off(call->fabric);
	wire->is_pulled = was_pulled;
	wire->link = link;

	g_autofree char *what = g_strconcat("runs at ", topo_link_name(&link).text, NULL);

	return carry_out(call, end, what, error);
}

static gboolean flip(void *data)
{
	struct wire *wire = data;
	struct flap *flap = wire->flap;

	if (fabric_is_paused(wire->fabric))
		return G_SOURCE_CONTINUE;
	wire->is_pulled = !wire->is_pulled;
	cabling_update(wire->fabric, NULL);
	if (!wire->is_pulled && flap->left && !--flap->left)
		g_clear_pointer(&wire->flap, g_free);
	else
		flap->source =
			g_timeout_add(wire->is_pulled ? flap->down_ms : flap->up_ms, flip, wire);
	return G_SOURCE_REMOVE;
}

json_t *api_link_flap(struct api_call *call, GError **error)
{
	ps_t down_ps = PS_PER_S, up_ps = PS_PER_S;
	struct flap flap = { 0 };
	struct topo_end end;

	if (!api_seconds(call, "down_s", &down_ps, error) ||
	    !api_seconds(call, "up_s", &up_ps, error) ||
	    !api_integer(call, "count", 1, INT64_MAX, &flap.left, error))
		return NULL;

	struct wire *wire = find_wire(call, &end, error);

	if (!wire)
		return NULL;
	links_stop_flapping(wire);
	flap.down_ms = (unsigned)MAX(down_ps / PS_PER_MS, 1);
	flap.up_ms = (unsigned)MAX(up_ps / PS_PER_MS, 1);
	flap.source = g_timeout_add(flap.down_ms, flip, wire);
	wire->flap = g_memdup2(&flap, sizeof(flap));
	wire->is_pulled = true;
	/* The manager may never catch up. */
	json_object_set_new(call->request, "no_wait", json_true());
	return carry_out(call, end, "starts to flap", error);
}
