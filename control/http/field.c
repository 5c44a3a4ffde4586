#include "control/http/field.h"

#include <string.h>

#include "control/api/member.h"
#include "dataplane/base/error.h"
#include "topo/names.h"

static const struct {
	const char *name, *phrase;
} types[] = {
	[FIELD_STRING] = { "string", "a string" },
	[FIELD_INTEGER] = { "integer", "a whole number" },
	[FIELD_NUMBER] = { "number", "a number" },
	[FIELD_BOOLEAN] = { "boolean", "true or false" },
	[FIELD_OBJECT] = { "object", "an object" },
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared. */
#define FOR_EACH_FIELD(field, fields) \
	for (const struct field *field = (fields); field && field->name; field++)
/* NOLINTEND(bugprone-macro-parentheses) */

static const struct field *find(const struct field *fields, const char *name)
{
	FOR_EACH_FIELD(field, fields)
		if (g_str_equal(field->name, name))
			return field;
	return NULL;
}

static bool has_type(const json_t *value, enum field_type type)
{
	switch (type) {
	case FIELD_STRING:
		return json_is_string(value);
	case FIELD_INTEGER:
		return json_is_integer(value);
	case FIELD_NUMBER:
		return json_is_number(value);
	case FIELD_BOOLEAN:
		return json_is_boolean(value);
	default:
		return json_is_object(value);
	}
}

static bool is_list_of(const json_t *list, enum field_type type)
{
	const json_t *item;
	size_t i;

	json_array_foreach(list, i, item)
		if (!has_type(item, type))
			return false;
	return json_is_array(list);
}

static bool check_value(const struct field *field, const json_t *value, GError **error)
{
	const char *phrase = types[field->type].phrase;

	if (!value || json_is_null(value))
		return !(field->traits & FIELD_REQUIRED) ||
		       error_input(error, "\"%s\" is missing; give %s", field->name, phrase);
	if (field->traits & FIELD_LIST)
		return is_list_of(value, field->type) ||
		       error_input(error, "\"%s\" must be a list, with each item %s", field->name,
				   phrase);
	return has_type(value, field->type) ||
	       error_input(error, "\"%s\" must be %s", field->name, phrase);
}

static bool refuse_unknown(const struct field *fields, const char *name, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, true);

	FOR_EACH_FIELD(field, fields)
		g_ptr_array_add(names, (char *)field->name);
	if (!names->len)
		return error_input(error, "no argument \"%.64s\"; this route takes none", name);

	const char *nearest = topo_nearest_name(name, (const char *const *)names->pdata);
	g_autofree char *choices = g_strjoinv(", ", (char **)names->pdata);

	if (nearest)
		return error_input(error, "no argument \"%.64s\"; did you mean \"%s\"?", name,
				   nearest);
	return error_input(error, "no argument \"%.64s\"; choose from %s", name, choices);
}

bool fields_check(const struct field *fields, const json_t *object, GError **error)
{
	const char *name;
	const json_t *value;

	json_object_foreach((json_t *)object, name, value)
		if (!find(fields, name))
			return refuse_unknown(fields, name, error);
	FOR_EACH_FIELD(field, fields)
		if (!check_value(field, json_object_get(object, field->name), error))
			return false;
	return true;
}

void fields_convert(const struct field *fields, json_t *query)
{
	FOR_EACH_FIELD(field, fields) {
		const char *text = member_optional_text(query, field->name);

		if (!text || (field->type == FIELD_STRING && !(field->traits & FIELD_LIST)))
			continue;

		g_autoptr(json_t) value = json_loads(text, JSON_DECODE_ANY, NULL);

		if (value)
			json_object_set(query, field->name, value);
	}
}

json_t *field_schema(const struct field *field)
{
	json_t *schema = field->type == FIELD_OBJECT
				 ? fields_schema(field->members)
				 : json_pack("{ss}", "type", types[field->type].name);

	if (field->traits & FIELD_LIST)
		schema = json_pack("{ss so}", "type", "array", "items", schema);
	if (field->traits & FIELD_NULLABLE)
		json_object_set_new(schema, "nullable", json_true());
	if (field->help)
		json_object_set_new(schema, "description", json_string(field->help));
	return schema;
}

json_t *fields_schema(const struct field *fields)
{
	json_t *properties = json_object();
	g_autoptr(json_t) required = json_array();

	FOR_EACH_FIELD(field, fields) {
		json_object_set_new(properties, field->name, field_schema(field));
		if (field->traits & FIELD_REQUIRED)
			json_array_append_new(required, json_string(field->name));
	}
	return json_pack("{ss so sO*}", "type", "object", "properties", properties, "required",
			 json_array_size(required) ? required : NULL);
}
