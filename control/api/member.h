/* The members of JSON objects. One that is missing, or of another type, reads as "", 0 or false. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* NULL in place of "". */
static inline const char *member_optional_text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static inline const char *member_text(const json_t *object, const char *key)
{
	return member_optional_text(object, key) ?: "";
}

static inline long long member_integer(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

/* Of an integer too. */
static inline double member_real(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static inline bool member_is_true(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

/* Of an array. */
static inline size_t member_length(const json_t *object, const char *key)
{
	return json_array_size(json_object_get(object, key));
}
