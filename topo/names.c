#include "topo/names.h"

#include <string.h>

#include "topo/error.h"
#include "topo/model.h"
#include "topo/number.h"

enum {
	LONGEST_COMPARED = 80,
	SHORTEST_ABBREVIATION = 3,
};

static bool same_letter(char a, char b)
{
	return g_ascii_tolower(a) == g_ascii_tolower(b);
}

/* How many insertions, deletions, changes and swaps of neighbours turn `a` into `b`. */
static unsigned edit_distance(const char *a, size_t a_size, const char *b, size_t b_size)
{
	unsigned rows[3][LONGEST_COMPARED + 1] = { 0 };

	for (unsigned j = 0; j <= b_size; j++)
		rows[0][j] = j;
	for (unsigned i = 1; i <= a_size; i++) {
		unsigned *row = rows[i % 3];
		const unsigned *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];

		row[0] = i;
		for (unsigned j = 1; j <= b_size; j++) {
			unsigned changed = above[j - 1] + !same_letter(a[i - 1], b[j - 1]);

			row[j] = MIN(changed, MIN(above[j], row[j - 1]) + 1);
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				row[j] = MIN(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[a_size % 3][b_size];
}

static const char *first_with_prefix(const char *prefix, const char *const *names)
{
	for (; *names; names++)
		if (g_ascii_strncasecmp(*names, prefix, strlen(prefix)) == 0)
			return *names;
	return NULL;
}

const char *topo_nearest_name(const char *typo, const char *const *names)
{
	size_t size = strlen(typo);
	/* One slip for every three letters is a typo; more is another word. */
	size_t best_distance = MIN((size + 1) / 3, 3) + 1;
	const char *best = NULL;

	for (const char *const *name = names; *name && size <= LONGEST_COMPARED; name++) {
		size_t name_size = strlen(*name);
		size_t distance = name_size <= LONGEST_COMPARED
					  ? edit_distance(typo, size, *name, name_size)
					  : SIZE_MAX;

		if (distance < best_distance) {
			best_distance = distance;
			best = *name;
		}
	}
	return best || size < SHORTEST_ABBREVIATION ? best : first_with_prefix(typo, names);
}

/* Compares the runs of digits at `*a` and `*b`, however long, and steps over both. */
static int compare_numbers(const char **a, const char **b)
{
	const char *x = *a + strspn(*a, "0"), *y = *b + strspn(*b, "0");
	size_t x_size = strspn(x, TOPO_DIGITS), y_size = strspn(y, TOPO_DIGITS);

	*a = x + x_size;
	*b = y + y_size;
	if (x_size != y_size)
		return x_size < y_size ? -1 : 1;
	return memcmp(x, y, x_size);
}

int topo_compare_names(const char *a, const char *b)
{
	const char *x = a, *y = b;

	while (*x || *y) {
		int order;

		if (g_ascii_isdigit(*x) && g_ascii_isdigit(*y))
			order = compare_numbers(&x, &y);
		else
			order = (guchar)g_ascii_tolower(*x++) - (guchar)g_ascii_tolower(*y++);
		if (order)
			return order;
	}
	return strcmp(a, b);
}

static bool is_loopback_name(const char *name)
{
	return topo_same_name(name, "localhost") || topo_same_name(name, "ip6-localhost") ||
	       topo_same_name(name, "ip6-loopback") ||
	       g_ascii_strncasecmp(name, "localhost.", strlen("localhost.")) == 0;
}

/* The resolver takes these for addresses, and commands for LIDs or GUIDs. */
static bool looks_like_number(const char *name)
{
	uint64_t guid;

	return !name[strspn(name, TOPO_DIGITS ".")] || topo_parse_guid(name, &guid, NULL);
}

bool topo_check_name(const char *name, GError **error)
{
	size_t size = strlen(name);

	if (size == 0 || size > TOPO_MAX_NAME)
		return topo_fail(error, "the name '%s' has %zu characters; use 1 to %d", name, size,
				 TOPO_MAX_NAME);
	if (name[strspn(name, TOPO_NAME_CHARACTERS)] || !g_ascii_isalnum(name[0]) ||
	    !g_ascii_isalnum(name[size - 1]) || strstr(name, ".."))
		return topo_fail(
			error,
			"'%s' cannot be a name; use letters and digits, with '-', '_' or '.' between them",
			name);
	if (looks_like_number(name))
		return topo_fail(
			error,
			"the name '%s' would be taken for a LID, GUID or address; start it with a word",
			name);
	if (is_loopback_name(name))
		return topo_fail(error, "'%s' is what every host calls itself; choose another name",
				 name);
	return true;
}

char *topo_name_from_text(const char *text)
{
	GString *name = g_string_new(NULL);

	for (const char *c = text; *c; c++) {
		if (g_ascii_isalnum(*c) || (name->len && strchr(TOPO_NAME_CHARACTERS, *c)))
			g_string_append_c(name, *c);
		else if (name->len && g_ascii_isalnum(name->str[name->len - 1]))
			g_string_append_c(name, '-');
	}
	while (name->len && !g_ascii_isalnum(name->str[name->len - 1]))
		g_string_truncate(name, name->len - 1);
	return g_string_free(name, false);
}

gboolean topo_same_name(const void *a, const void *b)
{
	return g_ascii_strcasecmp(a, b) == 0;
}

static guint hash_name(const void *name)
{
	guint hash = 0;

	for (const char *c = name; *c; c++)
		hash = hash * 131 + (guchar)g_ascii_tolower(*c);
	return hash;
}

GHashTable *topo_name_table_new(void)
{
	return g_hash_table_new(hash_name, topo_same_name);
}
