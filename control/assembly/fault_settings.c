/* Checking what a request says of a fault. */
#include <float.h>
#include <math.h>

#include "control/api/member.h"
#include "control/assembly/cable_fault.h"

enum {
	ANY_ACTION = (1 << FAULT_ACTIONS) - 1,
	ON_PACKETS = ANY_ACTION & ~(1 << FAULT_STALL),
	DELAY_MAX_S = 3600,
};

static const struct setting {
	const char *key;
	const char *name; /* in a message, which suits a flag and a JSON key alike */
	unsigned actions; /* that it goes with */
	json_type type;	  /* JSON_TRUE for either truth, and JSON_REAL for any number */
	double min, max;
	const char *range;
	const char *example; /* if those actions need it */
} settings[] = {
	{ "share", "'share'", ON_PACKETS, JSON_REAL, DBL_MIN, 1,
	  .range = "more than 0, and at most 1" },
	{ "seed", "'seed'", ON_PACKETS, JSON_INTEGER, 0, INFINITY,
	  .range = "a whole number from 0 up" },
	{ "nth", "'nth'", ON_PACKETS, JSON_INTEGER, 1, INFINITY,
	  .range = "a whole number from 1 up" },
	{ "count", "'count'", ON_PACKETS, JSON_INTEGER, 1, INFINITY,
	  .range = "a whole number from 1 up" },
	{ "filter", "'filter'", ON_PACKETS, JSON_STRING, .range = "text" },
	{ "management", "'management'", ON_PACKETS, JSON_TRUE, .range = "true or false" },
	{ "direction", "'direction'", ANY_ACTION, JSON_STRING, .range = "in, out or both" },
	{ "delay_s", "a time (--by, or delay_s in JSON)", 1 << FAULT_DELAY, JSON_REAL, 1e-9,
	  DELAY_MAX_S, "from 1 ns to 1 h", "0.002 for 2 ms" },
	{ "rate", "a rate", 1 << FAULT_BIT_ERRORS, JSON_REAL, DBL_MIN, FAULT_BIT_ERROR_RATE_MAX,
	  "more than 0, and at most " G_STRINGIFY(FAULT_BIT_ERROR_RATE_MAX), "1e-6" },
	{ "vl", "'vl'", 1 << FAULT_STALL, JSON_INTEGER, 0, PORT_DATA_VLS - 1,
	  .range = "a data VL, from 0 to 7" },
};

static bool is_in_range(const struct setting *setting, const json_t *value)
{
	if (setting->type == JSON_TRUE)
		return json_is_boolean(value);
	if (setting->type == JSON_STRING)
		return json_is_string(value);
	return (setting->type == JSON_REAL ? json_is_number(value) : json_is_integer(value)) &&
	       json_number_value(value) >= setting->min && json_number_value(value) <= setting->max;
}

static bool read_setting(json_t *read, const struct setting *setting, enum fault_action action,
			 const json_t *request, GError **error)
{
	json_t *value = json_object_get(request, setting->key);
	bool goes_with_it = setting->actions >> action & 1;

	if (!value || json_is_null(value))
		return !goes_with_it || !setting->example ||
		       error_input(error, "%s needs %s, such as %s", fault_action_names[action],
				   setting->name, setting->example);
	if (!goes_with_it)
		return error_input(error, "%s does not go with %s", setting->name,
				   fault_action_names[action]);
	if (!is_in_range(setting, value))
		return error_input(error, "%s must be %s", setting->name, setting->range);
	json_object_set(read, setting->key, value);
	return true;
}

static void set_default(json_t *read, const char *key, json_t *value)
{
	if (json_object_get(read, key))
		json_decref(value);
	else
		json_object_set_new(read, key, value);
}

static bool check_direction(const json_t *read, GError **error)
{
	static const char *const directions[] = { "in", "out", "both", NULL };
	const char *direction = member_text(read, "direction");

	return g_strv_contains(directions, direction) ||
	       error_input(error, "no direction '%s'; choose in, out or both", direction);
}

bool cable_fault_read(struct cable_fault *fault, const json_t *request, GError **error)
{
	const char *name = member_optional_text(request, "kind");

	if (!name)
		return error_input(error, "the call needs \"kind\", as a string");

	enum fault_action action = fault_action_named(name);

	if (action == FAULT_ACTIONS)
		return error_input(error, "no fault '%s'; choose " FAULT_ACTION_CHOICES, name);
	fault->settings = json_pack("{ss}", "kind", name);
	for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
		if (!read_setting(fault->settings, &settings[i], action, request, error))
			return false;
	set_default(fault->settings, "share", json_real(1));
	set_default(fault->settings, "seed", json_integer(fault->id));
	set_default(fault->settings, "direction",
		    json_string(action == FAULT_STALL ? "in" : "both"));
	if (json_object_get(fault->settings, "nth"))
		set_default(fault->settings, "count", json_integer(1));
	return check_direction(fault->settings, error);
}
