/* The lines of a fabric's log, which state_dir.h declares: writing them, and reading them back. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "control/api/member.h"
#include "control/api/state_dir.h"

void state_dir_log(int log_fd, const char *node, const char *format, ...)
{
	g_autoptr(GString) line = g_string_new(NULL);
	char date[sizeof("2026-01-02T03:04:05")] = "", zone[sizeof("+0100")] = "";
	struct timespec now;
	struct tm local;
	va_list args;

	clock_gettime(CLOCK_REALTIME, &now);
	if (localtime_r(&now.tv_sec, &local)) {
		strftime(date, sizeof(date), "%FT%T", &local);
		strftime(zone, sizeof(zone), "%z", &local);
	}
	g_string_printf(line, "%s.%03ld%s %s: ", date, now.tv_nsec / 1000000, zone, node);
	va_start(args, format);
	g_string_append_vprintf(line, format, args);
	va_end(args);
	g_strdelimit(line->str, "\n", ' ');
	g_string_append_c(line, '\n');
	/* A full disk must not stop the fabric, and there is nowhere else to report it. */
	while (write(log_fd, line->str, line->len) < 0 && errno == EINTR)
		continue;
}

/* Seconds since 1970, or NULL. A stamp has its zone, since the reader's may be another. */
static json_t *parse_time(const char *start, const char *end)
{
	g_autofree char *stamp = g_strndup(start, (size_t)(end - start));
	g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(stamp, NULL);

	if (!time)
		return NULL;

	int64_t ms =
		g_date_time_to_unix(time) * 1000 + (g_date_time_get_microsecond(time) + 500) / 1000;

	return json_real((double)ms / 1000);
}

/* From "TIME NODE: text". */
static json_t *parse_event(char *line)
{
	char *node = strchr(g_strchomp(line), ' ');
	char *text = node ? strstr(node, ": ") : NULL;
	json_t *time = text ? parse_time(line, node) : NULL;

	if (!time)
		return json_pack("{s:n, s:s, s:o}", "time", "node", "", "text", channel_text(line));
	*text = '\0';
	return json_pack("{s:o, s:o, s:o}", "time", time, "node", channel_text(node + 1), "text",
			 channel_text(text + 2));
}

json_t *state_dir_read_log(FILE *log)
{
	json_t *events = json_array();
	char *line = NULL;
	size_t capacity = 0;

	clearerr(log);
	while (getline(&line, &capacity, log) > 0)
		json_array_append_new(events, parse_event(line));
	free(line);
	return events;
}

bool state_dir_is_news(const json_t *event)
{
	const char *text = member_text(event, "text");

	if (g_str_equal(member_text(event, "node"), "supervisor"))
		return !g_str_has_prefix(text, "capture ");
	return json_is_number(json_object_get(event, "time")) &&
	       (g_str_has_prefix(text, "subnet ") || g_str_has_prefix(text, "the link on port "));
}
