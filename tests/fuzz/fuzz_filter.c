/* A filter, and after the first zero byte a packet to try it on. */
#include <string.h>

#include "dataplane/dissect/filter.h"
#include "tests/fuzz/fuzz.h"

static bool resolve(void *context, const char *name, GArray *lids, GError **error)
{
	if (name[0] != 'h')
		return error_input(error, "no such host");
	g_array_append_vals(lids, (const uint32_t[]){ 2, 3 }, 2);
	return true;
}

static void try_on(const struct filter *filter, const char *text, const uint8_t *data, size_t size)
{
	const struct lid_names names = { .resolve = resolve };
	g_autofree char *negated = g_strdup_printf("!(%s)", text);
	struct filter *opposite = filter_compile(negated, &names, NULL);
	g_autofree uint8_t *packet = g_memdup2(data, size);
	bool matches = filter_matches(filter, packet, size);

	/* The parentheses may be one level too many. */
	assert(!opposite || filter_matches(opposite, packet, size) != matches);
	assert(!opposite || filter_names_management(opposite) == filter_names_management(filter));
	filter_free(opposite);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct lid_names names = { .resolve = resolve };
	g_autofree char *text = g_strndup((const char *)data, size);
	g_autoptr(GError) error = NULL;
	struct filter *filter = filter_compile(text, &names, &error);
	size_t used = strlen(text) + 1;

	assert(!filter != !error);
	if (filter && used < size)
		try_on(filter, text, data + used, size - used);
	filter_free(filter);
	return 0;
}
