/* The record of the fabric's one HTTP server: where it listens, and its tokens. */
#include <sys/random.h>
#include <unistd.h>

#include "control/api/hex.h"
#include "control/supervisor/calls.h"

enum {
	TOKEN_BYTES = 32
};

struct http_record {
	struct fabric *fabric;
	struct client *server;
	json_t *facts;
};

/* Each is a member of the record, and a file in the fabric's folder. */
static const char *const token_names[] = { "token", "read_token" };

static void forget_server(void *data)
{
	g_autofree struct http_record *record = data;

	for (size_t i = 0; i < G_N_ELEMENTS(token_names); i++)
		unlinkat(record->fabric->dir->fd, token_names[i], 0);
	record->fabric->http = NULL;
	json_decref(record->facts);
}

static bool add_token(struct http_record *record, const char *name, GError **error)
{
	g_autofree char *path = g_build_filename(record->fabric->dir->path, name, NULL);
	g_autofree char *file_key = g_strconcat(name, "_file", NULL);
	uint8_t secret[TOKEN_BYTES];

	if (getrandom(secret, sizeof(secret), 0) != sizeof(secret))
		return error_errno(error, "cannot make a token");

	g_autofree char *token = hex_print(secret, sizeof(secret));

	json_object_set_new(record->facts, name, json_string(token));
	json_object_set_new(record->facts, file_key, channel_text(path));
	return state_dir_write(record->fabric->dir, name, token, error);
}

/* The record lasts until the caller hangs up. */
json_t *api_http_start(struct api_call *call, GError **error)
{
	struct fabric *fabric = call->fabric;
	uint64_t port = 0, pid = 0;

	if (!api_integer(call, "port", 1, UINT16_MAX, &port, error) ||
	    !api_integer(call, "pid", 1, INT32_MAX, &pid, error))
		return NULL;
	if (fabric->http) {
		error_failed(error, "the fabric has a server already; `ibemu serve` names it");
		return NULL;
	}

	g_autofree char *url = g_strdup_printf("http://127.0.0.1:%u", (unsigned)port);
	const char *shared = api_optional_text(call, "shared_host");
	struct http_record *record = g_new(struct http_record, 1);

	*record = (struct http_record){ fabric, call->client,
					json_pack("{ss si si}", "url", url, "port", (int)port,
						  "pid", (int)pid) };
	if (shared)
		json_object_set_new(record->facts, "shared_url", json_sprintf("http://%s", shared));
	for (size_t i = 0; i < G_N_ELEMENTS(token_names); i++)
		if (!add_token(record, token_names[i], error)) {
			forget_server(record);
			return NULL;
		}
	fabric->http = record;
	client_on_hangup(call->client, forget_server, record);
	fabric_log(fabric, "serving %s", url);
	return json_incref(record->facts);
}

/* An empty object if there is no server. */
json_t *api_http_find(struct api_call *call, GError **error)
{
	return call->fabric->http ? json_incref(call->fabric->http->facts) : json_object();
}

/* A server ends at any further message. */
json_t *api_http_stop(struct api_call *call, GError **error)
{
	if (call->fabric->http)
		client_finish(call->fabric->http->server, NULL, NULL);
	return json_object();
}
