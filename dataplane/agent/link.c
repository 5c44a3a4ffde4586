/* The physical link as management sees it: its speeds and widths, and the orders to retrain it. */
#include "dataplane/agent/internal.h"
#include "dataplane/node/slowdown.h"

/* Time for the answer to leave, since it may have to cross that very link. */
#define RETRAIN_DELAY_PS (100 * PS_PER_US)

enum {
	NO_EXTENDED_SPEEDS = 30,
	BASE_SPEEDS = 1 << LINK_SDR | 1 << LINK_DDR | 1 << LINK_QDR,
	EXTENDED_SPEEDS = 1 << LINK_FDR | 1 << LINK_EDR | 1 << LINK_HDR | 1 << LINK_NDR,
};

static const uint8_t width_codes[] = {
	[1] = IB_WIDTH_1X, [2] = IB_WIDTH_2X,	[4] = IB_WIDTH_4X,
	[8] = IB_WIDTH_8X, [12] = IB_WIDTH_12X,
};

static uint8_t widths_to_code(unsigned widths)
{
	uint8_t code = 0;

	for (unsigned width = 0; width < G_N_ELEMENTS(width_codes); width++)
		if (widths & 1u << width)
			code |= width_codes[width];
	return code;
}

static unsigned widths_from_code(uint8_t code)
{
	unsigned widths = 0;

	for (unsigned width = 0; width < G_N_ELEMENTS(width_codes); width++)
		if (code & width_codes[width])
			widths |= 1u << width;
	return widths;
}

/* PortInfo spreads a set of speeds over three fields. FDR10 is a vendor's, and is in none. */
static unsigned base_code(unsigned speeds)
{
	return speeds & BASE_SPEEDS;
}

static unsigned ext_code(unsigned speeds)
{
	return (speeds & EXTENDED_SPEEDS) >> LINK_FDR;
}

static unsigned ext2_code(unsigned speeds)
{
	return speeds >> LINK_XDR & 1;
}

/* A field that is too old for the active speed shows its own highest. */
static unsigned active_speeds(enum link_speed speed)
{
	return 1u << MIN(speed, LINK_QDR) | 1u << MIN(speed, LINK_NDR) | 1u << speed;
}

void sma_get_link(struct ib_port_info *info, const struct port *port, const struct agent_port *kept)
{
	unsigned active = active_speeds(port->link.rate.speed);
	unsigned supported = link_speeds_of(port->cable.rate);
	unsigned enabled = supported & ~kept->limits.barred_speeds;
	unsigned widths = link_widths_of(port->cable.rate);
	enum port_state state = timer_is_running(&kept->retraining) ? PORT_DOWN : port->state;
	unsigned physical = state == PORT_DOWN ? IB_PHYSICAL_POLLING : IB_PHYSICAL_LINK_UP;

	info->width_active = width_codes[port->link.rate.width];
	info->width_supported = widths_to_code(widths);
	info->width_enabled = widths_to_code(widths & ~kept->limits.barred_widths);
	info->speed_state =
		bits_of(PI_SPEED_SUPPORTED, base_code(supported)) | bits_of(PI_STATE, state);
	info->speed = bits_of(PI_SPEED_ACTIVE, base_code(active)) |
		      bits_of(PI_SPEED_ENABLED, base_code(enabled));
	info->speed_ext = bits_of(PI_EXT_ACTIVE, ext_code(active)) |
			  bits_of(PI_EXT_SUPPORTED, ext_code(supported));
	info->speed_ext_enabled = bits_of(PI_EXT_ENABLED, ext_code(enabled));
	info->speed_ext2 = bits_of(PI_EXT2_ACTIVE, ext2_code(active)) |
			   bits_of(PI_EXT2_SUPPORTED, ext2_code(supported)) |
			   bits_of(PI_EXT2_ENABLED, ext2_code(enabled));
	info->physical_state =
		bits_of(PI_PHYSICAL_STATE, kept->is_disabled ? IB_PHYSICAL_DISABLED : physical) |
		bits_of(PI_DOWN_DEFAULT_STATE, kept->down_default_state);
}

/* Only a link that trains goes from Down to Init, so that cannot be asked for. */
static bool state_change_is_legal(enum port_state from, unsigned to)
{
	if (to == PI_NO_CHANGE || to == PORT_DOWN)
		return true;
	return (to == PORT_ARMED || to == PORT_ACTIVE) && (from == to || from + 1u == to);
}

/* A port cannot be put to sleep, nor be left with no width or base speed that it supports. */
bool sma_link_is_valid(const struct port *port, const struct ib_port_info *info)
{
	unsigned physical = bits_get(info->physical_state, PI_PHYSICAL_STATE);
	unsigned speeds = bits_get(info->speed, PI_SPEED_ENABLED);

	return state_change_is_legal(port->state, bits_get(info->speed_state, PI_STATE)) &&
	       (physical == PI_NO_CHANGE || physical == IB_PHYSICAL_POLLING ||
		physical == IB_PHYSICAL_DISABLED) &&
	       bits_get(info->physical_state, PI_DOWN_DEFAULT_STATE) <= IB_PHYSICAL_POLLING &&
	       (!speeds || speeds & base_code(link_speeds_of(port->cable.rate))) &&
	       (!info->width_enabled ||
		info->width_enabled & widths_to_code(link_widths_of(port->cable.rate)));
}

static void enable_speeds(struct link_limits *limits, unsigned field, unsigned enabled)
{
	limits->barred_speeds = (uint16_t)((limits->barred_speeds | field) & ~(enabled & field));
}

static void set_limits(struct link_limits *limits, const struct ib_port_info *info)
{
	unsigned base = bits_get(info->speed, PI_SPEED_ENABLED);
	unsigned ext = bits_get(info->speed_ext_enabled, PI_EXT_ENABLED);
	unsigned ext2 = bits_get(info->speed_ext2, PI_EXT2_ENABLED);

	if (info->width_enabled)
		limits->barred_widths = (uint16_t)~widths_from_code(info->width_enabled);
	if (base)
		enable_speeds(limits, BASE_SPEEDS, base);
	if (ext)
		enable_speeds(limits, EXTENDED_SPEEDS,
			      ext == NO_EXTENDED_SPEEDS ? 0 : ext << LINK_FDR);
	if (ext2)
		enable_speeds(limits, 1u << LINK_XDR, ext2 << LINK_XDR);
}

/* Tools that do not know of XDR turn it off with NDR. */
static void offer_limits(struct port *port, const struct agent_port *kept)
{
	port->limits = kept->is_disabled ? LINK_LIMITS_ALL : kept->limits;
	if (port->limits.barred_speeds & 1u << LINK_NDR)
		port->limits.barred_speeds |= 1u << LINK_XDR;
}

static void retrain(struct timer *timer)
{
	struct port *port = owner_of(timer, struct agent_port, retraining)->port;

	port->node->driver->ops->retrain(port);
}

/* New speeds and widths wait for the next training. Only Polling enables a disabled port. */
void sma_set_link(struct port *port, struct agent_port *kept, const struct ib_port_info *info)
{
	unsigned state = bits_get(info->speed_state, PI_STATE);
	unsigned physical = bits_get(info->physical_state, PI_PHYSICAL_STATE);

	set_limits(&kept->limits, info);
	if (info->physical_state & PI_DOWN_DEFAULT_STATE)
		kept->down_default_state = info->physical_state & PI_DOWN_DEFAULT_STATE;
	if (physical != PI_NO_CHANGE)
		kept->is_disabled = physical == IB_PHYSICAL_DISABLED;
	offer_limits(port, kept);
	if (state == PORT_DOWN || physical != PI_NO_CHANGE) {
		kept->retraining.fire = retrain;
		node_timer_start(port->node, &kept->retraining,
				 node_slowed_ps(port->node, RETRAIN_DELAY_PS));
	} else if (state != PI_NO_CHANGE) {
		port_set_state(port, state);
	}
}

uint16_t sma_mellanox_port_info(const struct agent_call *call)
{
	struct port *port = call_port(call, call->modifier);
	const struct ib_mellanox_port_info *set = call->set;

	if (!port)
		return AGENT_INVALID;

	struct agent_port *kept = call_kept(call, port);
	unsigned supported = link_speeds_of(port->cable.rate);

	if (set && be32toh(set->state_change_enable) & 1) {
		enable_speeds(&kept->limits, 1u << LINK_FDR10,
			      be32toh(set->speed_enabled) << LINK_FDR10);
		offer_limits(port, kept);
	}
	*(struct ib_mellanox_port_info *)call->answer = (struct ib_mellanox_port_info){
		.speed_supported = htobe32(supported >> LINK_FDR10 & 1),
		.speed_enabled =
			htobe32((supported & ~kept->limits.barred_speeds) >> LINK_FDR10 & 1),
		.speed_active = htobe32(port->link.rate.speed == LINK_FDR10),
	};
	return AGENT_OK;
}
