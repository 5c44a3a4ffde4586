/* What the program prints. A report is one JSON value, shown whole or through columns. */
#pragma once

#include <stdio.h>

#include "control/api/channel.h"
#include "control/api/member.h"

/*
 * Appends `text` with each byte that could steer a terminal, or is not UTF-8, as \xNN. Names and
 * descriptions come from other people's files.
 */
void display_append_safe(GString *out, const char *text);

/* Prints a line to standard output, safely. */
void display_line(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Prints "ibemu: " and the text, which may have several lines, to standard error, safely. */
void display_notice(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* As after `| head`, or when Wireshark closes: nobody reads standard output any more. */
bool display_reader_has_left(void);

void display_json(FILE *out, const json_t *value);
/* With enough digits for seconds since 1970 to keep their milliseconds. */
void display_dated_json(FILE *out, const json_t *value);

/*
 * Prints a row for each object in `rows`, with a column for each of `keys`, under the key's name.
 * Numbers align to the right. Nothing is printed if there are no rows.
 */
void display_table(FILE *out, const char *const *keys, const json_t *rows);

/* Whether any row has that member. */
bool display_has_column(const json_t *rows, const char *key);

/* Prints a line for each of `keys`: its name and its value in `object`. */
void display_fields(const char *const *keys, const json_t *object);

/*
 * A row for each element of each parent's array `key`: its own members over the parent's, and the
 * parent's name as `name_key`.
 */
json_t *display_flatten(const json_t *parents, const char *key, const char *name_key);

/* "s" unless `count` is 1. */
const char *display_plural(long long count);

/* Seconds since 1970 as local time: a format of g_date_time_format(), and then milliseconds. */
char *display_time(double time_s, const char *format);
