#include "control/http/relay.h"

#include <errno.h>
#include <poll.h>

enum relay_wait relay_wait(int fd, int client_fd, int timeout_ms)
{
	struct pollfd watched[] = { { .fd = fd, .events = POLLIN },
				    { .fd = client_fd, .events = POLLRDHUP } };
	int count;

	do
		count = poll(watched, G_N_ELEMENTS(watched), timeout_ms);
	while (count < 0 && errno == EINTR);
	if (watched[0].revents)
		return RELAY_READY;
	return count ? RELAY_CLIENT_GONE : RELAY_TIMED_OUT;
}

json_t *relay_request(const struct http_call *call)
{
	json_t *request = json_copy(call->arguments);

	json_object_set_new(request, "call", json_string(call->route->call));
	if (call->route->flag)
		json_object_set_new(request, call->route->flag, json_true());
	return request;
}

json_t *relay_call(struct channel *channel, int client_fd, json_t *request,
		   const struct channel_fds *fds, GError **error)
{
	bool is_sent = channel_send(channel, request, fds, RELAY_TIMEOUT_MS, error);

	json_decref(request);
	if (!is_sent)
		return NULL;
	if (relay_wait(channel_fd(channel), client_fd, CHANNEL_FOREVER) != RELAY_READY) {
		error_failed(error, "the client closed its side of the connection");
		return NULL;
	}
	return channel_receive_result(channel, RELAY_TIMEOUT_MS, error);
}

json_t *relay_ask(const struct http_call *call, json_t *request, GError **error)
{
	g_autoptr(channel_t) channel = state_dir_connect(call->dir, error);

	if (channel)
		return relay_call(channel, call->client_fd, request, NULL, error);
	json_decref(request);
	return NULL;
}

GBytes *relay_json(const json_t *value)
{
	size_t size = json_dumpb(value, NULL, 0, JSON_COMPACT);
	char *text = g_malloc(size + 1);

	json_dumpb(value, text, size, JSON_COMPACT);
	text[size] = '\n';
	return g_bytes_new_take(text, size + 1);
}

bool http_relay(const struct http_call *call, struct http_reply *reply, GError **error)
{
	g_autoptr(json_t) result = relay_ask(call, relay_request(call), error);

	if (result)
		reply->body = relay_json(result);
	return result != NULL;
}
