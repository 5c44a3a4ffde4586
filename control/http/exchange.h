/* One request and its reply, as libmicrohttpd hands them over. */
#pragma once

#include <microhttpd.h>

#include "control/http/request.h"

struct exchange;

/* Judges the head of a request. */
struct exchange *exchange_begin(struct MHD_Connection *connection, const char *method,
				const char *path, const struct state_dir *dir,
				const struct http_tokens *tokens, const char *shared_host);
void exchange_free(struct exchange *exchange);

bool exchange_is_refused(const struct exchange *exchange);

/* Returns false if the body outgrows its limit, as only one without a length can. */
bool exchange_add_body(struct exchange *exchange, const char *bytes, size_t size);

/* Carries out the request unless it is refused, and queues the reply. */
enum MHD_Result exchange_answer(struct exchange *exchange);
