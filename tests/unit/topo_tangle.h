/* Small random fabrics, on which a slow and obvious method can judge a fast one. */
#pragma once

#include "dataplane/base/rng.h"
#include "tests/unit/topo_check.h"
#include "topo/builder.h"

enum {
	TANGLE_SWITCHES = 7,
	TANGLE_HOSTS = 8,
};

/*
 * Hosts and cables fall anywhere, so there are loops, parallel cables and several subnets. Of the
 * same `seed`, another `variant` than 0 lays about one cable in six elsewhere, or not at all.
 */
static inline struct topo *tangle_new(uint64_t seed, uint64_t variant)
{
	struct topo_builder *builder = topo_builder_new();
	struct rng rng = { seed }, noise = { variant };
	unsigned cables = TANGLE_HOSTS + 4 + rng_below(&rng, 10);

	for (unsigned i = 0; i < TANGLE_SWITCHES + TANGLE_HOSTS; i++) {
		g_autofree char *name = g_strdup_printf(i < TANGLE_SWITCHES ? "sw%u" : "h%u", i);

		(i < TANGLE_SWITCHES ? topo_add_switch : topo_add_adapter)(
			builder, name, i < TANGLE_SWITCHES ? 64 : 1, NULL);
	}
	for (unsigned i = 0; i < cables; i++) {
		uint32_t any = rng_below(&rng, TANGLE_SWITCHES);
		struct topo_end a = { any, 2 * i + 1 };
		struct topo_end b = { rng_below(&rng, TANGLE_SWITCHES), 2 * i + 2 };
		unsigned fate = variant ? rng_below(&noise, 12) : 2;

		if (i < TANGLE_HOSTS)
			a = (struct topo_end){ TANGLE_SWITCHES + i, 1 };
		if (fate == 1)
			b.node = rng_below(&noise, TANGLE_SWITCHES);
		if (fate != 0)
			assert_true(topo_add_cable(builder, a, b, TOPO_DEFAULT_LINK, NULL));
	}
	return topo_builder_finish(builder, NULL);
}
