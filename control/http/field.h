/* The members of JSON objects, declared once: they check requests, and fill the OpenAPI file. */
#pragma once

#include "control/api/channel.h"

enum field_type {
	FIELD_STRING,
	FIELD_INTEGER,
	FIELD_NUMBER,
	FIELD_BOOLEAN,
	FIELD_OBJECT,
};

enum field_trait {
	FIELD_REQUIRED = 1 << 0,
	FIELD_NULLABLE = 1 << 1,
	FIELD_LIST = 1 << 2, /* an array of its type */
};

struct field {
	const char *name; /* NULL ends a list */
	enum field_type type;
	unsigned traits;
	const char *help;
	const struct field *members; /* of an object */
};

#define FIELD(key, kind, its_traits, text) \
	{ \
		.name = (key), .type = FIELD_##kind, .traits = (its_traits), .help = (text) \
	}
#define NEEDED(key, kind, text) FIELD(key, kind, FIELD_REQUIRED, text)
#define OPTIONAL(key, kind, text) FIELD(key, kind, 0, text)
#define NULLABLE(key, kind, text) FIELD(key, kind, FIELD_REQUIRED | FIELD_NULLABLE, text)
#define LIST(key, kind, text) FIELD(key, kind, FIELD_REQUIRED | FIELD_LIST, text)
#define ROWS(key, fields) \
	{ \
		(key), FIELD_OBJECT, FIELD_REQUIRED | FIELD_LIST, NULL, (fields) \
	}
#define FIELDS(...) ((const struct field[]){ __VA_ARGS__, { 0 } })

/* Everywhere, NULL stands for a list without fields. */

/* Refuses members that are unknown, missing or of another type. A null counts as left out. */
bool fields_check(const struct field *fields, const json_t *object, GError **error);

/* Gives the texts of a query the types of their fields, where they read as such. */
void fields_convert(const struct field *fields, json_t *query);

/* As schemas of OpenAPI 3.0. */
json_t *field_schema(const struct field *field);
json_t *fields_schema(const struct field *fields);
