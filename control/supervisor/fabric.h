/* The supervisor's record of what it has made. */
#pragma once

#include "control/api/state_dir.h"
#include "control/routing/engine.h"
#include "control/shard/shard.h"
#include "control/supervisor/supervisor.h"

/* A shard, from outside. */
struct process {
	struct fabric *fabric;
	char *name;			/* of its first switch or host */
	GArray *nodes;			/* of uint32_t */
	unsigned slot_count, slot_room; /* of its doorbell */
	struct doorbell *doorbell;
	int doorbell_fd;
	pid_t pid;
	struct channel *channel; /* NULL once it has died */
	unsigned death_watch;
	unsigned replies_owed;
	int64_t asked_us;
	bool is_asked;
	bool is_late; /* it has let a call time out, and has not answered since */
};

/* A port as its shard last reported it; see ports_refresh(). */
struct port_view {
	enum port_state state;
	uint16_t lid;
	uint8_t lmc;
	struct link_rate rate;
};

/* Where a node of the topology lives. */
struct placement {
	struct process *process;
	unsigned first_slot; /* that of its port 0, on the process's doorbell */
	struct pool *pool;
	bool is_off; /* by `node kill`, in a process that goes on */
	struct port_view *ports;
};

/* What has become of a cable of the topology. */
struct wire {
	struct fabric *fabric;
	struct cable *memory;
	bool is_plugged;       /* its shards have it */
	bool is_pulled;	       /* by the user */
	struct topo_link link; /* the cable's own, unless the user has lowered it */
	struct flap *flap;
};

struct fabric {
	struct supervisor_options options;
	struct topo *topo; /* `apply` and `patch` replace it */
	enum route_engine engine;
	struct state_dir *dir;
	int lock_fd, log_fd, user_fd;
	/* The start, by the monotonic clock and in Unix time. */
	uint64_t origin_ns, origin_unix_ns;
	struct fabric_clock *clock;
	struct debugger *debugger; /* made on first use */

	bool is_refused; /* the machine would not make the hosts' namespaces or TAP devices */
	char *refusal;	 /* why, in the supervisor that then runs without them */
	uint32_t address_block; /* their share of loopback, if there are no namespaces */
	uint64_t mark;		/* of the hosts' programs, if there are no namespaces */

	struct netns_keeper *keeper;
	bool *is_awake; /* by host, if the fabric is lazy */
	int sought_fd;	/* see struct shard_plan */
	struct process **processes;
	unsigned process_count;
	GPtrArray *retired;	      /* processes that have no nodes left, for use again */
	struct placement *placements; /* by node */
	struct wire **wires;	      /* by cable */
	struct stock *stock;
	unsigned cuts;		    /* how often a cable has come out */
	bool may_have_lost_buffers; /* with a process that died */
	GHashTable *monitors;	    /* by name, the name of the port that each mirrors */

	GMainLoop *loop;
	bool is_started, has_had_managers;
	GArray *faults; /* made with the first */
	unsigned last_fault_id;
	struct opensm *opensms;
	unsigned opensm_count;
	GPtrArray *captures;
	struct events *events; /* made with the first listener */
	struct http_record *http;
	struct guest **guests; /* by host */
	unsigned last_id;      /* of captures and traffic runs */
};

static inline struct process *fabric_process(const struct fabric *fabric, uint32_t node)
{
	return fabric->placements[node].process;
}

/* All the adapters of a host are in one process. */
static inline struct process *fabric_host_process(const struct fabric *fabric, uint32_t host)
{
	return fabric_process(fabric, fabric->topo->hosts[host].adapters[0]);
}

static inline unsigned fabric_slot(const struct fabric *fabric, struct topo_end end)
{
	return fabric->placements[end.node].first_slot + end.port;
}

static inline bool fabric_node_is_on(const struct fabric *fabric, uint32_t node)
{
	return fabric_process(fabric, node)->channel && !fabric->placements[node].is_off;
}

static inline ps_t fabric_now(const struct fabric *fabric)
{
	return clock_read(fabric->clock).now_ps;
}

static inline bool fabric_is_paused(const struct fabric *fabric)
{
	return clock_read(fabric->clock).is_stopped;
}

#define fabric_log(fabric, ...) state_dir_log((fabric)->log_fd, "supervisor", __VA_ARGS__)

/* layout.c: gives each node that has no process a new one, not yet started. */
void layout_place_nodes(struct fabric *fabric);

/* hosts.c: starts making the hosts' namespaces, or what stands in for them. */
bool hosts_start(struct fabric *fabric, GError **error);
/* Makes the namespaces of a host, unless they exist. */
const struct netns_host *hosts_make(struct fabric *fabric, uint32_t host, GError **error);
/* Of a host that has been made. */
const struct netns_host *hosts_namespaces(const struct fabric *fabric, uint32_t host);
/* Ends a host's programs, and removes its namespaces and device files. */
void hosts_remove(struct fabric *fabric, uint32_t host);
/* Lets the hosts know each other by name, after the topology has changed. */
bool hosts_publish_names(struct fabric *fabric, GError **error);
