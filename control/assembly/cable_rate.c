#include "control/assembly/cable_rate.h"

#include "topo/lookup.h"
#include "topo/speeds.h"

static bool read_part(const json_t *request, const char *key, struct topo_link *link,
		      bool (*parse)(struct topo_link *link, const char *text, GError **error),
		      GError **error)
{
	const json_t *value = json_object_get(request, key);

	if (!value || json_is_null(value))
		return true;
	return json_is_string(value)
		       ? parse(link, json_string_value(value), error)
		       : error_input(error, "the call needs \"%s\", as a string", key);
}

/* A rate such as 100G is that of all lanes, so the width comes first. */
bool cable_read_rate(const json_t *request, struct topo_link *link, GError **error)
{
	return read_part(request, "width", link, topo_link_parse_width, error) &&
	       read_part(request, "speed", link, topo_link_parse_speed, error);
}

/* Ethernet's rates differ in their lanes as they please. */
static bool is_within(const struct topo_link *link, const struct topo_link *own)
{
	return own->is_ethernet ? topo_link_data_mbps(link) <= topo_link_data_mbps(own)
				: link->speed <= own->speed && link->width <= own->width;
}

bool cable_read_lower_rate(const json_t *request, const struct topo *topo, struct topo_end end,
			   struct topo_link *link, GError **error)
{
	const struct topo_link *own = &topo->cables[topo_port_at(topo, end)->cable].link;

	*link = *own;
	if (!cable_read_rate(request, link, error))
		return false;
	if (own->is_ethernet && !topo_link_fit_ethernet(link))
		return error_input(
			error,
			"the cable in %s is Ethernet, which has no such rate; try the speed %s",
			topo_port_name(topo, end).text, topo_link_name(link).text);
	if (!topo_cable_supports(topo, topo_port_at(topo, end)->cable, link))
		return error_input(
			error,
			"the ends of the cable in %s do not both support %s; see their `speeds`",
			topo_port_name(topo, end).text, topo_link_name(link).text);
	return is_within(link, own) ||
	       error_input(
		       error,
		       "the cable in %s is %s, and cannot run at %s; `ibemu patch` lays another",
		       topo_port_name(topo, end).text, topo_link_name(own).text,
		       topo_link_name(link).text);
}
