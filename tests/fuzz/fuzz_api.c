/*
 * What clients send. An input that starts with '{' goes down the supervisor's socket. Any other is
 * an HTTP request as libmicrohttpd hands it over, a part to a line: the method, the path, the
 * query, Host, Origin, Authorization and Content-Length, and then the body.
 */
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "control/http/relay.h"
#include "control/http/request.h"
#include "control/supervisor/calls.h"
#include "control/supervisor/process.h"
#include "tests/fuzz/fuzz.h"
#include "topo/file.h"
#include "topo/load.h"
#include "topo/successor.h"

enum part {
	METHOD,
	PATH,
	QUERY,
	HOST,
	ORIGIN,
	AUTHORIZATION,
	CONTENT_LENGTH,
	BODY,
	PART_COUNT
};

static const struct http_tokens tokens = { .control = "control", .read_only = "read" };

/* Nothing that a client sends may lead here. */
char *topo_read_file(const char *path, const char *what, unsigned max_mib, size_t *size,
		     GError **error)
{
	abort();
}

/* The fabric has no processes. */
json_t *processes_call(struct fabric *fabric, json_t *request)
{
	json_decref(request);
	return json_array();
}

static struct fabric *idle_fabric(void)
{
	static struct fabric fabric;

	if (fabric.topo)
		return &fabric;
	fabric.topo = topo_load("leaf-spine:leaves=2,spines=1,hosts=2,rails=2", NULL);
	fabric.placements = g_new0(struct placement, fabric.topo->node_count);
	for (uint32_t node = 0; node < fabric.topo->node_count; node++) {
		struct port_view *ports =
			g_new0(struct port_view, fabric.topo->nodes[node].port_count + 1);

		ports[0].lid = ports[1].lid = (uint16_t)(node + 1);
		fabric.placements[node].ports = ports;
	}
	return &fabric;
}

/* A check either passes, or says why not. */
static bool judged(bool has_passed, GError **error)
{
	assert(has_passed == !*error);
	g_clear_error(error);
	return has_passed;
}

static void check_argument(const struct api_call *call, const char *key)
{
	const struct topo *topo = call->fabric->topo;
	GError *error = NULL;
	struct topo_end end;
	uint64_t number = 1;
	ps_t time_ps = 1;
	uint32_t host;

	judged(api_integer(call, key, 1, 15, &number, &error), &error);
	judged(api_seconds(call, key, &time_ps, &error), &error);
	assert(number >= 1 && number <= 15 && time_ps > 0 && time_ps <= INT64_MAX);
	if (judged(api_host(call, key, &host, &error), &error))
		assert(host < topo->host_count);
	if (judged(api_port(call, key, &end, &error), &error))
		assert(end.node < topo->node_count && end.port <= topo->nodes[end.node].port_count);
}

static void check_call(json_t *request)
{
	const struct api_call call = { .fabric = idle_fabric(), .request = request };
	const char *key, *text = json_string_value(json_object_get(request, "topology"));
	GError *error = NULL;
	json_t *value;

	json_object_foreach(request, key, value)
		check_argument(&call, key);
	if (text) {
		g_autoptr(topo_succession) change = topo_successor(call.fabric->topo, text, &error);

		judged(change, &error);
	}
}

static void send_lines(const uint8_t *data, size_t size)
{
	int ends[2];
	json_t *request;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) < 0 ||
	    write(ends[0], data, size) < 0)
		abort();
	close(ends[0]);

	g_autoptr(channel_t) channel = channel_new(ends[1]);

	while (channel_try_receive(channel, &request, NULL) == CHANNEL_MESSAGE) {
		check_call(request);
		json_decref(request);
	}
}

static bool read_query(json_t *query, const char *text, GError **error)
{
	g_auto(GStrv) pairs = g_strsplit(text, "&", 0);

	for (char **pair = pairs; *pair; pair++) {
		const char *sign = strchr(*pair, '=');

		if (!http_add_query(query, *pair, strcspn(*pair, "="), sign ? sign + 1 : NULL,
				    sign ? strlen(sign + 1) : 0, error))
			return false;
	}
	return true;
}

static void check_admitted(const struct http_call *call, const struct http_head *head)
{
	const char *token = head->authorization ? strchr(head->authorization, ' ') : NULL;
	bool has_control = !g_strcmp0(token, " control");

	assert(has_control || call->route->is_public || !g_strcmp0(token, " read"));
	assert(has_control || g_str_equal(head->method, "GET"));
	assert(head->host && strchr("1lL[", head->host[0]));
	assert(!head->origin || !g_ascii_strcasecmp(head->origin + strlen("http://"), head->host));
	assert(!json_object_get(call->arguments, "call"));
}

static const char *header(char **parts, enum part part)
{
	return *parts[part] ? parts[part] : NULL;
}

static void send_request(char **parts)
{
	const struct http_head head = {
		.method = parts[METHOD],
		.path = parts[PATH],
		.host = header(parts, HOST),
		.origin = header(parts, ORIGIN),
		.authorization = header(parts, AUTHORIZATION),
		.content_length = header(parts, CONTENT_LENGTH),
	};
	g_autoptr(GString) body = g_string_new(parts[BODY]);
	g_autoptr(json_t) query = json_object();
	g_autoptr(GError) error = NULL;
	struct http_call call = { 0 };

	if (http_admit(&call, &head, &tokens, &error) && read_query(query, parts[QUERY], &error) &&
	    http_read_arguments(&call, query, body, &error)) {
		g_autoptr(json_t) request = relay_request(&call);

		check_admitted(&call, &head);
		check_call(request);
	} else {
		assert(http_status(error) >= 400 && http_status(error) < 500);
	}
	json_decref(call.arguments);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup((const char *)data, size);
	g_auto(GStrv) parts = g_strsplit(text, "\n", PART_COUNT);

	if (*text == '{')
		send_lines(data, size);
	else if (g_strv_length(parts) == PART_COUNT)
		send_request(parts);
	return 0;
}
