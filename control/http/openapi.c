#include "control/http/openapi.h"

#include <string.h>

#include "control/http/relay.h"

#define VERSION_PREFIX "/v1/"

static const struct field failure[] = {
	{ "error", FIELD_OBJECT, FIELD_REQUIRED, NULL,
	  FIELDS(NEEDED("message", STRING, "The cause, the place and the way out")) },
	{ 0 },
};

static json_t *content(const char *media_type, json_t *schema)
{
	return json_pack("{s{so}}", media_type ? media_type : "application/json", "schema", schema);
}

static json_t *describe_responses(const struct http_route *route)
{
	json_t *schema = route->result || !route->media_type
				 ? fields_schema(route->result)
				 : json_pack("{ss ss}", "type", "string", "format", "binary");

	return json_pack("{s{ss so} s{ss}}", "200", "description", "Done", "content",
			 content(route->media_type, schema), "default", "$ref",
			 "#/components/responses/failure");
}

static json_t *describe_query(const struct field *fields)
{
	json_t *parameters = json_array();

	for (const struct field *field = fields; field->name; field++)
		json_array_append_new(parameters,
				      json_pack("{ss ss sb so}", "name", field->name, "in", "query",
						"required", field->traits & FIELD_REQUIRED,
						"schema", field_schema(field)));
	return parameters;
}

static json_t *describe_body(const struct field *fields)
{
	json_t *schema = fields_schema(fields);
	bool is_required = json_object_get(schema, "required");

	json_object_set_new(schema, "additionalProperties", json_false());
	return json_pack("{sb so}", "required", is_required, "content", content(NULL, schema));
}

static json_t *describe_operation(const struct http_route *route, const char *method)
{
	g_autofree char *id = g_strconcat(method, "_", route->path + strlen(VERSION_PREFIX), NULL);
	json_t *operation =
		json_pack("{ss ss so}", "operationId", g_strdelimit(id, "/.", '_'), "summary",
			  route->summary, "responses", describe_responses(route));

	if (route->arguments && http_takes_body(route))
		json_object_set_new(operation, "requestBody", describe_body(route->arguments));
	else if (route->arguments)
		json_object_set_new(operation, "parameters", describe_query(route->arguments));
	if (route->is_public)
		json_object_set_new(operation, "security", json_array());
	return operation;
}

static json_t *describe_paths(void)
{
	json_t *paths = json_object();

	HTTP_FOR_EACH_ROUTE(route) {
		g_autofree char *method = g_ascii_strdown(route->method, -1);

		if (!g_str_has_prefix(route->path, VERSION_PREFIX))
			continue;
		if (!json_object_get(paths, route->path))
			json_object_set_new(paths, route->path, json_object());
		json_object_set_new(json_object_get(paths, route->path), method,
				    describe_operation(route, method));
	}
	return paths;
}

static json_t *describe_components(void)
{
	return json_pack(
		"{s{s{ss ss ss}} s{s{ss so}}}", "securitySchemes", "token", "type", "http",
		"scheme", "bearer", "description",
		"From a file that `ibemu serve` names. The read-only token allows only GET.",
		"responses", "failure", "description",
		"400: a wrong argument. 401: no valid token. 403: a foreign Host or Origin, or the read-only token. 413: too large a body. 409: the fabric cannot do it.",
		"content", content(NULL, fields_schema(failure)));
}

json_t *openapi_document(void)
{
	return json_pack(
		"{ss s{ss ss ss} s[{s[]}] so so}", "openapi", "3.0.3", "info", "title", "ibemu",
		"version", IBEMU_VERSION, "description",
		"Watches, breaks and recables one running fabric. Replies may gain members.",
		"security", "token", "paths", describe_paths(), "components",
		describe_components());
}

bool http_openapi(const struct http_call *call, struct http_reply *reply, GError **error)
{
	g_autoptr(json_t) document = openapi_document();

	reply->body = relay_json(document);
	return true;
}
