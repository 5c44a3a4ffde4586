/* The agenda against a plain list that is searched for its earliest event. */
#include "dataplane/virtual/agenda.h"

#include <glib.h>

#include "dataplane/base/rng.h"
#include "tests/check.h"

/* An event's `size` is its number among those that have been added. */
struct expected {
	ps_t when_ps, added_ps;
	enum event_kind kind;
	uint16_t number;
};

struct model {
	struct agenda agenda;
	GArray *events;
	ps_t now_ps;
	uint16_t added;
};

static void add(struct model *model, enum event_kind kind, ps_t delay_ps)
{
	struct expected event = { model->now_ps + delay_ps, model->now_ps, kind, model->added++ };

	agenda_add(&model->agenda, kind, model->now_ps, delay_ps)->pkt.size = event.number;
	g_array_append_val(model->events, event);
}

static bool goes_before(const struct expected *a, const struct expected *b)
{
	if (a->when_ps != b->when_ps)
		return a->when_ps < b->when_ps;
	return a->added_ps != b->added_ps ? a->added_ps < b->added_ps : a->kind < b->kind;
}

static void pop(struct model *model)
{
	const struct expected *events = (const struct expected *)model->events->data;
	const struct event_line *line = agenda_first_line(&model->agenda);
	unsigned first = 0;

	for (unsigned i = 1; i < model->events->len; i++)
		if (goes_before(&events[i], &events[first]))
			first = i;
	assert_int_equal(agenda_deadline(&model->agenda), events[first].when_ps);
	assert_int_equal(line->kind, events[first].kind);
	assert_int_equal(event_line_at(line, 0)->pkt.size, events[first].number);
	model->now_ps = events[first].when_ps;
	agenda_pop(&model->agenda);
	g_array_remove_index(model->events, first);
}

static bool is_third(enum event_kind kind, const struct event *event, void *context)
{
	return event->pkt.size % 3 == 0;
}

static void remove_every_third(struct model *model)
{
	agenda_remove_if(&model->agenda, is_third, NULL);
	for (unsigned i = model->events->len; i--;)
		if (g_array_index(model->events, struct expected, i).number % 3 == 0)
			g_array_remove_index(model->events, i);
}

/* Few delays make long lines that grow and wrap; many make lines that share buckets. */
static void events_come_in_order_of_time_then_of_adding_then_of_kind(void **state)
{
	for (uint64_t seed = 0; seed < 24; seed++) {
		struct model model = { .events =
					       g_array_new(false, false, sizeof(struct expected)) };
		struct rng rng = { seed };

		for (unsigned step = 0; step < 3000; step++) {
			if (!rng_below(&rng, 500))
				remove_every_third(&model);
			else if (model.events->len && rng_below(&rng, 100) < 40)
				pop(&model);
			else
				add(&model, rng_below(&rng, EVENT_KINDS),
				    rng_below(&rng, 2u << seed % 12));
		}
		while (model.events->len)
			pop(&model);
		assert_int_equal(agenda_deadline(&model.agenda), PS_NEVER);
		agenda_clear(&model.agenda);
		g_array_unref(model.events);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(events_come_in_order_of_time_then_of_adding_then_of_kind),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
