#include "control/assembly/filter_names.h"

struct recording {
	const struct lid_names *names;
	json_t *lids;
};

static bool record(void *context, const char *name, GArray *lids, GError **error)
{
	const struct recording *recording = context;
	unsigned first = lids->len;

	if (!recording->names->resolve(recording->names->context, name, lids, error))
		return false;

	json_t *found = json_array();

	for (unsigned i = first; i < lids->len; i++)
		json_array_append_new(found, json_integer(g_array_index(lids, uint32_t, i)));
	json_object_set_new(recording->lids, name, found);
	return true;
}

json_t *filter_names_look_up(const char *text, const struct lid_names *names, GError **error)
{
	struct recording recording = { names, json_object() };
	struct filter *filter = filter_compile(
		text, &(struct lid_names){ .resolve = record, .context = &recording }, error);

	if (!filter)
		g_clear_pointer(&recording.lids, json_decref);
	filter_free(filter);
	return recording.lids;
}

static bool replay(void *context, const char *name, GArray *lids, GError **error)
{
	const json_t *found = json_object_get(context, name);

	for (size_t i = 0; i < json_array_size(found); i++) {
		uint32_t lid = (uint32_t)json_integer_value(json_array_get(found, i));

		g_array_append_val(lids, lid);
	}
	return true;
}

struct filter *filter_names_compile(const char *text, const json_t *lids)
{
	return filter_compile(
		text, &(struct lid_names){ .resolve = replay, .context = (void *)lids }, NULL);
}
