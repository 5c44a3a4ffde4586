/* The supervisor starts a live fabric's processes, serves its API, and ends them all. */
#pragma once

#include "control/api/channel.h"
#include "topo/model.h"

struct supervisor_options {
	const char *name;
	const char *source; /* the topology as the user named it */
	struct topo *topo;
	bool manager;	      /* whether a subnet manager runs */
	bool opensm;	      /* it is OpenSM, which the caller starts */
	bool no_netns;	      /* hosts get no namespaces, as also happens where those are refused */
	bool lazy;	      /* hosts are made on first use, as they are in any large fabric */
	const char *routing;  /* NULL: the topology's, or else ftree */
	uint64_t hoq_life_ps; /* 0: infinite */
	double slowdown;      /* 0: links are not paced */
	uint64_t poll_ps;     /* how long a shard polls after its last work */
	unsigned pack;	      /* switches and hosts in a process; 0: automatic; UINT_MAX: all */
};

/*
 * Forks the supervisor, and returns once every cable is in; the call "start" does the rest. The
 * fabric ends when the channel closes, unless "detach" was called on it. Call this while the
 * process has one thread.
 */
struct channel *supervisor_launch(const struct supervisor_options *options, GError **error);

/* Tries, in a child process, whether DPDK can start on this machine. */
bool supervisor_probe(GError **error);
