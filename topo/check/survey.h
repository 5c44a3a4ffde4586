/* What the steps of a check share. Private to topo/check/. */
#pragma once

#include "topo/check/check.h"
#include "topo/graph.h"
#include "topo/lookup.h"
#include "topo/speeds.h"

struct survey {
	const struct topo *topo;
	struct topo_check *check;
	const uint32_t *tier;	     /* by node */
	uint32_t *upwards;	     /* the nodes by rising tier, and so the switches first */
	struct topo_graph *graph;    /* with all cables */
	struct topo_graph *routable; /* without the idle ones */
};

enum check_use survey_use_of(const struct survey *survey, struct topo_end end);

static inline uint32_t survey_cable_mbps(const struct survey *survey, uint32_t cable)
{
	if (!topo_cable_links(survey->topo, cable))
		return 0;
	return topo_link_data_mbps(&survey->topo->cables[cable].link);
}

static inline bool survey_is_back_to_back(const struct survey *survey, uint32_t cable)
{
	const struct topo_end *ends = survey->topo->cables[cable].ends;

	return survey->topo->nodes[ends[0].node].host != TOPO_NONE &&
	       survey->topo->nodes[ends[1].node].host != TOPO_NONE &&
	       topo_cable_links(survey->topo, cable);
}

/* Networks count from 1 here, and 0 stands for none. */
static inline bool survey_is_in_network(const struct topo *topo, struct topo_end end,
					unsigned number)
{
	return topo_port_at(topo, end)->network ==
	       (number ? topo->networks->pdata[number - 1] : NULL);
}

/* The switches of one tier, once survey_ports() has counted them. */
struct survey_row {
	const uint32_t *switches;
	uint32_t count, tier;
};

/* The row after `row`, or the first after a zeroed one. False past the last. */
bool survey_next_row(const struct survey *survey, struct survey_row *row);

/* How many things a finding is about, and the first few by name. Starts zeroed. */
struct examples {
	uint32_t count;
	char text[1024];
};

void examples_add(struct examples *examples, const char *format, ...) G_GNUC_PRINTF(2, 3);
void examples_add_cable(struct examples *examples, const struct topo *topo, uint32_t cable);
/* Unless there are none, adds the sentence, with ": a, b, c and 4 more" after it. */
void examples_report(const struct examples *examples, GPtrArray *findings, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

static inline const char *survey_plural(uint32_t count, const char *one, const char *many)
{
	return count == 1 ? one : many;
}

/* The steps, in order, each in the file of its name. */
void survey_reach(struct survey *survey);
void survey_ports(struct survey *survey);
void survey_fit(struct survey *survey, const struct check_model *model);
void survey_speeds(struct survey *survey);
void survey_paths(struct survey *survey); /* makes `routable` */
void survey_bisection(struct survey *survey);
void survey_weak_points(struct survey *survey);
