/* What is asked of a subnet manager: partitions and quality of service. It names ports by GUID. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	TOPO_DEFAULT_PKEY = 0x7fff,
	TOPO_MAX_PARTITIONS = 1024,
	TOPO_MAX_PORT_PARTITIONS = 32, /* the size of a port's P_Key table */
	TOPO_SL_COUNT = 16,
	TOPO_DATA_VLS = 8,
	TOPO_ARBITRATION_ENTRIES = 16,
	TOPO_IPOIB_QKEY = 0xb1b,
	TOPO_LINK_LOCAL_SCOPE = 2,
	TOPO_GROUP_RATE_CODE = 3, /* 10 Gb/s, as in OpenSM: a slower port cannot join */
};

enum topo_membership {
	TOPO_OUTSIDE,
	TOPO_LIMITED,
	TOPO_FULL,
};

/* Whom a rule can name, other than by GUID. */
enum topo_audience {
	TOPO_ALL_ADAPTERS,
	TOPO_ALL_SWITCHES,
	TOPO_ALL_ROUTERS,
	TOPO_MANAGER, /* the master's own port */
	TOPO_AUDIENCE_COUNT,
};

/* Of the rules that cover a port, the latest holds. */
struct topo_rule {
	uint64_t guid;
	unsigned order;
	enum topo_membership membership;
};

/* A multicast group that always exists. */
struct topo_group {
	uint8_t mgid[16];
	uint32_t qkey, flow_label;
	uint8_t mtu_code, rate_code; /* 0 leaves it to the manager */
	uint8_t sl, traffic_class;
};

struct topo_partition {
	char *name;    /* may be empty, and need not be unique */
	uint16_t pkey; /* without the membership bit */
	bool has_ipoib;
	struct topo_group broadcast; /* whose SL is also that of the partition's paths */
	GArray *groups;		     /* the others */
	struct topo_rule audiences[TOPO_AUDIENCE_COUNT];
	GHashTable *rules; /* by port GUID */
	unsigned rule_count;
};

struct topo_weight {
	uint8_t vl, blocks;
};

struct topo_qos {
	uint8_t sl_to_vl[TOPO_SL_COUNT];
	struct topo_weight high[TOPO_ARBITRATION_ENTRIES], low[TOPO_ARBITRATION_ENTRIES];
	uint8_t high_limit;
};

/* Zeroed, it asks for nothing. */
struct topo_policy {
	GPtrArray *partitions; /* NULL, or the default partition and then the others */
	struct topo_qos *qos;
	GHashTable *routes; /* NULL, or by switch GUID a GByteArray of output ports by LID */
	bool adaptive, congestion_control;
};

void topo_policy_clear(struct topo_policy *policy);

static inline unsigned topo_partition_count(const struct topo_policy *policy)
{
	return policy->partitions ? policy->partitions->len : 0;
}

/* Drops all partitions but a default one, of which every port is such a member. */
void topo_policy_reset_partitions(struct topo_policy *policy, enum topo_membership everyone);
/* The membership bit is ignored. NULL if there is none. */
struct topo_partition *topo_partition_by_pkey(const struct topo_policy *policy, uint16_t pkey);
struct topo_partition *topo_partition_by_name(const struct topo_policy *policy, const char *name);
/* With no members. A `pkey` of 0 asks for the lowest that is free. */
struct topo_partition *topo_partition_add(struct topo_policy *policy, const char *name,
					  uint16_t pkey, GError **error);

void topo_partition_admit(struct topo_partition *partition, enum topo_audience audience,
			  enum topo_membership membership);
void topo_partition_admit_all(struct topo_partition *partition, enum topo_membership membership);
void topo_partition_admit_port(struct topo_partition *partition, uint64_t guid,
			       enum topo_membership membership);

/* `kind` is the port's own audience. The manager is always a full member of the default one. */
enum topo_membership topo_membership_of(const struct topo_partition *partition, uint64_t guid,
					enum topo_audience kind, bool is_manager);

/* Replaces the partitions by those of OpenSM's partitions.conf. `file` is for messages. */
bool topo_policy_read_conf(struct topo_policy *policy, const char *text, const char *file,
			   GError **error);
