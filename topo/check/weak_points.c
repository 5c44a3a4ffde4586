/* Single points of failure: the cut vertices and bridges of one depth-first search (Tarjan). */
#include "topo/check/survey.h"

struct visit {
	uint32_t number; /* from 1, in the order of arrival; 0 before that */
	uint32_t lowest; /* the lowest number that its subtree has a cable to */
	uint32_t parent; /* TOPO_NONE for a root */
	uint32_t cable;	 /* from its parent */
	uint32_t next_link;
	uint32_t below; /* the host ports of its subtree */
	uint32_t parted,
		largest; /* of those: in the parts that hang on it alone, and in the largest */
};

struct walk {
	struct survey *survey;
	struct visit *visits; /* by node */
	uint32_t *order;      /* the switches, by number */
	uint32_t count;
};

static uint32_t arrive(struct walk *walk, uint32_t sw, uint32_t parent, uint32_t cable)
{
	const struct topo_graph *graph = walk->survey->graph;

	walk->order[walk->count++] = sw;
	walk->visits[sw] = (struct visit){
		.number = walk->count,
		.lowest = walk->count,
		.parent = parent,
		.cable = cable,
		.next_link = graph->first_link[sw],
		.below = graph->weights[sw],
	};
	return sw;
}

static uint32_t leave(struct walk *walk, const struct visit *visit)
{
	if (visit->parent == TOPO_NONE)
		return TOPO_NONE;

	struct visit *parent = &walk->visits[visit->parent];

	parent->lowest = MIN(parent->lowest, visit->lowest);
	parent->below += visit->below;
	if (visit->lowest >= parent->number) {
		parent->parted += visit->below;
		parent->largest = MAX(parent->largest, visit->below);
	}
	return visit->parent;
}

/* Returns the switch that the search is at afterwards. */
static uint32_t step(struct walk *walk, uint32_t sw)
{
	const struct topo_graph *graph = walk->survey->graph;
	struct visit *visit = &walk->visits[sw];

	if (visit->next_link == graph->first_link[sw + 1])
		return leave(walk, visit);

	uint32_t link = visit->next_link++, number = walk->visits[graph->to[link]].number;

	if (number == 0)
		return arrive(walk, graph->to[link], sw, graph->cables[link]);
	if (graph->cables[link] != visit->cable)
		visit->lowest = MIN(visit->lowest, number);
	return sw;
}

static void add_point(struct survey *survey, struct check_weak_point point)
{
	if (point.host_ports)
		g_array_append_val(survey->check->weak_points, point);
}

/* `total` is the host ports of its subnet. What stays with the largest part is not cut off. */
static void judge(struct walk *walk, uint32_t sw, uint32_t total)
{
	const struct visit *visit = &walk->visits[sw];
	uint32_t others = total - walk->survey->graph->weights[sw];
	uint32_t cut_off = others - MAX(visit->largest, others - visit->parted);

	add_point(walk->survey, (struct check_weak_point){ sw, TOPO_NONE,
							   others || total < 2 ? cut_off : total });
	if (visit->parent != TOPO_NONE && visit->lowest == visit->number)
		add_point(walk->survey,
			  (struct check_weak_point){ TOPO_NONE, visit->cable,
						     MIN(visit->below, total - visit->below) });
}

static int compare_points(const void *left, const void *right)
{
	const struct check_weak_point *a = left, *b = right;

	return (int)b->host_ports - (int)a->host_ports;
}

static void report(struct survey *survey, struct examples *found, uint32_t most, const char *one,
		   const char *many)
{
	examples_report(found, survey->check->warnings, "%u %s of failure, for %s%u host port%s",
			found->count, survey_plural(found->count, one, many),
			found->count > 1 ? "up to " : "", most, survey_plural(most, "", "s"));
}

static void report_points(struct survey *survey)
{
	const GArray *points = survey->check->weak_points;
	struct examples switches = { 0 }, cables = { 0 };
	uint32_t most_of_switch = 0, most_of_cable = 0;

	for (unsigned i = 0; i < points->len; i++) {
		struct check_weak_point point = g_array_index(points, struct check_weak_point, i);

		if (point.cable == TOPO_NONE) {
			examples_add(&switches, "%s", survey->topo->nodes[point.node].name);
			most_of_switch = MAX(most_of_switch, point.host_ports);
		} else {
			examples_add_cable(&cables, survey->topo, point.cable);
			most_of_cable = MAX(most_of_cable, point.host_ports);
		}
	}
	report(survey, &switches, most_of_switch, "switch is a single point",
	       "switches are single points");
	report(survey, &cables, most_of_cable, "cable is a single point",
	       "cables are single points");
}

void survey_weak_points(struct survey *survey)
{
	g_autofree struct visit *visits = g_new0(struct visit, survey->topo->node_count);
	g_autofree uint32_t *order = topo_new_indices(survey->topo->switch_count);
	struct walk walk = { survey, visits, order, 0 };

	for (uint32_t i = 0; i < survey->topo->switch_count; i++) {
		uint32_t root = survey->upwards[i], first = walk.count;

		if (visits[root].number)
			continue;
		for (uint32_t sw = arrive(&walk, root, TOPO_NONE, TOPO_NONE); sw != TOPO_NONE;)
			sw = step(&walk, sw);
		while (first < walk.count)
			judge(&walk, order[first++], visits[root].below);
	}
	g_array_sort(survey->check->weak_points, compare_points);
	report_points(survey);
}
