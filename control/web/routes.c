#include "control/web/routes.h"

#include <string.h>
#include <unistd.h>

#include "control/api/member.h"
#include "control/http/relay.h"

enum {
	MAX_LOG_BYTES = 256 << 10
};

bool web_file(const struct http_call *call, struct http_reply *reply, GError **error)
{
	const char *text = web_file_texts[call->route - web_file_routes];

	reply->body = g_bytes_new_static(text, strlen(text));
	return true;
}

char *web_address(const json_t *record, bool is_read_only)
{
	const char *shared = is_read_only ? member_optional_text(record, "shared_url") : NULL;

	return g_strconcat(shared ? shared : member_optional_text(record, "url"), "/#token=",
			   member_optional_text(record, is_read_only ? "read_token" : "token"),
			   NULL);
}

static bool describe_session(const struct http_call *call, struct http_reply *reply, GError **error)
{
	g_autoptr(json_t) record = relay_ask(call, json_pack("{ss}", "call", "http-find"), error);

	if (!record)
		return false;

	g_autofree char *address = web_address(record, true);
	g_autoptr(json_t) session =
		json_pack("{sb ss}", "read_only", call->is_read_only, "read_only_url", address);

	reply->body = relay_json(session);
	return true;
}

/* The log's lines from byte `after` on; of a long log, only the last. */
static json_t *read_events(FILE *log, off_t after)
{
	json_t *chosen = json_array(), *event;
	size_t i;

	fseeko(log, 0, SEEK_END);
	fseeko(log, MAX(MAX(after, 0), ftello(log) - MAX_LOG_BYTES), SEEK_SET);

	g_autoptr(json_t) events = state_dir_read_log(log);

	json_array_foreach(events, i, event)
		if (state_dir_is_news(event))
			json_array_append(chosen, event);
	return json_pack("{so sI}", "events", chosen, "next", (json_int_t)ftello(log));
}

static bool list_events(const struct http_call *call, struct http_reply *reply, GError **error)
{
	int fd = state_dir_open_log(call->dir, error);

	if (fd < 0)
		return false;

	FILE *log = fdopen(fd, "r");

	if (!log) {
		close(fd);
		return error_errno(error, "cannot read the log");
	}

	g_autoptr(json_t) report = read_events(log, member_integer(call->arguments, "after"));

	fclose(log);
	reply->body = relay_json(report);
	return true;
}

const struct http_route web_page_routes[] = {
	{ "GET", "/page/session", "What the token allows", .handle = describe_session },
	{ "GET", "/page/map", "Where each node and cable is drawn",
	  FIELDS(OPTIONAL("pod", INTEGER, "The one that is open")), .call = "map" },
	{ "GET", "/page/events", "What the supervisor and the managers have logged",
	  FIELDS(OPTIONAL("after", INTEGER, "The last reply's \"next\"")), .handle = list_events },
	{ 0 },
};
