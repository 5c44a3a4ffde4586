/* What the user MAD device's own files share. It follows Linux's user_mad.c, ABI 5. */
#pragma once

#include <errno.h>

/* libibumad's header has a type of its own by this name. */
#define ib_user_mad kernel_user_mad
#include <rdma/rdma_user_ioctl.h>
#undef ib_user_mad

#include "dataplane/adapter/mad.h"
#include "vm/verbs/device/file.h"
#include "vm/verbs/protocol.h"

enum {
	UMAD_FILE_AGENTS = 32,
	/* How many messages may wait to be read, and how many requests for their responses. */
	UMAD_FILE_BACKLOG = 200000,
};

/* What a program registers: a client of the port's MAD service. */
struct umad_agent {
	struct umad_file *file;
	uint32_t id;
	struct mad_client client;
};

struct umad_file {
	struct device_file device;
	struct port *port;
	/* The header lacks its P_Key index unless the program asks before its first agent. */
	size_t header_size;
	bool has_had_agents;
	struct umad_agent *agents[UMAD_FILE_AGENTS];
	GQueue unread;
	unsigned request_count;
};

static inline struct umad_file *umad_file_of(struct device_file *file)
{
	return owner_of(file, struct umad_file, device);
}

static inline struct umad_agent *umad_find_agent(const struct umad_file *file, uint32_t id)
{
	return id < UMAD_FILE_AGENTS ? file->agents[id] : NULL;
}

/* agents.c */
device_handler umad_file_ioctl;
void umad_agent_free(struct umad_agent *agent);

/* send.c */
device_handler umad_file_write;
void umad_cancel_requests(struct umad_agent *agent);

/* receive.c */
device_handler umad_file_read;
void umad_queue_message(struct mad_client *client, const struct mad_message *message);
/* Gives a request back as it was written, cut to its MAD header. */
void umad_queue_timeout(struct umad_file *file, const struct ib_user_mad_hdr *header,
			const struct umad_hdr *mad_header);
void umad_discard_unread(struct umad_file *file);
