#include "dataplane/dissect/filter_program.h"

static bool is_inside(const struct filter *filter, const struct filter_step *step,
		      const struct dissection *packet, filter_reader *read)
{
	uint32_t value = read(packet) & step->mask;

	for (unsigned i = 0; i < step->range_count; i++) {
		const struct filter_range *range =
			&g_array_index(filter->ranges, struct filter_range, step->first_range + i);

		if (value >= range->low && value <= range->high &&
		    (packet->layers & range->layers) == range->layers)
			return true;
	}
	return false;
}

static bool test(const struct filter *filter, const struct filter_step *step,
		 const struct dissection *packet)
{
	const struct filter_field *field = step->field;

	if (!(packet->layers & field->layers))
		return false;
	if (step->action == FILTER_PRESENT)
		return true;

	bool inside = is_inside(filter, step, packet, field->read[0]) ||
		      (field->read[1] && is_inside(filter, step, packet, field->read[1]));

	return inside == (step->action == FILTER_INSIDE);
}

/* The top of the stack is its lowest bit. */
static uint64_t run_step(const struct filter *filter, const struct filter_step *step,
			 const struct dissection *packet, uint64_t stack)
{
	switch (step->action) {
	case FILTER_OR:
		return stack >> 1 | (stack & 1);
	case FILTER_XOR:
		return stack >> 1 ^ (stack & 1);
	case FILTER_AND:
		return stack >> 1 & (stack | ~UINT64_C(1));
	case FILTER_NOT:
		return stack ^ 1;
	default:
		return stack << 1 | test(filter, step, packet);
	}
}

bool filter_matches(const struct filter *filter, const uint8_t *bytes, size_t size)
{
	struct dissection packet;
	uint64_t stack = 0;

	dissect(&packet, bytes, size);
	for (unsigned i = 0; i < filter->steps->len; i++)
		stack = run_step(filter, &g_array_index(filter->steps, struct filter_step, i),
				 &packet, stack);
	return stack & 1;
}

static bool names_management(const struct filter *filter, const struct filter_step *step)
{
	if (step->action < FILTER_PRESENT)
		return false;
	if (step->field->layers == LAYER_MAD || step->field->layers == LAYER_SMP)
		return true;
	if (step->action != FILTER_INSIDE || !g_str_equal(step->field->name, "vl"))
		return false;
	for (unsigned i = 0; i < step->range_count; i++)
		if (g_array_index(filter->ranges, struct filter_range, step->first_range + i).low ==
		    IB_VL_MANAGEMENT)
			return true;
	return false;
}

bool filter_names_management(const struct filter *filter)
{
	for (unsigned i = 0; i < filter->steps->len; i++)
		if (names_management(filter, &g_array_index(filter->steps, struct filter_step, i)))
			return true;
	return false;
}

void filter_free(struct filter *filter)
{
	if (!filter)
		return;
	g_array_unref(filter->steps);
	g_array_unref(filter->ranges);
	g_free(filter);
}
