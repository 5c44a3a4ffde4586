/* The supervisor's record of what it has made. */
#pragma once

#include "control/api/state_dir.h"
#include "control/routing/engine.h"
#include "control/shard/shard.h"
#include "control/supervisor/supervisor.h"

/* A shard, from outside. */
struct process {
	struct fabric *fabric;
	const char *name; /* of its first switch or host */
	GArray *nodes;	  /* of uint32_t */
	unsigned slot_count;
	struct doorbell *doorbell;
	int doorbell_fd;
	pid_t pid;
	struct channel *channel; /* NULL once it has died */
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
	struct port_view *ports;
};

struct fabric {
	struct supervisor_options options;
	const struct topo *topo;
	enum route_engine engine;
	struct state_dir *dir;
	int lock_fd, log_fd, user_fd;
	/* Fabric time 0, by the monotonic clock and in Unix time. */
	uint64_t origin_ns, origin_unix_ns;

	bool is_refused; /* the machine would not make the hosts' namespaces or TAP devices */
	char *refusal;	 /* why, in the supervisor that then runs without them */
	uint64_t mark;	 /* of the hosts' programs, if there are no namespaces */

	struct netns_keeper *keeper;
	bool *is_awake; /* by host, if the fabric is lazy */
	int sought_fd;	/* see struct shard_plan */
	struct process *processes;
	unsigned process_count;
	struct placement *placements; /* by node */
	struct pool **pools;	      /* by node */
	struct cable **cables;

	GMainLoop *loop;
	bool is_started;
	GArray *faults; /* made with the first */
	unsigned last_fault_id;
	struct opensm *opensms;
	unsigned opensm_count;
	GPtrArray *captures;
	struct guest **guests; /* by host */
	unsigned last_id;      /* of captures and traffic runs */
};

static inline struct process *fabric_process(const struct fabric *fabric, uint32_t node)
{
	return fabric->placements[node].process;
}

#define fabric_log(fabric, ...) state_dir_log((fabric)->log_fd, "supervisor", __VA_ARGS__)

/* layout.c: which process runs which nodes, and their shared memory. */
void layout_place_nodes(struct fabric *fabric);
bool layout_share_memory(struct fabric *fabric, GError **error);

/* hosts.c: starts making the hosts' namespaces, or what stands in for them. */
bool hosts_start(struct fabric *fabric, GError **error);

/* The lines that the fabric adds to a guest's /etc/hosts. */
char *hosts_names(const struct topo *topo);

/* cabling.c */
bool cabling_plug_all(struct fabric *fabric, GError **error);
/* Takes down the far end of every cable of a process that has died. */
void cabling_cut_off(const struct process *process);
