#include "control/workload/pattern.h"

#include "dataplane/base/rng.h"

bool pattern_parse(const char *name, enum pattern_kind *kind, GError **error)
{
	static const char *const names[] = {
		[PATTERN_PAIR] = "pair",
		[PATTERN_INCAST] = "incast",
		[PATTERN_PERMUTATION] = "permutation",
		[PATTERN_ALL_TO_ALL] = "all-to-all",
		[PATTERN_SHIFT] = "shift",
		[PATTERN_BISECTION] = "bisection",
	};

	for (*kind = 0; *kind < G_N_ELEMENTS(names); (*kind)++)
		if (g_str_equal(name, names[*kind]))
			return true;
	return error_input(
		error,
		"there is no pattern '%s'; choose incast, permutation, all-to-all, shift or bisection",
		name);
}

static void add(GArray *flows, unsigned from, unsigned to)
{
	struct pattern_flow flow = { from, to };

	if (from != to)
		g_array_append_val(flows, flow);
}

/* Sattolo's shuffle gives one long cycle, so no rank is left to itself. */
static void add_permutation(GArray *flows, unsigned count, uint64_t seed)
{
	g_autofree unsigned *to = g_new(unsigned, count);
	struct rng rng = { seed };

	for (unsigned rank = 0; rank < count; rank++)
		to[rank] = rank;
	for (unsigned rank = count; rank-- > 1;) {
		unsigned other = rng_below(&rng, rank);
		unsigned target = to[other];

		to[other] = to[rank];
		to[rank] = target;
	}
	for (unsigned rank = 0; rank < count; rank++)
		add(flows, rank, to[rank]);
}

/* Takes one of `count` ranks out, and moves the last into its place. */
static unsigned draw(unsigned *ranks, unsigned count, struct rng *rng)
{
	unsigned place = rng_below(rng, count), rank = ranks[place];

	ranks[place] = ranks[count - 1];
	return rank;
}

/* Drawing the partners at random also draws the two halves. */
static void add_bisection(GArray *flows, unsigned count, uint64_t seed)
{
	g_autofree unsigned *left = g_new(unsigned, count);
	g_autofree unsigned *partner = g_new(unsigned, count);
	struct rng rng = { seed };

	for (unsigned rank = 0; rank < count; rank++)
		left[rank] = partner[rank] = rank;
	for (unsigned left_count = count; left_count >= 2;) {
		unsigned one = draw(left, left_count--, &rng);
		unsigned other = draw(left, left_count--, &rng);

		partner[one] = other;
		partner[other] = one;
	}
	for (unsigned rank = 0; rank < count; rank++)
		add(flows, rank, partner[rank]);
}

GArray *pattern_flows(const struct pattern *pattern)
{
	GArray *flows = g_array_new(false, false, sizeof(struct pattern_flow));
	unsigned count = pattern->rank_count;

	switch (pattern->kind) {
	case PATTERN_PAIR:
		add(flows, 0, count - 1);
		break;
	case PATTERN_INCAST:
		for (unsigned rank = 0; rank < count; rank++)
			add(flows, rank, pattern->victim);
		break;
	case PATTERN_PERMUTATION:
		add_permutation(flows, count, pattern->seed);
		break;
	case PATTERN_ALL_TO_ALL:
		/* Each starts with its neighbour, so that they do not all start with rank 0. */
		for (unsigned rank = 0; rank < count; rank++)
			for (unsigned step = 1; step < count; step++)
				add(flows, rank, (rank + step) % count);
		break;
	case PATTERN_SHIFT:
		for (unsigned rank = 0; rank < count; rank++)
			add(flows, rank, (rank + pattern->shift % count) % count);
		break;
	case PATTERN_BISECTION:
		add_bisection(flows, count, pattern->seed);
		break;
	}
	return flows;
}
