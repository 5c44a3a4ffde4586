/* Whether each switch could be one of a given model. */
#include "topo/check/survey.h"

/* In halves, since a port can be split between two narrow cables. */
struct need {
	uint32_t halves[CHECK_USE_COUNT];
	uint32_t ports, available;
	struct topo_link fastest;
};

/* A cable that is faster than a port stands for as many ports as carry its rate. */
static uint32_t halves_for(const struct topo_link *cable, const struct check_model *model)
{
	uint32_t mbps = topo_link_data_mbps(cable), port_mbps = topo_link_data_mbps(&model->link);

	if (!port_mbps)
		return 2;
	if (cable->width <= 2 && 2 * mbps <= port_mbps)
		return 1;
	return 2 * ((mbps + port_mbps - 1) / port_mbps);
}

static struct need need_of(const struct survey *survey, uint32_t sw,
			   const struct check_model *model)
{
	const struct topo *topo = survey->topo;
	struct need need = { .available =
				     model->ports ? model->ports : topo->nodes[sw].port_count };
	uint32_t halves = 0;

	for (struct topo_end end = { sw, 1 }; end.port <= topo->nodes[sw].port_count; end.port++) {
		enum check_use use = survey_use_of(survey, end);

		/* An aggregation node is inside its switch. */
		if (use == CHECK_FREE ||
		    topo_is_aggregation_node(&topo->nodes[topo_peer(topo, end).node]))
			continue;

		const struct topo_link *link = &topo->cables[topo_port_at(topo, end)->cable].link;

		need.halves[use == CHECK_UP || use == CHECK_SIDE ? use : CHECK_DOWN] +=
			halves_for(link, model);
		halves += halves_for(link, model);
		if (topo_link_data_mbps(link) > topo_link_data_mbps(&need.fastest))
			need.fastest = *link;
	}
	need.ports = (halves + 1) / 2;
	return need;
}

static void append_parts(GString *text, const struct need *need)
{
	static const char *const ways[] = {
		[CHECK_DOWN] = "down", [CHECK_UP] = "up", [CHECK_SIDE] = "within its tier"
	};
	const char *joint = " (";

	for (enum check_use use = CHECK_DOWN; use <= CHECK_SIDE; use++) {
		if (!need->halves[use])
			continue;
		g_string_append_printf(text, "%s%g %s", joint, need->halves[use] / 2.0, ways[use]);
		joint = " + ";
	}
	g_string_append_c(text, ')');
}

static char *explain(const struct survey *survey, uint32_t sw, uint32_t count,
		     const struct check_model *model)
{
	struct need need = need_of(survey, sw, model);
	GString *text = g_string_new(NULL);

	g_string_printf(text, "%u %s %s not fit the model: %s needs %u ports", count,
			topo_tier_name(survey->tier[sw]).text,
			survey_plural(count, "switch does", "switches do"),
			survey->topo->nodes[sw].name, need.ports);
	if (model->link.width)
		g_string_append_printf(text, " of %.4g Gb/s",
				       topo_link_data_mbps(&model->link) / 1e3);
	append_parts(text, &need);
	g_string_append_printf(text, ", but has %u", need.available);
	if (halves_for(&need.fastest, model) > 2)
		g_string_append_printf(text, "; a cable of %.4g Gb/s takes %u",
				       topo_link_data_mbps(&need.fastest) / 1e3,
				       halves_for(&need.fastest, model) / 2);
	return g_string_free(text, false);
}

static void fit_tier(struct survey *survey, struct survey_row row, const struct check_model *model)
{
	struct check_tier *tier = &survey->check->by_tier[row.tier];
	uint32_t misfits = 0, worst = 0, worst_excess = 0;

	for (uint32_t i = 0; i < row.count; i++) {
		struct need need = need_of(survey, row.switches[i], model);

		tier->ports_needed = MAX(tier->ports_needed, need.ports);
		misfits += need.ports > need.available;
		if (need.ports > need.available + worst_excess) {
			worst_excess = need.ports - need.available;
			worst = row.switches[i];
		}
	}
	survey->check->fits &= misfits == 0;
	if (misfits)
		g_ptr_array_add(survey->check->problems, explain(survey, worst, misfits, model));
}

void survey_fit(struct survey *survey, const struct check_model *model)
{
	survey->check->fits = true;
	for (struct survey_row row = { 0 }; survey_next_row(survey, &row);)
		fit_tier(survey, row, model);
}
