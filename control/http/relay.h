/* Calls to the supervisor for an HTTP client, which end as soon as that client hangs up. */
#pragma once

#include "control/http/route.h"

/* For what the supervisor does at once. */
enum {
	RELAY_TIMEOUT_MS = 60000
};

enum relay_wait {
	RELAY_READY,
	RELAY_TIMED_OUT,
	RELAY_CLIENT_GONE,
};

/* Until `fd` can be read. */
enum relay_wait relay_wait(int fd, int client_fd, int timeout_ms);

/* The supervisor's request for the route's call, with the client's arguments. */
json_t *relay_request(const struct http_call *call);

/* Each takes over `request`, and returns the result. relay_ask() has a connection of its own. */
json_t *relay_call(struct channel *channel, int client_fd, json_t *request,
		   const struct channel_fds *fds, GError **error);
json_t *relay_ask(const struct http_call *call, json_t *request, GError **error);

/* One line. */
GBytes *relay_json(const json_t *value);
