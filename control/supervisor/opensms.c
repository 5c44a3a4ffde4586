#include "control/supervisor/opensms.h"

#include <poll.h>
#include <stdio.h>
#include <sys/pidfd.h>
#include <unistd.h>

#define ROUTED_TEXT " tables configured on all switches"

void opensms_adopt(struct fabric *fabric, const json_t *started)
{
	json_t *each;
	size_t i;

	json_array_foreach(started, i, each) {
		const char *log;
		int node, pid;

		if (json_unpack(each, "{si si ss}", "node", &node, "pid", &pid, "log", &log) < 0 ||
		    (uint32_t)node >= fabric->topo->node_count)
			continue;
		fabric->opensms = g_renew(struct opensm, fabric->opensms, fabric->opensm_count + 1);
		fabric->opensms[fabric->opensm_count++] = (struct opensm){
			.node = (uint32_t)node,
			.pid = pid,
			.pid_fd = pidfd_open(pid, 0),
			.log = g_strdup(log),
		};
	}
}

void opensms_follow(struct fabric *fabric, const struct topo_match *change)
{
	unsigned kept = 0;

	for (unsigned i = 0; i < fabric->opensm_count; i++) {
		struct opensm opensm = fabric->opensms[i];

		opensm.node = change->in_b[opensm.node];
		if (opensm.node != TOPO_NONE) {
			fabric->opensms[kept++] = opensm;
			continue;
		}
		if (opensm.pid_fd >= 0)
			close(opensm.pid_fd);
		g_free(opensm.log);
		g_free(opensm.engine);
	}
	fabric->opensm_count = kept;
}

bool opensm_is_running(const struct fabric *fabric, const struct opensm *opensm)
{
	struct pollfd death = { .fd = opensm->pid_fd, .events = POLLIN };

	return death.fd >= 0 && poll(&death, 1, 0) != 1 &&
	       fabric_process(fabric, opensm->node)->channel;
}

const struct opensm *opensms_find(const struct fabric *fabric, uint32_t host)
{
	for (unsigned i = 0; i < fabric->opensm_count; i++)
		if (fabric->topo->nodes[fabric->opensms[i].node].host == host &&
		    opensm_is_running(fabric, &fabric->opensms[i]))
			return &fabric->opensms[i];
	return NULL;
}

/* The engine is the word before ROUTED_TEXT. */
static void read_line(struct opensm *opensm, char *line)
{
	char *end = strstr(line, ROUTED_TEXT);

	if (!end)
		return;
	*end = '\0';

	const char *space = strrchr(line, ' ');

	g_free(opensm->engine);
	opensm->engine = g_utf8_make_valid(space ? space + 1 : line, -1);
}

/* A log can grow large, so each whole line is read only once. */
const char *opensm_engine(struct opensm *opensm)
{
	FILE *log = fopen(opensm->log, "re");
	g_autofree char *line = NULL;
	size_t room = 0;
	ssize_t length;

	if (!log)
		return opensm->engine;
	if (fseeko(log, 0, SEEK_END) < 0 || ftello(log) < opensm->log_read)
		opensm->log_read = 0;
	fseeko(log, opensm->log_read, SEEK_SET);
	while ((length = getline(&line, &room, log)) > 0 && line[length - 1] == '\n') {
		opensm->log_read += length;
		read_line(opensm, line);
	}
	fclose(log);
	return opensm->engine;
}
