/* The route table, which drives the server and the OpenAPI file, and its handlers' types. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "control/api/state_dir.h"
#include "control/http/field.h"
#include "dataplane/base/error.h"

struct http_route;

/* A request that has passed every check. Each runs in the thread of its connection. */
struct http_call {
	const struct http_route *route;
	json_t *arguments;
	bool is_read_only;	   /* it came with that token, or with none */
	const char *last_event_id; /* the header, or NULL */
	const struct state_dir *dir;
	int client_fd; /* only to see the client hang up */
};

/* A body that is made as it is sent. */
struct http_stream {
	/* May block. Returns 0 at the end, and -1 if the body is cut short. */
	ssize_t (*read)(struct http_stream *stream, char *bytes, size_t room);
	void (*close)(struct http_stream *stream);
};

struct http_reply {
	const char *media_type; /* the route's, unless the handler knows better */
	GBytes *body;		/* the server takes over this, or else the stream */
	struct http_stream *stream;
};

typedef bool http_handler(const struct http_call *call, struct http_reply *reply, GError **error);

struct http_route {
	const char *method; /* GET changes nothing, and is all that the read-only token may do */
	const char *path;   /* NULL ends a table */
	const char *summary;
	const struct field *arguments; /* in the body of a POST, otherwise in the query */
	const struct field *result;
	const char *call;	/* the supervisor's, whose result is the reply... */
	const char *flag;	/* an argument that is always true in that call */
	http_handler *handle;	/* ...unless this makes it */
	const char *media_type; /* NULL for JSON */
	bool is_public;		/* it tells nothing of the fabric, and needs no token */
};

extern const struct http_route http_report_routes[], http_change_routes[], http_debug_routes[];

/* NULL ends the list. Routes under /v1 are the contract, and only they are in the OpenAPI file. */
extern const struct http_route *const http_tables[];

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared. */
#define HTTP_FOR_EACH_ROUTE(route) \
	for (const struct http_route *const *table = http_tables; *table; table++) \
		for (const struct http_route *route = *table; route->path; route++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool http_takes_body(const struct http_route *route)
{
	return g_str_equal(route->method, "POST");
}

http_handler http_relay, http_capture, http_events, http_metrics, http_openapi;
