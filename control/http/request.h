/* The one door for HTTP requests: who may ask, for which route, with what. It does no I/O. */
#pragma once

#include "control/http/route.h"

enum {
	HTTP_MAX_BODY_BYTES = 16 << 20
};

/* An error of this domain has an HTTP status as its code. */
#define HTTP_ERROR http_error_quark()
GQuark http_error_quark(void);

/* For an error of any domain. */
unsigned http_status(const GError *error);

struct http_tokens {
	const char *control, *read_only;
};

/* Headers that were not sent are NULL. */
struct http_head {
	const char *method, *path;
	const char *host, *origin, *authorization, *content_length;
	const char *shared_host; /* "ADDRESS:PORT" if it came to the shared one, which only reads */
};

/* Sets the call's route and rights. It needs no body, so a stranger's is never stored. */
bool http_admit(struct http_call *call, const struct http_head *head,
		const struct http_tokens *tokens, GError **error);

/* The methods that `path` takes, as in an Allow header. */
char *http_methods(const char *path);

/* Adds one decoded pair of the query to an object. `value` may be NULL. */
bool http_add_query(json_t *query, const char *name, size_t name_size, const char *value,
		    size_t value_size, GError **error);

/* Sets the call's arguments. */
bool http_read_arguments(struct http_call *call, json_t *query, const GString *body,
			 GError **error);
