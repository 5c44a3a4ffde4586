#include "topo/range.h"

#include <string.h>

#include "topo/error.h"
#include "topo/names.h"

enum {
	MAX_DIGITS = 9,
	MAX_NAME_SIZE = 100, /* bounds the recursion too: each range adds a character */
};

struct expansion {
	const char *list;
	GString *name; /* so far */
	GPtrArray *names;
	const char *rest; /* what follows the latest name in the list */
};

struct span {
	unsigned first, last;
	int width; /* to pad to with zeros */
};

static bool take_number(const char **text, unsigned *number)
{
	const char *start = *text, *digits = *text + strspn(*text, " ");
	size_t size = strspn(digits, TOPO_DIGITS);

	*number = (unsigned)g_ascii_strtoull(digits, NULL, 10);
	*text = digits + size + strspn(digits + size, " ");
	return size >= 1 && size <= MAX_DIGITS && *text - start <= MAX_NAME_SIZE;
}

/* Reads "7" or "01-16", up to the ',' or ']' after it. */
static bool take_span(const char **text, struct span *span)
{
	span->width = (int)strspn(*text + strspn(*text, " "), TOPO_DIGITS);
	if (!take_number(text, &span->first))
		return false;
	span->last = span->first;
	if (**text == '-') {
		++*text;
		if (!take_number(text, &span->last))
			return false;
	}
	return **text == ',' || **text == ']';
}

static bool fail_syntax(const struct expansion *expansion, GError **error)
{
	return topo_fail(
		error, "cannot read the names '%s'; write them as in h1, h[1-16] or n[001-016,020]",
		expansion->list);
}

static bool emit(struct expansion *expansion, GError **error)
{
	char *name = g_strstrip(g_strdup(expansion->name->str));

	g_ptr_array_add(expansion->names, name);
	if (expansion->names->len > TOPO_MAX_RANGE)
		return topo_fail(error, "'%s' makes more than %d names; shorten the range",
				 expansion->list, TOPO_MAX_RANGE);
	return *name || fail_syntax(expansion, error);
}

static bool expand_name(struct expansion *expansion, const char *text, GError **error);

/* `text` is at the '[' of a range. */
static bool expand_range(struct expansion *expansion, const char *text, GError **error)
{
	const char *close = strchr(text, ']');
	size_t stem = expansion->name->len;
	struct span span;

	while (text != close) {
		text++;
		if (!close || !take_span(&text, &span))
			return fail_syntax(expansion, error);
		if (span.first > span.last)
			return topo_fail(error, "a range in '%s' runs backwards; write %u-%u",
					 expansion->list, span.last, span.first);
		for (unsigned number = span.first; number <= span.last; number++) {
			g_string_truncate(expansion->name, stem);
			g_string_append_printf(expansion->name, "%0*u", span.width, number);
			if (!expand_name(expansion, close + 1, error))
				return false;
		}
	}
	return true;
}

static bool expand_name(struct expansion *expansion, const char *text, GError **error)
{
	size_t literal = strcspn(text, "[],");

	if (expansion->name->len + literal > MAX_NAME_SIZE)
		return topo_fail(error, "a name in '%s' is too long; shorten it", expansion->list);
	g_string_append_len(expansion->name, text, (gssize)literal);
	expansion->rest = text + literal;
	if (text[literal] == ']')
		return fail_syntax(expansion, error);
	return text[literal] == '[' ? expand_range(expansion, text + literal, error)
				    : emit(expansion, error);
}

GPtrArray *topo_expand(const char *list, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GString) name = g_string_new(NULL);
	struct expansion expansion = { .list = list, .name = name, .names = names, .rest = list };

	for (const char *text = list; expand_name(&expansion, text, error);
	     text = expansion.rest + 1) {
		if (!*expansion.rest)
			return g_steal_pointer(&names);
		g_string_truncate(name, 0);
	}
	return NULL;
}
