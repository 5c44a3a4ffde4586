/* What the tests of topo/ share. */
#pragma once

#include <string.h>

#include "tests/check.h"
#include "topo/load.h"
#include "topo/lookup.h"

/* Anything with a line end is the text of a file named "t"; the rest is a spec or a path. */
static inline struct topo *try_load(const char *source, GError **error)
{
	return strchr(source, '\n') ? topo_load_text(source, "t", error) : topo_load(source, error);
}

static inline struct topo *load(const char *source)
{
	g_autoptr(GError) error = NULL;
	struct topo *topo = try_load(source, &error);

	if (!topo)
		g_error("%s", error->message);
	return topo;
}

#define assert_contains(text, part) \
	do { \
		if (!strstr(text, part)) \
			fail_msg("\"%s\" lacks \"%s\"", text, part); \
	} while (0)

struct refusal {
	const char *source;
	const char *message; /* or a part of it */
};

static inline void assert_refusals(const struct refusal *refusals, size_t count)
{
	for (const struct refusal *refusal = refusals; refusal < refusals + count; refusal++) {
		g_autoptr(GError) error = NULL;
		g_autoptr(topo_t) topo = try_load(refusal->source, &error);

		if (topo)
			fail_msg("accepted: %s", refusal->source);
		assert_true(g_error_matches(error, TOPO_ERROR, TOPO_ERROR_INPUT));
		assert_contains(error->message, refusal->message);
	}
}

static inline struct topo_end end_named(const struct topo *topo, const char *name)
{
	g_autoptr(GError) error = NULL;
	struct topo_end end;

	if (!topo_find_port(topo, name, &end, &error))
		g_error("%s", error->message);
	return end;
}

static inline const struct topo_node *node_named(const struct topo *topo, const char *name)
{
	return &topo->nodes[end_named(topo, name).node];
}

static inline const struct topo_port *port_named(const struct topo *topo, const char *name)
{
	return topo_port_at(topo, end_named(topo, name));
}

static inline struct topo_link link_at(const struct topo *topo, const char *name)
{
	return topo->cables[port_named(topo, name)->cable].link;
}

static inline struct topo_port_name peer_name(const struct topo *topo, const char *name)
{
	struct topo_end peer = topo_peer(topo, end_named(topo, name));

	return peer.node == TOPO_NONE ? (struct topo_port_name){ "nothing" }
				      : topo_port_name(topo, peer);
}

#define assert_cable(topo, from, to) assert_string_equal(peer_name(topo, from).text, to)

#define assert_counts(topo, switches, hosts, cables) \
	do { \
		assert_int_equal((topo)->switch_count, switches); \
		assert_int_equal((topo)->host_count, hosts); \
		assert_int_equal((topo)->cable_count, cables); \
	} while (0)

#define assert_one_warning(topo, part) \
	do { \
		assert_int_equal(g_strv_length((topo)->warnings), 1); \
		assert_contains((topo)->warnings[0], part); \
	} while (0)
