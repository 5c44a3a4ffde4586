/* In-network reduction on the wire. The format is ibemu's own; docs/reduction.md describes it. */
#pragma once

#include <string.h>

#include "dataplane/wire/mad.h"

enum {
	REDUCE_QPN = 2, /* at a switch's port 0 */
	REDUCE_QKEY = 0x52656475,
	REDUCE_MAGIC = 0x5244,
	/* A member sends chunk n only once it has every result up to n - REDUCE_WINDOW. */
	REDUCE_WINDOW = 128,
	/* So whoever sends chunk n knows that all have the results up to n - REDUCE_SLOTS. */
	REDUCE_SLOTS = 2 * REDUCE_WINDOW,
	REDUCE_TREES = 64,	   /* in a switch */
	REDUCE_CHILDREN_MAX = 256, /* of a switch in one tree */
	REDUCE_MEMBERS_MAX = 1 << 16,
};

enum reduce_kind {
	REDUCE_CONTRIBUTION = 1, /* towards the root */
	REDUCE_RESULT,
};

enum reduce_type {
	REDUCE_INT32,
	REDUCE_INT64,
	REDUCE_FLOAT32,
	REDUCE_FLOAT64,
	REDUCE_TYPES,
};

enum reduce_operation {
	REDUCE_SUM,
	REDUCE_MIN,
	REDUCE_MAX,
	REDUCE_OPERATIONS,
};

/* The masks of `type_operation`. */
enum {
	REDUCE_MISMATCH = 0x80, /* members disagree about this chunk, so it has no numbers */
	REDUCE_TYPE = 0x70,
	REDUCE_OPERATION = 0x0f,
};

/* It begins the payload of a datagram that crosses one cable. Little-endian numbers follow. */
struct reduce_header {
	be16_t magic;
	uint8_t kind, type_operation;
	be32_t tree;
	be32_t sequence;   /* of the chunk; it runs on from one all-reduce to the next */
	be32_t received;   /* all members below the sender have the results before this one */
	be64_t bytes_left; /* of the all-reduce, from this chunk on */
} WIRE;
static_assert(sizeof(struct reduce_header) == 24, "whole numbers fill the rest of any MTU");

enum {
	REDUCE_CHUNK_MAX = IB_MTU_MAX - sizeof(struct reduce_header)
};

static inline unsigned reduce_type_size(enum reduce_type type)
{
	return type == REDUCE_INT32 || type == REDUCE_FLOAT32 ? 4 : 8;
}

static inline bool reduce_is_before(uint32_t sequence, uint32_t other)
{
	return (int32_t)(sequence - other) < 0;
}

/* ReductionTree, a vendor attribute of a switch. Its modifier is the entry and the block. */
enum {
	SMP_ATTR_REDUCTION_TREE = 0xffeb,
	REDUCE_ENTRY_SHIFT = 8,
	REDUCE_BLOCK_CHILDREN = 5,
};

/* What is at the far end of one of a switch's cables. */
struct reduce_neighbor {
	uint8_t port, reserved; /* port 0 stands for nobody */
	be16_t lid;
	be32_t qpn;
} WIRE;

/* Blocks differ only in their children, so they may come in any order, and more than once. */
struct reduce_tree_block {
	be32_t tree;	    /* 0, with no children, frees every entry */
	be32_t first;	    /* sequence number */
	be16_t child_count; /* 0 frees the entry, if it holds this tree */
	be16_t pkey;
	uint8_t sl, reserved[3];
	struct reduce_neighbor parent;
	struct reduce_neighbor children[REDUCE_BLOCK_CHILDREN];
} WIRE;
static_assert(sizeof(struct reduce_tree_block) == UMAD_LEN_SMP_DATA, "it fills an SMP");

/* Members talk to the manager in a vendor class, with Sets of a struct reduce_record. */
enum {
	MAD_CLASS_REDUCTION = 0x0e,
	REDUCE_ATTR_MEMBER = 0x0010,
	REDUCE_ATTR_LEAVE = 0x0011,
	REDUCE_NAME_SIZE = 64,
};

enum reduce_state {
	REDUCE_UNKNOWN,
	REDUCE_GATHERING, /* each member must stop, and say how far it has come */
	REDUCE_READY,
	REDUCE_DRAINING, /* one has left, and the tree stays for the results before `limit` */
	REDUCE_FAILED,
};

enum reduce_failure {
	REDUCE_OK,
	REDUCE_UNSUPPORTED,
	REDUCE_NO_MANAGER,
	REDUCE_BAD_REQUEST,
	REDUCE_DISAGREEMENT,
	REDUCE_RANK_TAKEN,
	REDUCE_NOT_IN_PARTITION,
	REDUCE_NO_RESOURCES,
	REDUCE_NO_TREE,
	REDUCE_INCOMPLETE,
	REDUCE_MEMBER_LEFT,
	REDUCE_MEMBER_LOST,
	REDUCE_MISMATCHED,
	REDUCE_STALLED,
	REDUCE_BAD_BUFFER,
	REDUCE_FAILURES,
};

/*
 * A member says what it knows of its group. The manager answers when that is out of date, or when
 * the request is retried; so one is always under way, and they keep the membership alive.
 */
struct reduce_record {
	char name[REDUCE_NAME_SIZE];
	be32_t origin; /* its first tree, by which a new manager tells it from a newcomer */
	be32_t size, rank, qpn;
	be16_t pkey;
	uint8_t sl;

	uint8_t state, failure, reserved[3];
	be32_t tree;
	be32_t sequence; /* the first result that a member lacks, or that a tree gives */

	/* Only in answers. */
	be32_t limit, joined;
	be32_t culprit; /* the rank that left or was lost */
	be16_t switch_lid, mtu;
} WIRE;

static inline void reduce_record_put(union mad *mad, const struct reduce_record *record)
{
	memcpy(mad->bytes + sizeof(mad->header), record, sizeof(*record));
}

static inline struct reduce_record reduce_record_of(const union mad *mad)
{
	struct reduce_record record;

	memcpy(&record, mad->bytes + sizeof(mad->header), sizeof(record));
	return record;
}
