/* The API's server: takes calls from clients, one at a time from each, and answers them. */
#pragma once

#include "control/supervisor/fabric.h"

struct client;

struct api_call {
	struct fabric *fabric;
	struct client *client;
	json_t *request;
	struct channel_fds fds;	      /* those that the handler does not take are closed */
	struct channel_fds reply_fds; /* only lent */
};

/* Returns the result, or NULL and an error; or NULL alone, and then client_finish() must follow. */
typedef json_t *api_handler(struct api_call *call, GError **error);

/* `founder` leads to whoever launched the fabric, which ends if that hangs up undetached. */
void server_start(struct fabric *fabric, int listen_fd, struct channel *founder);

/* Takes over `result`, which is NULL if there is an error. */
void client_finish(struct client *client, json_t *result, const GError *error);

/* Returns as a handler does. With NULL alone, it is asked again. */
typedef json_t *api_poller(void *data, GError **error);

/* Answers with what `poller` returns. `done` follows that, or the client's hanging up. */
void client_poll(struct client *client, unsigned period_ms, api_poller *poller, void *data,
		 GDestroyNotify done);

/* Has `gone` called if the client hangs up, until client_forget() with the same `data`. */
void client_on_hangup(struct client *client, GDestroyNotify gone, void *data);
void client_forget(struct client *client, const void *data);
