/* The call "inject". It never waits: the caller offers again what there was no room for. */
#include "dataplane/link/inject.h"

#include "control/api/hex.h"
#include "control/assembly/filter_names.h"
#include "control/supervisor/calls.h"
#include "control/supervisor/ports.h"
#include "control/supervisor/process.h"
#include "dataplane/wire/mend.h"
#include "topo/link_layers.h"
#include "topo/lookup.h"

/* The first of `ends` is the one that sends. */
static bool read_way(const struct api_call *call, struct topo_end ends[2], GError **error)
{
	const char *direction =
		api_has(call, "direction") ? api_text(call, "direction", error) : "in";

	if (!direction || !api_cable(call, "port", ends, error))
		return false;
	if (g_str_equal(direction, "out"))
		return true;

	struct topo_end named = ends[0];

	ends[0] = ends[1];
	ends[1] = named;
	return g_str_equal(direction, "in") ||
	       error_input(error, "no direction '%s'; choose in or out", direction);
}

static bool check_layer(const struct topo *topo, struct topo_end end, GError **error)
{
	return !topo_is_ethernet(topo, end) ||
	       error_input(
		       error,
		       "inject sends InfiniBand packets, and %s is on Ethernet; send frames from a host's interface",
		       topo_port_name(topo, end).text);
}

static bool add_packet(json_t *encoded, const json_t *text, bool mends, GError **error)
{
	if (!json_is_string(text))
		return error_input(error, "it must be a string of hexadecimal digits");

	g_autoptr(GByteArray) packet = hex_parse(json_string_value(text), error);

	if (packet && mends)
		mend_packet(packet);
	if (!packet || !inject_check(packet->data, packet->len, error))
		return false;

	g_autofree char *base64 = g_base64_encode(packet->data, packet->len);

	json_array_append_new(encoded, json_string(base64));
	return true;
}

static bool read_packets(const struct api_call *call, json_t *encoded, GError **error)
{
	const json_t *packets = json_object_get(call->request, "packets");
	json_t *text;
	size_t i;

	if (!json_is_array(packets))
		return error_input(error, "the call needs \"packets\", as an array");
	json_array_foreach(packets, i, text)
		if (!add_packet(encoded, text, api_flag(call, "mend"), error)) {
			g_prefix_error(error, "packet %zu: ", i + 1);
			return false;
		}
	return true;
}

static json_t *offer(struct fabric *fabric, const struct topo_end ends[2], json_t *encoded,
		     GError **error)
{
	const struct topo_port_name from = topo_port_name(fabric->topo, ends[0]);
	g_autoptr(json_t) reply = process_call_port(fabric, ends[0], "inject",
						    json_pack("{sO}", "packets", encoded), error);

	if (!reply)
		return NULL;
	if (member_is_true(reply, "inactive")) {
		error_failed(error,
			     "cannot send from %s: its link is not active; see `ibemu status`",
			     from.text);
		return NULL;
	}
	return json_pack("{ss ss sO sO}", "from", from.text, "to",
			 topo_port_name(fabric->topo, ends[1]).text, "taken",
			 json_object_get(reply, "taken"), "waiting",
			 json_object_get(reply, "waiting"));
}

static json_t *look_up_names(struct fabric *fabric, const char *filter, GError **error)
{
	ports_refresh(fabric);
	return filter_names_look_up(
		filter, &(struct lid_names){ .resolve = ports_resolve, .context = fabric }, error);
}

/* With a "filter", the result has the "lids" of its names, so that the caller can apply it. */
json_t *api_inject(struct api_call *call, GError **error)
{
	const char *filter = api_optional_text(call, "filter");
	g_autoptr(json_t) encoded = json_array();
	g_autoptr(json_t) lids = NULL;
	struct topo_end ends[2];

	if (!read_way(call, ends, error) || !check_layer(call->fabric->topo, ends[0], error) ||
	    !read_packets(call, encoded, error))
		return NULL;
	if (filter && !(lids = look_up_names(call->fabric, filter, error)))
		return NULL;

	json_t *result = offer(call->fabric, ends, encoded, error);

	if (result && lids)
		json_object_set(result, "lids", lids);
	return result;
}
