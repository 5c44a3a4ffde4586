#include "tests/fabric/reducers.h"

#include "dataplane/reduce/reducer.h"
#include "dataplane/switch/switch.h"

static struct summer *summer_of(struct reduce_member *member)
{
	return owner_of(member, struct summer, member);
}

static bool load(struct reduce_member *member, const struct reduce_chunk *chunk, unsigned slot)
{
	memcpy(summer_of(member)->kept[slot], summer_of(member)->buffer + chunk->offset,
	       chunk->size);
	return true;
}

static void read_kept(struct reduce_member *member, const struct reduce_chunk *chunk, unsigned slot,
		      uint8_t *numbers)
{
	memcpy(numbers, summer_of(member)->kept[slot], chunk->size);
}

static bool store(struct reduce_member *member, const struct reduce_chunk *chunk,
		  const uint8_t *numbers)
{
	memcpy(summer_of(member)->buffer + chunk->offset, numbers, chunk->size);
	return true;
}

static void ignore(struct reduce_member *member)
{
}

void team_leave(struct team *team, unsigned rank)
{
	if (team->members[rank].is_open)
		reduce_member_close(&team->members[rank].member);
	team->members[rank].is_open = false;
}

static void team_free(void *data)
{
	g_autofree struct team *team = data;

	for (unsigned rank = 0; rank < team->size; rank++) {
		team_leave(team, rank);
		g_free(team->members[rank].buffer);
	}
	g_free(team->members);
	g_free(team->expected);
}

static struct team *team_new(struct lab *lab, unsigned size)
{
	struct team *team = g_new(struct team, 1);

	*team = (struct team){ lab, size, g_new(struct summer, size), .rng = { size } };
	lab_own(lab, team, team_free);
	return team;
}

static void open_member(struct summer *summer, struct port *port, struct reduce_setup setup)
{
	static const struct reduce_member_ops ops = { load, read_kept, store, ignore };

	setup.ops = &ops;
	setup.port = port;
	setup.pkey = setup.pkey ?: IB_PKEY_DEFAULT;
	setup.patience_ps = setup.patience_ps ?: REDUCERS_PATIENCE_PS;
	summer->buffer = NULL;
	summer->is_open = reduce_member_open(&summer->member, &setup);
	assert_true(summer->is_open);
}

struct team *team_open(struct lab *lab, const char *name, const char *hosts)
{
	g_auto(GStrv) names = g_strsplit(hosts, " ", 0);
	struct team *team = team_new(lab, g_strv_length(names));

	for (unsigned rank = 0; rank < team->size; rank++)
		open_member(
			&team->members[rank], lab_port(lab, names[rank]),
			(struct reduce_setup){ .name = name, .rank = rank, .size = team->size });
	return team;
}

struct team *team_open_one(struct lab *lab, const char *host, struct reduce_setup setup)
{
	struct team *team = team_new(lab, 1);

	open_member(team->members, lab_port(lab, host), setup);
	return team;
}

struct team *team_join(struct lab *lab, const char *name, const char *hosts)
{
	struct team *team = team_open(lab, name, hosts);

	team_expect_failure(team, REDUCE_OK);
	return team;
}

#define FOLD(type, wide, drawn) \
	for (size_t i = 0; i < count; i++) { \
		type value = ((type *)buffer)[i] = (drawn), *so_far = (type *)team->expected + i; \
\
		*so_far = is_first		    ? value \
			  : operation == REDUCE_SUM ? (type)((wide)*so_far + (wide)value) \
			  : operation == REDUCE_MIN ? MIN(*so_far, value) \
						    : MAX(*so_far, value); \
	}

/* Floats are small whole numbers, whose sum is the same in any order. */
static void fill_one(struct team *team, void *buffer, enum reduce_type type,
		     enum reduce_operation operation, bool is_first)
{
	size_t count = team->bytes / reduce_type_size(type);

	if (type == REDUCE_INT32)
		FOLD(int32_t, uint32_t, (int32_t)rng_next(&team->rng))
	if (type == REDUCE_INT64)
		FOLD(int64_t, uint64_t, (int64_t)rng_next(&team->rng))
	if (type == REDUCE_FLOAT32)
		FOLD(float, float, (float)rng_below(&team->rng, 9999) - 5000)
	if (type == REDUCE_FLOAT64)
		FOLD(double, double, (double)rng_below(&team->rng, 9999) - 5000)
}

void team_fill(struct team *team, enum reduce_type type, enum reduce_operation operation,
	       size_t count)
{
	team->bytes = count * reduce_type_size(type);
	team->expected = g_realloc(team->expected, team->bytes + 1);
	for (unsigned rank = 0; rank < team->size; rank++) {
		struct summer *summer = &team->members[rank];

		summer->buffer = g_realloc(summer->buffer, team->bytes + 1);
		fill_one(team, summer->buffer, type, operation, !rank);
	}
}

void team_start(struct team *team, enum reduce_type type, enum reduce_operation operation,
		size_t count)
{
	team_fill(team, type, operation, count);
	for (unsigned rank = 0; rank < team->size; rank++)
		if (team->members[rank].is_open)
			reduce_member_start(&team->members[rank].member, type, operation,
					    team->bytes);
}

void team_await(struct team *team)
{
	for (unsigned rank = 0; rank < team->size; rank++)
		while (team->members[rank].is_open && team->members[rank].member.is_busy)
			assert_true(world_step(&team->lab->fabric.world, PS_NEVER));
}

void team_expect_failure(struct team *team, enum reduce_failure failure)
{
	team_await(team);
	for (unsigned rank = 0; rank < team->size; rank++)
		if (team->members[rank].is_open && team->members[rank].member.failure != failure)
			fail_msg("rank %u: %s", rank,
				 reduce_member_explain(&team->members[rank].member));
}

void team_expect_exact(struct team *team)
{
	team_expect_failure(team, REDUCE_OK);
	for (unsigned rank = 0; rank < team->size; rank++)
		if (team->members[rank].is_open)
			assert_true(
				!memcmp(team->members[rank].buffer, team->expected, team->bytes));
}

unsigned lab_reduction_trees(struct lab *lab)
{
	unsigned trees = 0;

	for (uint32_t index = 0; index < lab->topo->node_count; index++)
		if (lab->topo->nodes[index].type == TOPO_SWITCH)
			trees += reducer_usage(switch_of(lab->fabric.nodes[index])->reducer).trees;
	return trees;
}
