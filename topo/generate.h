/* Fabrics made from a spec, `kind:key=value,...`. Private to topo/. */
#pragma once

#include "topo/designs/site.h"

struct topo_generator_key {
	const char *name; /* NULL after the last */
	unsigned fallback, min, max;
};

struct topo_generator {
	const char *kind;
	void (*build)(struct topo_site *site);
	struct topo_generator_key keys[TOPO_MAX_GENERATOR_KEYS + 1];
	struct topo_generator_key mini_keys[2]; /* the same key, for a preset's mini */
	const char *pods_key;			/* what `pods` means, if it has another name */
	const char *speed, *uplink_speed; /* unless the spec has a speed; NULL for the default */
};

/* A NULL kind ends the table. */
extern const struct topo_generator topo_generators[];

/* The generator that `spec` names, or NULL. */
const struct topo_generator *topo_find_generator(const char *spec);

/* Builds what `spec` describes; its kind need not be known. `builder` must be empty. */
bool topo_generate(struct topo_builder *builder, const char *spec, GError **error);
