/* What a shard's own files share. */
#pragma once

#include "control/api/member.h"
#include "control/shard/shard.h"
#include "dataplane/switch/adaptive.h"
#include "topo/match.h"

struct shard {
	const struct shard_plan *plan;
	struct topo *topo;
	struct worker *worker;
	struct channel *channel;
	struct watch channel_watch;

	struct node **nodes;	   /* by index in the topology; NULL for those of other shards */
	struct verbs_host **hosts; /* likewise */
	struct ucma **rdma_cms;	   /* by host */
	struct netns_interface **devices; /* by host; NULL without namespaces */
	GPtrArray *interfaces;
	GPtrArray *managers;
	GHashTable *traffic_runs, *workloads; /* by shard_run_key() */
	struct tap *taps[TAP_NUMBERS];
	struct catcher *catcher; /* made on first use */
	bool is_parked;		 /* it answers calls, and does nothing else */
};

/* The supervisor makes the calls, so their arguments are trusted. A handler may take `fds`. */
struct shard_call {
	struct shard *shard;
	json_t *request;
	struct channel_fds fds;
};

typedef json_t *shard_handler(struct shard_call *call, GError **error);

/* The way back from shard_address(). */
static inline void *shard_pointer(const json_t *object, const char *key)
{
	return (void *)(uintptr_t)member_integer(object, key);
}

static inline void *shard_run_key(const struct shard_call *call)
{
	return GUINT_TO_POINTER(member_integer(call->request, "id"));
}

static inline uint32_t shard_node_index(const struct shard *shard, unsigned position)
{
	return g_array_index(shard->plan->members, struct shard_member, position).node;
}

/* The port that an object's "node" and "port" name. */
static inline struct port *shard_port(const struct shard *shard, const json_t *object)
{
	return &shard->nodes[member_integer(object, "node")]->ports[member_integer(object, "port")];
}

/* shard.c. Writes to the fabric's log; `context` is the shard. */
void shard_log(void *context, const char *label, const char *text);

/* cabling.c */
shard_handler shard_meet, shard_plug, shard_unplug, shard_tap, shard_untap;
/* catcher.c */
shard_handler shard_breakpoints, shard_await, shard_rest;
/* census.c */
shard_handler shard_park, shard_go_on, shard_census;
/* clients.c */
bool shard_start_host(struct shard *shard, uint32_t host, GError **error);
shard_handler shard_start, shard_progress;
/* faults.c */
shard_handler shard_fault_add, shard_fault_tally, shard_fault_remove, shard_inject;
/* guests.c */
shard_handler shard_guest_enter, shard_guest_leave;
void shard_tap_ethernet(const struct shard *shard, const struct port *port, struct tap *tap,
			unsigned ring, unsigned point);
void shard_untap_ethernet(const struct shard *shard, const struct tap *tap);
/* interface_counters.c */
shard_handler shard_interfaces, shard_guest_ports;

/* managers.c */
shard_handler shard_sm_start, shard_sm_stop, shard_managers;
void shard_managers_follow(struct shard *shard, const struct topo_match *change);
/* members.c */
void shard_make_member(struct shard *shard, const struct shard_member *member);
shard_handler shard_reset, shard_follow;
/* settling.c */
shard_handler shard_unsettled;
/* reports.c */
shard_handler shard_ports, shard_pkey, shard_counters, shard_drops, shard_tables, shard_decide;
/* stepping.c */
shard_handler shard_find, shard_pick, shard_push, shard_occupants;
/* traffic.c */
shard_handler shard_traffic_open, shard_traffic_start, shard_traffic_tally, shard_traffic_close;
/* verbs.c */
bool shard_start_verbs(struct shard *shard, uint32_t host, GError **error);
shard_handler shard_qps;
/* vitals.c */
shard_handler shard_load, shard_vitals;
/* workload.c */
shard_handler shard_workload_open, shard_workload_join, shard_workload_start, shard_workload_rest,
	shard_workload_results, shard_workload_close;
/* waking.c */
shard_handler shard_wake, shard_is_joining;
void shard_report_sought(void *context, const struct in6_addr *ip);
/* A port that is not yet active, of a host that is not yet in use; or NULL. */
const struct topo_interface *shard_inactive_sleeper(const struct shard *shard);

static inline bool shard_is_lazy(const struct shard *shard)
{
	return shard->plan->sought_fd >= 0;
}

/* Whether a call's "node" and "port" take in `end`. A port of -1 stands for all of the node's. */
static inline bool asks_for_port(const struct shard_call *call, struct topo_end end)
{
	json_int_t port = member_integer(call->request, "port");

	return member_integer(call->request, "node") == end.node && (port < 0 || port == end.port);
}

/* ethernet.c. The last is for a RoCEv2 packet like `pkt`, from the lowest UDP source port. */
shard_handler shard_route, shard_ecmp_groups;
struct hop shard_decide_by_ip(const struct port *input, uint16_t source, const struct pkt *pkt);
/* reports.c. NULL for no group. */
json_t *shard_describe_group(const struct port_group *group);
