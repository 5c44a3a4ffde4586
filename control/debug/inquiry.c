#include "control/debug/inquiry.h"

#include <inttypes.h>

#include "topo/link_layers.h"

enum {
	FINDINGS_PER_KIND = 8,
	LISTED_MAX = 4,
	TEXT_CHUNK_BYTES = 4096,
};

static unsigned count_kind(const struct inquiry *inquiry, const char *kind)
{
	unsigned count = 0;
	json_t *finding;
	size_t i;

	json_array_foreach(inquiry->findings, i, finding)
		count += g_str_equal(json_string_value(json_object_get(finding, "kind")), kind);
	return count;
}

json_t *inquiry_find(struct inquiry *inquiry, const char *kind, const char *format, ...)
{
	va_list arguments;

	if (count_kind(inquiry, kind) == FINDINGS_PER_KIND) {
		inquiry->omitted++;
		return NULL;
	}
	va_start(arguments, format);

	json_t *finding = json_pack("{ss so s[] s[]}", "kind", kind, "text",
				    json_vsprintf(format, arguments), "ports", "nodes");

	va_end(arguments);
	json_array_append_new(inquiry->findings, finding);
	return finding;
}

void inquiry_blame_port(struct inquiry *inquiry, json_t *finding, struct topo_end end)
{
	json_array_append_new(json_object_get(finding, "ports"),
			      json_string(topo_port_name(inquiry->topo, end).text));
}

void inquiry_blame_node(struct inquiry *inquiry, json_t *finding, uint32_t node)
{
	json_array_append_new(json_object_get(finding, "nodes"),
			      json_string(topo_owner_name(inquiry->topo, node)));
}

const char *inquiry_text(struct inquiry *inquiry, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	g_autofree char *text = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	return g_string_chunk_insert_const(inquiry->texts, text);
}

const char *inquiry_port(struct inquiry *inquiry, struct topo_end end)
{
	return inquiry_text(inquiry, "%s", topo_port_name(inquiry->topo, end).text);
}

const char *inquiry_end(struct inquiry *inquiry, struct topo_end end)
{
	uint32_t host = inquiry->topo->nodes[end.node].host;

	return host != TOPO_NONE && inquiry->topo->hosts[host].interface_count > 1
		       ? inquiry_port(inquiry, end)
		       : topo_owner_name(inquiry->topo, end.node);
}

const char *inquiry_lid(struct inquiry *inquiry, struct topo_end near, uint16_t lid)
{
	const struct port_vitals *owner = snapshot_owner(inquiry->after, near, lid);

	if (owner)
		return inquiry_end(inquiry, owner->load.end);
	return topo_is_ethernet(inquiry->topo, near) ? "an address outside the subnet"
						     : inquiry_text(inquiry, "LID %u", lid);
}

const char *inquiry_count(struct inquiry *inquiry, uint64_t count, const char *noun)
{
	return inquiry_text(inquiry, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

const char *inquiry_list(struct inquiry *inquiry, const GPtrArray *texts)
{
	g_autoptr(GString) list = g_string_new(NULL);
	unsigned shown = texts->len > LISTED_MAX ? LISTED_MAX - 1 : texts->len;

	for (unsigned i = 0; i < shown; i++) {
		if (i)
			g_string_append(list, i + 1 < texts->len ? ", " : " and ");
		g_string_append(list, texts->pdata[i]);
	}
	if (shown < texts->len)
		g_string_append_printf(list, " and %u more", texts->len - shown);
	return inquiry_text(inquiry, "%s", list->str);
}

/* Causes come before what may be only their effects. */
json_t *why_diagnose(const struct snapshot *before, const struct snapshot *after, ps_t memory_ps)
{
	struct inquiry inquiry = {
		.before = before,
		.after = after,
		.topo = after->topo,
		.memory_ps = memory_ps,
		.findings = json_array(),
		.texts = g_string_chunk_new(TEXT_CHUNK_BYTES),
	};

	assert(before->topo == after->topo);
	if (after->is_paused)
		inquiry_find(
			&inquiry, "paused",
			"The fabric is paused, so no packet moves; `ibemu resume` lets it go on.");
	why_check_cabling(&inquiry);
	why_check_nodes(&inquiry);
	why_check_links(&inquiry);
	why_check_tables(&inquiry);
	why_check_deadlock(&inquiry);
	why_check_drops(&inquiry);
	why_check_congestion(&inquiry);
	g_string_chunk_free(inquiry.texts);
	return json_pack("{sb so si}", "ok", !json_array_size(inquiry.findings), "findings",
			 inquiry.findings, "omitted", inquiry.omitted);
}
