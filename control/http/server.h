/* The HTTP server: a client of one fabric's supervisor, with a thread for each connection. */
#pragma once

#include "control/api/state_dir.h"

struct http_server;

struct http_place {
	unsigned port; /* 0 for a free one */
	/* NULL, or an IPv4 address of this machine at which to serve reading too. */
	const char *share;
};

/* Listens on loopback. `dir` must outlast the server. */
struct http_server *http_server_start(const struct state_dir *dir, struct http_place place,
				      GError **error);

/* What the supervisor's call "http-find" gives. */
json_t *http_server_record(const struct http_server *server);

/* Serves until the fabric ends or the call "http-stop" is made, and frees the server. */
void http_server_run(struct http_server *server);
