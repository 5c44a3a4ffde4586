/* Cuts a filter's text into tokens, and points at the one that is wrong. */
#pragma once

#include "dataplane/base/error.h"

enum filter_token {
	TOKEN_END,
	TOKEN_STRAY, /* a character that begins no token, or a quote that is not closed */
	TOKEN_WORD,
	TOKEN_QUOTED,
	TOKEN_OR,
	TOKEN_XOR,
	TOKEN_AND,
	TOKEN_NOT, /* from here to TOKEN_IN, each can begin a comparison */
	TOKEN_EQ,
	TOKEN_NE,
	TOKEN_LT,
	TOKEN_LE,
	TOKEN_GT,
	TOKEN_GE,
	TOKEN_IN,
	TOKEN_MASK,
	TOKEN_OPEN,
	TOKEN_CLOSE,
	TOKEN_OPEN_SET,
	TOKEN_CLOSE_SET,
	TOKEN_COMMA,
	TOKEN_RANGE,
};

/* Starts with `text` and `end` at the filter's beginning. */
struct filter_scanner {
	const char *text;
	enum filter_token token;
	const char *start, *end;
};

void filter_scan(struct filter_scanner *scanner);

/* Moves on if that is the current token. */
bool filter_scan_accept(struct filter_scanner *scanner, enum filter_token token);

/* The current token's text, without quotes. The caller frees it. */
char *filter_scan_text(const struct filter_scanner *scanner);

/* Blames the current token, and returns false. */
bool filter_scan_error(const struct filter_scanner *scanner, GError **error, const char *format,
		       ...) G_GNUC_PRINTF(3, 4);
