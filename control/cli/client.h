/* Reaches the supervisor of the fabric that a command line names. */
#pragma once

#include "control/api/state_dir.h"
#include "control/cli/call.h"

/* For calls that wait on no traffic, however large the fabric. */
enum {
	CLIENT_TIMEOUT_MS = 60000
};

/* From --name or IBEMU_FABRIC; NULL if neither chooses. */
const char *client_chosen_name(const struct call *call);
const char *client_fabric_name(const struct call *call);

struct channel *client_connect_to(const char *name, GError **error);

/* If the fabric is not running, the error names those that are. */
struct channel *client_connect(const struct call *call, GError **error);

/* Makes a call that has no arguments. */
json_t *client_ask(struct channel *channel, const char *name, GError **error);

/* Connects, and sends `request`, which it takes over. */
json_t *client_call(const struct call *call, json_t *request, int timeout_ms, GError **error);

/* Adds the operand, if there is one, as the request's member `key`. */
void client_add_operand(json_t *request, const char *key, const struct call *call, unsigned index);

/* The request `name`, with the given flags, and with each operand under the next of `keys`. */
json_t *client_request(const struct call *call, const char *name, const char *const *keys);

/* Tells the user if a call's result says that the fabric is paused. */
void client_note_pause(const json_t *result);

/*
 * Prints a report as JSON if the call asks for that, and otherwise through `show`. Warns of the
 * processes that it lists as "silent".
 */
void client_report(const struct call *call, const json_t *report,
		   void (*show)(const json_t *report));

/* client_call(), and then client_report() of its result. Returns the exit status. */
int client_show(const struct call *call, json_t *request, void (*show)(const json_t *report),
		GError **error);
