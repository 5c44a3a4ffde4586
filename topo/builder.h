/*
 * Makes a topology piece by piece. Every generator and reader goes through here, so all obey the
 * same rules. Nodes and cables keep the indices that they were added with, unless some are removed.
 */
#pragma once

#include "topo/error.h"
#include "topo/model.h"

/* In place of a port number: the lowest that is free. */
#define TOPO_ANY_PORT 0

struct topo_builder;

struct topo_builder *topo_builder_new(void);
void topo_builder_free(struct topo_builder *builder);

/* Returns the node, or TOPO_NONE. */
uint32_t topo_add_switch(struct topo_builder *builder, const char *name, unsigned port_count,
			 GError **error);

/* Gives `host` its next adapter, making the host on first use. Returns the node, or TOPO_NONE. */
uint32_t topo_add_adapter(struct topo_builder *builder, const char *host, unsigned port_count,
			  GError **error);

bool topo_add_cable(struct topo_builder *builder, struct topo_end a, struct topo_end b,
		    struct topo_link link, GError **error);

/* Checks the whole, fills in GUIDs, subnets and addresses, and frees `builder` in any case. */
struct topo *topo_builder_finish(struct topo_builder *builder, GError **error);
