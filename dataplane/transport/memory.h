/* A program's memory, and the keys that guard it: protection domains, regions and windows. */
#pragma once

#include <sys/uio.h>

#include "dataplane/transport/transport.h"

enum {
	MEMORY_PIECES_MAX = 1024
};

struct memory;

/*
 * Shaped like process_vm_readv(): `buffers` are ours, `ranges` are the program's, and both add up
 * to one size. Each copies in order, and returns how many bytes came before the first that failed.
 */
struct memory_ops {
	size_t (*read)(struct memory *memory, const struct iovec *buffers, unsigned buffer_count,
		       const struct iovec *ranges, unsigned range_count);
	size_t (*write)(struct memory *memory, const struct iovec *buffers, unsigned buffer_count,
			const struct iovec *ranges, unsigned range_count);
};

/* One address space. Embed it in its owner. */
struct memory {
	const struct memory_ops *ops;
};

/* A protection domain. Fill it in, and keep it in place while anything is in it. */
struct pd {
	struct transport *transport;
	struct memory *memory;
};

/* What a key opens. */
struct extent {
	uint64_t address; /* in the program */
	uint64_t iova;	  /* what work requests and peers call that address */
	uint64_t length;
	unsigned access; /* enum ibv_access_flags */
};

enum region_kind {
	REGION_MEMORY,
	REGION_WINDOW_1 = IBV_MW_TYPE_1,
	REGION_WINDOW_2 = IBV_MW_TYPE_2,
};

/* A memory region or a memory window. Embed it in its owner, who only reads it. */
struct region {
	struct pd *pd;
	enum region_kind kind;
	uint32_t key; /* both L_Key and R_Key; binding a window changes its low byte */
	struct extent extent;
	unsigned windows;      /* that are bound to this region */
	struct region *parent; /* of a window, while it is bound */
	uint32_t qpn;	       /* that a window of type 2 is bound through */
};

/* These refuse what the specification does. The owner checks that the memory is there. */
bool region_open(struct region *region, struct pd *pd, const struct extent *extent, GError **error);
/* Keeps the key. */
bool region_change(struct region *region, struct pd *pd, const struct extent *extent,
		   GError **error);
bool region_open_window(struct region *window, struct pd *pd, enum ibv_mw_type type,
			GError **error);
/* Verbs refuse this while `windows` is not 0. If it is done anyway, they are unbound. */
void region_close(struct region *region);
