#include "dataplane/dissect/filter_scan.h"

#include <string.h>

/* A symbol comes before any that is a prefix of it. */
static const struct spelling {
	const char *symbol, *word;
	enum filter_token token;
} spellings[] = {
	{ "||", "or", TOKEN_OR },
	{ "^^", "xor", TOKEN_XOR },
	{ "&&", "and", TOKEN_AND },
	{ "==", "eq", TOKEN_EQ },
	{ "!=", "ne", TOKEN_NE },
	{ "<=", "le", TOKEN_LE },
	{ ">=", "ge", TOKEN_GE },
	{ "<", "lt", TOKEN_LT },
	{ ">", "gt", TOKEN_GT },
	{ "!", "not", TOKEN_NOT },
	{ "&", "bitwise_and", TOKEN_MASK },
	{ NULL, "in", TOKEN_IN },
	{ "(", NULL, TOKEN_OPEN },
	{ ")", NULL, TOKEN_CLOSE },
	{ "{", NULL, TOKEN_OPEN_SET },
	{ "}", NULL, TOKEN_CLOSE_SET },
	{ ",", NULL, TOKEN_COMMA },
	{ "..", NULL, TOKEN_RANGE },
};

/* A word may be a port's name, such as h1/ib0:1. */
static size_t word_length(const char *text)
{
	size_t length = 0;

	while (text[length] && (g_ascii_isalnum(text[length]) || strchr("_-./:", text[length])) &&
	       strncmp(text + length, "..", 2) != 0)
		length++;
	return length;
}

static enum filter_token classify_word(const char *start, size_t length)
{
	for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
		const char *word = spellings[i].word;

		if (word && strlen(word) == length && g_ascii_strncasecmp(word, start, length) == 0)
			return spellings[i].token;
	}
	return TOKEN_WORD;
}

static enum filter_token classify(const char *start, size_t *length)
{
	const char *closing = *start == '"' || *start == '\'' ? strchr(start + 1, *start) : NULL;

	*length = closing ? (size_t)(closing + 1 - start) : word_length(start);
	if (*length)
		return closing ? TOKEN_QUOTED : classify_word(start, *length);
	for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
		const char *symbol = spellings[i].symbol;

		if (symbol && strncmp(start, symbol, strlen(symbol)) == 0) {
			*length = strlen(symbol);
			return spellings[i].token;
		}
	}
	return *start ? TOKEN_STRAY : TOKEN_END;
}

void filter_scan(struct filter_scanner *scanner)
{
	size_t length;

	for (scanner->start = scanner->end; g_ascii_isspace(*scanner->start);)
		scanner->start++;
	scanner->token = classify(scanner->start, &length);
	scanner->end = scanner->start + length;
}

bool filter_scan_accept(struct filter_scanner *scanner, enum filter_token token)
{
	if (scanner->token != token)
		return false;
	filter_scan(scanner);
	return true;
}

char *filter_scan_text(const struct filter_scanner *scanner)
{
	size_t quote = scanner->token == TOKEN_QUOTED;

	return g_strndup(scanner->start + quote,
			 (size_t)(scanner->end - scanner->start) - 2 * quote);
}

bool filter_scan_error(const struct filter_scanner *scanner, GError **error, const char *format,
		       ...)
{
	g_autofree char *before = g_utf8_make_valid(scanner->text, scanner->start - scanner->text);
	g_autofree char *line =
		g_strdelimit(g_utf8_make_valid(scanner->text, -1), "\t\n\v\f\r", ' ');
	g_autofree char *cause = NULL;
	va_list args;

	va_start(args, format);
	cause = g_strdup_vprintf(format, args);
	va_end(args);
	return error_input(error, "bad filter: %s\n  %s\n  %*s^", cause, line,
			   (int)g_utf8_strlen(before, -1), "");
}
