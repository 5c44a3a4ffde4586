#include "dataplane/live/scheduling.h"

#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	SHORT_SLICE_NS = 100000
};

/* glibc has no wrapper for these calls. */
void scheduling_use_short_slices(struct scheduling *scheduling, bool is_short)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime_ns, deadline_ns, period_ns;
	} attributes = { 0 };

	if (scheduling->has_short_slices == is_short)
		return;
	scheduling->has_short_slices = is_short;
	if (syscall(SYS_sched_getattr, 0, &attributes, sizeof(attributes), 0) < 0 ||
	    attributes.policy != SCHED_OTHER)
		return;
	attributes.runtime_ns = is_short ? SHORT_SLICE_NS : 0;
	syscall(SYS_sched_setattr, 0, &attributes, 0);
}

/* A fabric's workers have one parent, so they agree, and other fabrics choose other cores. */
static int home_core(const cpu_set_t *allowed)
{
	int skip = getppid() % CPU_COUNT(allowed), core = 0;

	while (!CPU_ISSET(core, allowed) || skip--)
		core++;
	return core;
}

void scheduling_huddle(struct scheduling *scheduling, bool is_huddled)
{
	cpu_set_t *allowed = &scheduling->allowed;

	if (scheduling->is_huddled == is_huddled)
		return;
	if (!is_huddled) {
		sched_setaffinity(0, sizeof(*allowed), allowed);
	} else if (sched_getaffinity(0, sizeof(*allowed), allowed) == 0) {
		cpu_set_t home = { 0 };

		CPU_SET(home_core(allowed), &home);
		sched_setaffinity(0, sizeof(home), &home);
	}
	scheduling->is_huddled = is_huddled;
}
