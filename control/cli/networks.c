#include "control/cli/networks.h"

#include "control/cli/command.h"
#include "control/cli/display.h"

static void show_rows(const char *const *keys, const json_t *rows)
{
	if (json_array_size(rows))
		putchar('\n');
	display_table(stdout, keys, rows);
}

void networks_show(const json_t *report)
{
	show_rows(WORDS("subnet", "link_layer", "switches", "hosts", "ipv4", "ipv6"),
		  json_object_get(report, "by_subnet"));
	show_rows(WORDS("gateway", "subnets"), json_object_get(report, "gateways"));
}

void networks_show_reasons(const json_t *cables)
{
	const json_t *cable;
	size_t i;

	json_array_foreach(cables, i, cable)
		if (json_object_get(cable, "reason"))
			display_line("%s -- %s stays down, with %s", member_text(cable, "a"),
				     member_text(cable, "b"), member_text(cable, "reason"));
}
