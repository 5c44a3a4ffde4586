/* Fabrics made from a spec, `kind:key=value,...`. Private to topo/. */
#pragma once

#include "topo/builder.h"

enum {
	TOPO_MAX_GENERATOR_KEYS = 5
};

/* What a spec asks for, and where it is built. */
struct topo_site {
	struct topo_builder *builder;
	GError *error; /* the first; nothing is built after it, so a shape reads as plain loops */
	unsigned values[TOPO_MAX_GENERATOR_KEYS]; /* in the order of the generator's keys */
	struct topo_link host_link;
	struct topo_link uplink; /* between switches */
};

struct topo_generator {
	const char *kind;
	void (*build)(struct topo_site *site);
	struct topo_generator_key {
		const char *name; /* NULL after the last */
		unsigned fallback, min, max;
	} keys[TOPO_MAX_GENERATOR_KEYS + 1];
};

/* A NULL kind ends the table. */
extern const struct topo_generator topo_generators[];

/* The generator that `spec` names, or NULL. */
const struct topo_generator *topo_find_generator(const char *spec);

/* Builds what `spec` describes; its kind need not be known. `builder` must be empty. */
bool topo_generate(struct topo_builder *builder, const char *spec, GError **error);
