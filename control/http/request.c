#include "control/http/request.h"

#include <microhttpd.h>
#include <string.h>

#include "control/web/routes.h"
#include "topo/names.h"

#define BEARER "Bearer "
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

const struct http_route *const http_tables[] = { http_report_routes, http_change_routes,
						 http_debug_routes,  web_page_routes,
						 web_file_routes,    NULL };

GQuark http_error_quark(void)
{
	return g_quark_from_static_string("ibemu-http-error");
}

unsigned http_status(const GError *error)
{
	if (error->domain == HTTP_ERROR)
		return (unsigned)error->code;
	return g_error_matches(error, IBEMU_ERROR, IBEMU_ERROR_FAILED) ? MHD_HTTP_CONFLICT
								       : MHD_HTTP_BAD_REQUEST;
}

#define refuse(error, status, ...) (g_set_error(error, HTTP_ERROR, status, __VA_ARGS__), false)

/* Any other name may be one that a web site has pointed at loopback. A tunnel changes the port. */
static bool is_loopback(const char *host)
{
	static const char *const names[] = { "127.0.0.1", "localhost", "[::1]" };

	for (size_t i = 0; host && i < G_N_ELEMENTS(names); i++) {
		if (g_ascii_strncasecmp(host, names[i], strlen(names[i])) != 0)
			continue;

		const char *rest = host + strlen(names[i]);

		return !*rest || (*rest == ':' && !rest[1 + strspn(rest + 1, G_CSET_DIGITS)]);
	}
	return false;
}

static bool check_site(const struct http_head *head, GError **error)
{
	if (head->shared_host && g_strcmp0(head->host, head->shared_host) != 0)
		return refuse(error, MHD_HTTP_FORBIDDEN, "the Host header must be %s",
			      head->shared_host);
	if (!head->shared_host && !is_loopback(head->host))
		return refuse(error, MHD_HTTP_FORBIDDEN,
			      "the Host header must name 127.0.0.1 or localhost");

	g_autofree char *own = g_strconcat("http://", head->host, NULL);

	return !head->origin || !g_ascii_strcasecmp(head->origin, own) ||
	       refuse(error, MHD_HTTP_FORBIDDEN, "pages of another origin may not use this server");
}

/* Takes as long wherever the first difference is. A token's length is no secret. */
static bool is_token(const char *given, const char *token)
{
	volatile unsigned char difference = 0;
	size_t length = strlen(token);

	if (strlen(given) != length)
		return false;
	for (size_t i = 0; i < length; i++)
		difference |= given[i] ^ token[i];
	return !difference;
}

static bool check_token(struct http_call *call, const char *header,
			const struct http_tokens *tokens, GError **error)
{
	bool is_bearer = header && !g_ascii_strncasecmp(header, BEARER, strlen(BEARER));
	const char *given = is_bearer ? header + strlen(BEARER) : "";
	bool may_read = is_token(given, tokens->read_only);

	call->is_read_only = !is_token(given, tokens->control);
	if (may_read || !call->is_read_only || (call->route && call->route->is_public))
		return true;
	return refuse(
		error, MHD_HTTP_UNAUTHORIZED,
		"%s; send \"Authorization: Bearer TOKEN\", from the file that `ibemu serve` names",
		is_bearer ? "the token is not this server's" : "the request has no token");
}

static const struct http_route *find_route(const struct http_head *head)
{
	HTTP_FOR_EACH_ROUTE(route)
		if (g_str_equal(route->path, head->path) &&
		    g_str_equal(route->method, head->method))
			return route;
	return NULL;
}

char *http_methods(const char *path)
{
	GString *methods = g_string_new(NULL);

	HTTP_FOR_EACH_ROUTE(route)
		if (g_str_equal(route->path, path))
			g_string_append_printf(methods, "%s%s", methods->len ? ", " : "",
					       route->method);
	return g_string_free(methods, FALSE);
}

static bool refuse_route(const char *path, GError **error)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_null_terminated(1, NULL, true);
	g_autofree char *methods = http_methods(path);

	if (*methods)
		return refuse(error, MHD_HTTP_METHOD_NOT_ALLOWED, "%s takes %s", path, methods);
	HTTP_FOR_EACH_ROUTE(route)
		g_ptr_array_add(paths, (char *)route->path);

	const char *nearest = topo_nearest_name(path, (const char *const *)paths->pdata);

	if (nearest)
		return refuse(error, MHD_HTTP_NOT_FOUND, "no such route; did you mean %s?",
			      nearest);
	return refuse(error, MHD_HTTP_NOT_FOUND, "no such route; /v1/openapi.json lists them");
}

static bool check_length(const struct http_route *route, const char *header, GError **error)
{
	uint64_t length = header ? g_ascii_strtoull(header, NULL, 10) : 0;

	if (length && !http_takes_body(route))
		return error_input(error, "%s takes its arguments in the query, and no body",
				   route->method);
	return length <= HTTP_MAX_BODY_BYTES ||
	       refuse(error, MHD_HTTP_CONTENT_TOO_LARGE, "a body may have at most %d MiB",
		      HTTP_MAX_BODY_BYTES >> 20);
}

bool http_admit(struct http_call *call, const struct http_head *head,
		const struct http_tokens *tokens, GError **error)
{
	call->route = find_route(head);
	if (!check_site(head, error) || !check_token(call, head->authorization, tokens, error))
		return false;
	call->is_read_only |= head->shared_host != NULL;
	if (!call->route)
		return refuse_route(head->path, error);
	if (call->is_read_only && !g_str_equal(head->method, "GET"))
		return refuse(error, MHD_HTTP_FORBIDDEN,
			      "this %s is read-only; %s %s needs the other one",
			      head->shared_host ? "address" : "token", head->method, head->path);
	return check_length(call->route, head->content_length, error);
}

bool http_add_query(json_t *query, const char *name, size_t name_size, const char *value,
		    size_t value_size, GError **error)
{
	if (!g_utf8_validate_len(name, name_size, NULL) ||
	    (value && !g_utf8_validate_len(value, value_size, NULL)))
		return error_input(error, "the query must be UTF-8 text");
	if (json_object_getn(query, name, name_size))
		return error_input(error, "the query gives an argument twice");
	json_object_setn_new(query, name, name_size, json_stringn(value ? value : "", value_size));
	return true;
}

static json_t *read_body(const GString *body, GError **error)
{
	size_t start = g_str_has_prefix(body->str, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
	json_error_t problem;

	if (!body->len)
		return json_object();

	g_autoptr(json_t) value = json_loadb(body->str + start, body->len - start,
					     JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &problem);

	if (json_is_object(value))
		return g_steal_pointer(&value);
	if (value)
		error_input(error, "the body must be a JSON object");
	else
		error_input(error, "the body is not JSON, at line %d, column %d: %s", problem.line,
			    problem.column, problem.text);
	return NULL;
}

bool http_read_arguments(struct http_call *call, json_t *query, const GString *body, GError **error)
{
	const struct http_route *route = call->route;

	if (!http_takes_body(route)) {
		fields_convert(route->arguments, query);
		call->arguments = json_incref(query);
	} else if (json_object_size(query)) {
		return error_input(error, "POST takes its arguments as a JSON body, and no query");
	} else {
		call->arguments = read_body(body, error);
	}
	return call->arguments && fields_check(route->arguments, call->arguments, error);
}
