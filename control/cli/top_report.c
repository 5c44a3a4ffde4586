#include "control/cli/top_report.h"

#include <math.h>

#include "control/cli/display.h"

struct interval {
	const json_t *before, *after, *names;
	double us;
};

struct score {
	double value;
	size_t port;
};

static double value_at(const json_t *load, const char *key, size_t port)
{
	return json_number_value(json_array_get(json_object_get(load, key), port));
}

/* Counters may have been reset, and no time passes in a pause. */
static double per_us(const struct interval *interval, const char *key, size_t port)
{
	double growth =
		value_at(interval->after, key, port) - value_at(interval->before, key, port);

	return growth > 0 && interval->us > 0 ? growth / interval->us : 0;
}

static double percent(double share)
{
	return round(1000 * MIN(share, 1)) / 10;
}

static json_t *describe_port(const struct interval *interval, size_t port)
{
	double slowdown = json_number_value(json_object_get(interval->after, "slowdown"));
	double mbps = 8 * per_us(interval, "xmit_bytes", port);
	double link_mbps = value_at(interval->after, "mbps", port) / MAX(slowdown, 1);

	return json_pack("{sO sO sf sI sf sf sI}", "port", json_array_get(interval->names, port),
			 "peer", json_array_get(interval->names, port ^ 1), "gbps", mbps / 1e3,
			 "packets_per_s", llround(1e6 * per_us(interval, "xmit_packets", port)),
			 "load_percent", link_mbps > 0 ? percent(mbps / link_mbps) : 0,
			 "stall_percent", percent(per_us(interval, "wait_us", port)),
			 "queued_bytes",
			 (json_int_t)value_at(interval->after, "queued_bytes", port));
}

static int compare_scores(const void *one, const void *other)
{
	const struct score *a = one, *b = other;

	if (a->value != b->value)
		return a->value < b->value ? 1 : -1;
	return a->port < b->port ? -1 : 1;
}

static json_t *rank_by(const struct interval *interval, const char *key, size_t limit)
{
	size_t count = json_array_size(interval->names);
	g_autofree struct score *scores = g_new(struct score, count + 1);
	json_t *rows = json_array();

	for (size_t port = 0; port < count; port++)
		scores[port] = (struct score){ per_us(interval, key, port), port };
	qsort(scores, count, sizeof(*scores), compare_scores);
	for (size_t i = 0; i < MIN(count, limit) && scores[i].value > 0; i++)
		json_array_append_new(rows, describe_port(interval, scores[i].port));
	return rows;
}

json_t *top_rank(const json_t *before, const json_t *after, const json_t *names, size_t limit)
{
	const struct interval interval = { before, after, names,
					   (double)(member_integer(after, "time_us") -
						    member_integer(before, "time_us")) };
	unsigned active = 0;

	for (size_t port = 0; port < json_array_size(names); port += 2)
		active +=
			value_at(after, "mbps", port) > 0 && value_at(after, "mbps", port + 1) > 0;
	return json_pack("{sf sf sb sI si so so}", "time_s",
			 (double)member_integer(after, "time_us") / G_USEC_PER_SEC, "seconds",
			 interval.us / G_USEC_PER_SEC, "paused", member_is_true(after, "paused"),
			 "links", (json_int_t)json_array_size(names) / 2, "active_links", active,
			 "busiest", rank_by(&interval, "xmit_bytes", limit), "stalled",
			 rank_by(&interval, "wait_us", limit));
}
