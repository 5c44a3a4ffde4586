/*
 * A shard is one process of a live fabric: a switch, a host, or several when packed. The supervisor
 * forks it, and from then on reaches it only by calls on its channel.
 */
#pragma once

#include "control/api/channel.h"
#include "control/workload/traffic.h"
#include "dataplane/live/worker.h"
#include "topo/model.h"
#include "vm/netns/keeper.h"

struct shard_member {
	uint32_t node;	     /* in the topology */
	unsigned first_slot; /* that of its port 0, on the doorbell */
	struct pool *pool;
};

struct shard_plan {
	const struct topo *topo; /* to start with */
	GArray *members;
	const struct netns_keeper *keeper; /* NULL if hosts have no namespaces or TAP devices */
	const char *folder;		   /* the fabric's own */
	struct doorbell *doorbell;
	int doorbell_fd, channel_fd, log_fd;
	/* A pipe for the IP addresses that hosts seek; -1 unless the fabric is lazy. */
	int sought_fd;
	struct fabric_clock *clock;
	double slowdown;
	ps_t poll_ps;
	bool is_latecomer; /* the fabric is running, and may remember an earlier process's hosts */
};

/* The descriptors that the process must keep, as an array of int. */
GArray *shard_descriptors(const struct shard_plan *plan);

/* Replies once when it is set up, and serves until the channel closes. Returns an exit status. */
int shard_main(const struct shard_plan *plan);

/* Shared memory has the same address in every process, so calls name it by that. */
static inline json_int_t shard_address(const void *shared)
{
	return (json_int_t)(uintptr_t)shared;
}

/* Records go between processes in base64. Decoding fails unless there are `size` bytes. */
json_t *shard_encode(const void *record, size_t size);
bool shard_decode(const json_t *text, void *record, size_t size);

/* The call "plug" carries an array of these in base64: a large fabric has too many for JSON. */
struct shard_plug {
	struct topo_end end;
	struct plug plug;
};

/* The reply to "traffic-tally". */
json_t *shard_tally_to_json(const struct traffic_tally *tally);
struct traffic_tally shard_tally_from_json(json_t *json);
