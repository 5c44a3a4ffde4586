#include "control/cli/display.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	COLUMN_GAP = 2
};

struct column {
	size_t width;
	bool is_numeric;
};

void display_append_safe(GString *out, const char *text)
{
	while (*text) {
		gunichar character = g_utf8_get_char_validated(text, -1);

		if (g_unichar_validate(character) && g_unichar_isprint(character)) {
			g_string_append_unichar(out, character);
			text = g_utf8_next_char(text);
		} else {
			g_string_append_printf(out, "\\x%02x", (unsigned char)*text++);
		}
	}
}

static void print_safe(FILE *out, const char *text)
{
	g_autoptr(GString) safe = g_string_new(NULL);

	display_append_safe(safe, text);
	fprintf(out, "%s\n", safe->str);
}

void display_line(const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	print_safe(stdout, text);
}

void display_notice(const char *format, ...)
{
	g_autofree char *text = NULL;
	g_auto(GStrv) lines = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	lines = g_strsplit(text, "\n", 0);
	fflush(stdout);
	fputs("ibemu: ", stderr);
	for (char **line = lines; *line; line++)
		print_safe(stderr, *line);
}

bool display_reader_has_left(void)
{
	return poll(&(struct pollfd){ .fd = STDOUT_FILENO }, 1, 0) > 0;
}

static void dump_json(FILE *out, const json_t *value, unsigned digits)
{
	json_dumpf(value, out, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(digits));
	fputc('\n', out);
}

void display_json(FILE *out, const json_t *value)
{
	dump_json(out, value, 9);
}

void display_dated_json(FILE *out, const json_t *value)
{
	dump_json(out, value, 13);
}

/* A slowed link's rate must not round to nothing. */
static void append_real(GString *out, double real)
{
	int decimals = 3;

	for (double least = 0.01; real > 0 && real < least && decimals < 12; decimals++)
		least /= 10;
	g_string_append_printf(out, "%.*f", decimals, real);
}

static void append_value(GString *out, json_t *value);

static void append_elements(GString *out, json_t *value)
{
	const char *key;
	json_t *element;
	size_t i;

	json_array_foreach(value, i, element) {
		g_string_append(out, i ? "," : "");
		append_value(out, element);
	}
	json_object_foreach(value, key, element) {
		g_string_append_printf(out, "%s%s=", out->len ? " " : "", key);
		append_value(out, element);
	}
}

static void append_value(GString *out, json_t *value)
{
	if (json_is_string(value))
		display_append_safe(out, json_string_value(value));
	else if (json_is_integer(value))
		g_string_append_printf(out, "%lld", json_integer_value(value));
	else if (json_is_real(value))
		append_real(out, json_real_value(value));
	else if (json_is_boolean(value))
		g_string_append(out, json_is_true(value) ? "yes" : "no");
	else
		append_elements(out, value);
}

/* The key itself for the heading, whose row is NULL. No cell is empty, so that awk can count. */
static char *cell_text(const json_t *row, const char *key)
{
	GString *text;

	if (!row)
		return g_ascii_strup(key, -1);
	text = g_string_new(NULL);
	append_value(text, json_object_get(row, key));
	if (!text->len)
		g_string_append_c(text, '-');
	return g_string_free(text, FALSE);
}

static size_t text_width(const char *text)
{
	size_t width = 0;

	for (; *text; text = g_utf8_next_char(text))
		width += g_unichar_iswide(g_utf8_get_char(text)) ? 2 : 1;
	return width;
}

static struct column measure(const json_t *rows, const char *key)
{
	struct column column = { .width = strlen(key) };
	const json_t *row;
	size_t i;

	json_array_foreach(rows, i, row) {
		g_autofree char *text = cell_text(row, key);

		column.width = MAX(column.width, text_width(text));
		column.is_numeric |= json_is_number(json_object_get(row, key));
	}
	return column;
}

static void print_row(FILE *out, const char *const *keys, const struct column *columns,
		      const json_t *row)
{
	for (size_t i = 0; keys[i]; i++) {
		g_autofree char *text = cell_text(row, keys[i]);
		int padding = (int)(columns[i].width - text_width(text));
		int before = columns[i].is_numeric ? padding : 0;
		int after = keys[i + 1] ? padding - before + COLUMN_GAP : 0;

		fprintf(out, "%*s%s%*s", before, "", text, after, "");
	}
}

static bool shows_colour(FILE *out)
{
	return isatty(fileno(out)) && !getenv("NO_COLOR") && g_strcmp0(getenv("TERM"), "dumb") != 0;
}

void display_table(FILE *out, const char *const *keys, const json_t *rows)
{
	g_autofree struct column *columns = g_new0(struct column, g_strv_length((char **)keys));
	bool bold = shows_colour(out);
	const json_t *row;
	size_t i;

	if (!json_array_size(rows))
		return;
	for (i = 0; keys[i]; i++)
		columns[i] = measure(rows, keys[i]);
	fputs(bold ? "\033[1m" : "", out);
	print_row(out, keys, columns, NULL);
	fputs(bold ? "\033[m\n" : "\n", out);
	json_array_foreach(rows, i, row) {
		print_row(out, keys, columns, row);
		fputc('\n', out);
	}
}

bool display_has_column(const json_t *rows, const char *key)
{
	const json_t *row;
	size_t i;

	json_array_foreach(rows, i, row)
		if (json_object_get(row, key))
			return true;
	return false;
}

void display_fields(const char *const *keys, const json_t *object)
{
	size_t width = 0;

	for (const char *const *key = keys; *key; key++)
		width = MAX(width, strlen(*key));
	for (const char *const *key = keys; *key; key++) {
		g_autofree char *text = cell_text(object, *key);

		printf("%-*s%s\n", (int)width + COLUMN_GAP, *key, text);
	}
}

json_t *display_flatten(const json_t *parents, const char *key, const char *name_key)
{
	json_t *rows = json_array();
	json_t *parent, *child;
	size_t i, j;

	json_array_foreach(parents, i, parent) {
		json_array_foreach(json_object_get(parent, key), j, child) {
			json_t *row = json_copy(parent);

			json_object_update(row, child);
			json_object_set(row, name_key, json_object_get(parent, "name"));
			json_array_append_new(rows, row);
		}
	}
	return rows;
}

const char *display_plural(long long count)
{
	return count == 1 ? "" : "s";
}

char *display_time(double time_s, const char *format)
{
	int64_t ms = llround(time_s * 1000);
	g_autoptr(GDateTime) second = g_date_time_new_from_unix_local(ms / 1000);
	g_autofree char *text = second ? g_date_time_format(second, format) : NULL;

	return g_strdup_printf("%s.%03d", text ?: "?", (int)(ms % 1000));
}
