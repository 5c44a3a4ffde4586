#include "control/http/exchange.h"

#include "control/http/relay.h"

/* The page may load only its own files, and no text can be made into markup or code. */
#define SECURITY_POLICY \
	"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " \
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " \
	"require-trusted-types-for 'script'; trusted-types 'none'"

enum {
	STREAM_BLOCK_BYTES = 64 << 10
};

struct exchange {
	struct MHD_Connection *connection;
	const char *path;
	struct http_call call;
	json_t *query;
	GString *body;
	GError *error;
};

static const char *header(const struct exchange *exchange, const char *name)
{
	return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

static enum MHD_Result add_query(void *data, enum MHD_ValueKind kind, const char *name,
				 size_t name_size, const char *value, size_t value_size)
{
	struct exchange *exchange = data;

	return http_add_query(exchange->query, name, name_size, value, value_size, &exchange->error)
		       ? MHD_YES
		       : MHD_NO;
}

struct exchange *exchange_begin(struct MHD_Connection *connection, const char *method,
				const char *path, const struct state_dir *dir,
				const struct http_tokens *tokens, const char *shared_host)
{
	struct exchange *exchange = g_new(struct exchange, 1);

	*exchange = (struct exchange){ .connection = connection,
				       .path = path,
				       .query = json_object(),
				       .body = g_string_new(NULL) };
	exchange->call = (struct http_call){
		.dir = dir,
		.last_event_id = header(exchange, "Last-Event-ID"),
		.client_fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)
				     ->connect_fd,
	};

	const struct http_head head = {
		.method = method,
		.path = path,
		.host = header(exchange, "Host"),
		.origin = header(exchange, "Origin"),
		.authorization = header(exchange, "Authorization"),
		.content_length = header(exchange, "Content-Length"),
		.shared_host = shared_host,
	};

	if (http_admit(&exchange->call, &head, tokens, &exchange->error))
		MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, add_query, exchange);
	return exchange;
}

void exchange_free(struct exchange *exchange)
{
	json_decref(exchange->call.arguments);
	json_decref(exchange->query);
	g_string_free(exchange->body, TRUE);
	g_clear_error(&exchange->error);
	g_free(exchange);
}

bool exchange_is_refused(const struct exchange *exchange)
{
	return exchange->error != NULL;
}

bool exchange_add_body(struct exchange *exchange, const char *bytes, size_t size)
{
	if (!http_takes_body(exchange->call.route) ||
	    exchange->body->len + size > HTTP_MAX_BODY_BYTES)
		return false;
	g_string_append_len(exchange->body, bytes, (gssize)size);
	return true;
}

static ssize_t read_stream(void *data, uint64_t position, char *bytes, size_t room)
{
	struct http_stream *stream = data;
	ssize_t size = stream->read(stream, bytes, room);

	if (size > 0)
		return size;
	return size ? MHD_CONTENT_READER_END_WITH_ERROR : MHD_CONTENT_READER_END_OF_STREAM;
}

static void close_stream(void *data)
{
	struct http_stream *stream = data;

	stream->close(stream);
}

static struct MHD_Response *make_response(const struct http_reply *reply)
{
	if (reply->stream)
		return MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK_BYTES,
							 read_stream, reply->stream, close_stream);
	return MHD_create_response_from_buffer_with_free_callback_cls(
		g_bytes_get_size(reply->body), (void *)g_bytes_get_data(reply->body, NULL),
		(MHD_ContentReaderFreeCallback)g_bytes_unref, reply->body);
}

static void add_headers(struct MHD_Response *response, const struct exchange *exchange,
			const struct http_reply *reply, unsigned status)
{
	g_autofree char *methods =
		status == MHD_HTTP_METHOD_NOT_ALLOWED ? http_methods(exchange->path) : NULL;
	const char *const headers[][2] = {
		{ "Content-Type", reply->media_type ? reply->media_type : "application/json" },
		{ "Cache-Control", "no-store" },
		{ "X-Content-Type-Options", "nosniff" },
		{ "Referrer-Policy", "no-referrer" },
		{ "Content-Security-Policy", SECURITY_POLICY },
		{ "WWW-Authenticate", status == MHD_HTTP_UNAUTHORIZED ? "Bearer" : NULL },
		{ "Allow", methods },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(headers); i++)
		if (headers[i][1])
			MHD_add_response_header(response, headers[i][0], headers[i][1]);
}

static struct http_reply carry_out(struct exchange *exchange)
{
	const struct http_route *route = exchange->call.route;

	if (!exchange->error && http_read_arguments(&exchange->call, exchange->query,
						    exchange->body, &exchange->error)) {
		struct http_reply reply = { .media_type = route->media_type };

		if ((route->handle ? route->handle : http_relay)(&exchange->call, &reply,
								 &exchange->error))
			return reply;
	}

	g_autoptr(json_t) failure =
		json_pack("{s{so}}", "error", "message", channel_text(exchange->error->message));

	return (struct http_reply){ .body = relay_json(failure) };
}

enum MHD_Result exchange_answer(struct exchange *exchange)
{
	const struct http_reply reply = carry_out(exchange);
	unsigned status = exchange->error ? http_status(exchange->error) : MHD_HTTP_OK;
	struct MHD_Response *response = make_response(&reply);

	if (!response)
		return MHD_NO;
	add_headers(response, exchange, &reply, status);

	enum MHD_Result result = MHD_queue_response(exchange->connection, status, response);

	MHD_destroy_response(response);
	return result;
}
