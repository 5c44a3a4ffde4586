/*
 * Each round takes the last number that is left in each name, and merges neighbours that differ in
 * nothing else. So the last range moves fastest, as it does when a term is expanded.
 */
#include "topo/write/fold.h"

#include <stdbool.h>
#include <string.h>

#include "topo/range.h"

enum {
	MAX_DIGITS = 9,
	MAX_TERM_SIZE = 200,
	MIN_GUID_DIGITS = 12,
};

/* The text from `open` on has had its rounds. */
struct term {
	char *text;
	unsigned count;
	size_t open;
	size_t number, digits; /* where this round's number is; no digits if there is none */
};

static bool is_in_guid(const char *text, size_t at)
{
	size_t start = at, end = at;

	while (start && g_ascii_isxdigit(text[start - 1]))
		start--;
	while (g_ascii_isxdigit(text[end]))
		end++;
	return end - start >= MIN_GUID_DIGITS;
}

static void find_number(struct term *term, enum topo_folding folding)
{
	size_t end = term->open;

	do {
		while (folding == TOPO_FOLD_ANY && end && !g_ascii_isdigit(term->text[end - 1]))
			end--;
		term->number = end;
		while (term->number && g_ascii_isdigit(term->text[term->number - 1]))
			term->number--;
		term->digits = end - term->number;
		end = term->number;
	} while (term->digits && (term->digits > MAX_DIGITS || is_in_guid(term->text, end)));
}

static const char *tail_of(const struct term *term)
{
	return term->text + term->number + term->digits;
}

static bool differ_only_in_number(const struct term *a, const struct term *b)
{
	return a->digits && b->digits && a->number == b->number &&
	       memcmp(a->text, b->text, a->number) == 0 && strcmp(tail_of(a), tail_of(b)) == 0;
}

/* A span pads every number to the width of its first. */
static bool continues_span(const struct term *first, const struct term *term)
{
	unsigned wanted = (unsigned)g_ascii_strtoull(first->text + first->number, NULL, 10) +
			  (unsigned)(term - first);
	char text[sizeof("4294967295")];

	return (size_t)g_snprintf(text, sizeof(text), "%0*u", (int)first->digits, wanted) ==
		       term->digits &&
	       memcmp(text, term->text + term->number, term->digits) == 0;
}

static void append_number(GString *text, char mark, const struct term *term)
{
	g_string_append_c(text, mark);
	g_string_append_len(text, term->text + term->number, (gssize)term->digits);
}

/* Merges as many terms from `first` on as go together, and returns the one after them. */
static struct term *merge(struct term *first, const struct term *end, struct term *merged)
{
	g_autoptr(GString) text = g_string_new_len(first->text, (gssize)first->number);
	struct term *next = first + 1, *span = first;

	append_number(text, '[', first);
	for (; next < end && differ_only_in_number(first, next); next++) {
		if ((size_t)(next - first + 1) * first->count > TOPO_MAX_RANGE)
			break;
		if (continues_span(span, next))
			continue;
		if (text->len + strlen(tail_of(first)) > MAX_TERM_SIZE)
			break;
		if (next - 1 > span)
			append_number(text, '-', next - 1);
		append_number(text, ',', span = next);
	}
	if (next - 1 > span)
		append_number(text, '-', next - 1);
	*merged = (struct term){
		.text = next == first + 1 ? g_strdup(first->text)
					  : g_strconcat(text->str, "]", tail_of(first), NULL),
		.count = first->count * (unsigned)(next - first),
		.open = first->number,
	};
	return next;
}

/* Returns whether another round could merge more. */
static bool fold_round(struct term *terms, unsigned *count, enum topo_folding folding)
{
	const struct term *end = terms + *count;
	bool has_numbers = false;

	for (struct term *term = terms; term < end; term++) {
		find_number(term, folding);
		has_numbers |= term->digits > 0;
	}
	*count = 0;
	for (struct term *term = terms; term < end;) {
		struct term merged;

		for (const struct term *next = merge(term, end, &merged); term < next; term++)
			g_free(term->text);
		terms[(*count)++] = merged;
	}
	return has_numbers && *count > 1 && folding == TOPO_FOLD_ANY;
}

static void clear_term(void *term)
{
	g_free(((struct topo_term *)term)->text);
}

GArray *topo_fold(char *const *names, unsigned count, enum topo_folding folding)
{
	GArray *result = g_array_new(false, false, sizeof(struct topo_term));
	g_autofree struct term *terms = g_new(struct term, count);

	g_array_set_clear_func(result, clear_term);
	for (unsigned i = 0; i < count; i++)
		terms[i] =
			(struct term){ g_strdup(names[i]), .count = 1, .open = strlen(names[i]) };
	while (count > 1 && fold_round(terms, &count, folding))
		continue;
	for (unsigned i = 0; i < count; i++)
		g_array_append_vals(result, &(struct topo_term){ terms[i].text, terms[i].count },
				    1);
	return result;
}

char *topo_fold_list(const GPtrArray *names, enum topo_folding folding)
{
	g_autoptr(GArray) terms = topo_fold((char *const *)names->pdata, names->len, folding);
	GString *list = g_string_new(NULL);

	for (unsigned i = 0; i < terms->len; i++)
		g_string_append_printf(list, "%s%s", i ? "," : "",
				       g_array_index(terms, struct topo_term, i).text);
	return g_string_free(list, false);
}
