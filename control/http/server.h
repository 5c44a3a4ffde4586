/* The HTTP server: a client of one fabric's supervisor, with a thread for each connection. */
#pragma once

#include "control/api/state_dir.h"

struct http_server;

/* Listens on loopback, on a free port if `port` is 0. `dir` must outlast the server. */
struct http_server *http_server_start(const struct state_dir *dir, unsigned port, GError **error);

/* What the supervisor's call "http-find" gives. */
json_t *http_server_record(const struct http_server *server);

/* Serves until the fabric ends or the call "http-stop" is made, and frees the server. */
void http_server_run(struct http_server *server);
