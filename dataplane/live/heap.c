#include "dataplane/live/heap.h"

#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_malloc.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include "dataplane/base/compiler.h"

enum {
	/* What DPDK keeps in its heap for itself, and beside each allocation. */
	EAL_OWN_MB = 8,
	ALLOCATION_OVERHEAD = 4 * CACHE_LINE,
};

static int first_cpu(const cpu_set_t *cpus)
{
	int cpu = 0;

	while (!CPU_ISSET(cpu, cpus))
		cpu++;
	return cpu;
}

static bool start_eal(size_t size, int cpu, GError **error)
{
	g_autofree char *line =
		g_strdup_printf("ibemu --no-huge --no-pci --no-shconf --no-telemetry "
				"--log-level=lib.eal:error --lcores=0@%d -m %zu",
				cpu, (size >> 20) + EAL_OWN_MB);
	g_auto(GStrv) words = g_strsplit(line, " ", -1);
	unsigned count = g_strv_length(words);
	/* The EAL writes over the array that it is given. */
	g_autofree char **argv = g_memdup2(words, (count + 1) * sizeof(*words));

	if (rte_eal_init((int)count, argv) >= 0)
		return true;
	return error_failed(error,
			    "DPDK cannot start with %zu MB of shared memory: %s; "
			    "check `ulimit -v` and `ulimit -f`, or try a smaller fabric",
			    size >> 20, rte_strerror(rte_errno));
}

/* The EAL makes two folders, in which these options give it nothing to keep. */
static void remove_eal_folders(const char *runtime_dir)
{
	g_autofree char *outer = g_build_filename(runtime_dir, "dpdk", NULL);
	g_autofree char *inner = g_build_filename(outer, "rte", NULL);

	rmdir(inner);
	rmdir(outer);
}

bool heap_start(size_t size, const char *runtime_dir, GError **error)
{
	struct rlimit descriptors;
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof(cpus), &cpus) < 0 ||
	    getrlimit(RLIMIT_NOFILE, &descriptors) < 0)
		return error_errno(error, "cannot read this process's limits");
	g_setenv("RUNTIME_DIRECTORY", runtime_dir, true);
	if (!start_eal(size, first_cpu(&cpus), error))
		return false;
	remove_eal_folders(runtime_dir);
	/* The EAL pins its caller to one CPU and changes the limit; children would inherit both. */
	if (sched_setaffinity(0, sizeof(cpus), &cpus) < 0 ||
	    setrlimit(RLIMIT_NOFILE, &descriptors) < 0)
		return error_errno(error, "cannot restore this process's limits");
	return true;
}

size_t heap_footprint(size_t size)
{
	return size + ALLOCATION_OVERHEAD;
}

void *heap_alloc(size_t size)
{
	void *memory = rte_malloc(NULL, size, CACHE_LINE);

	if (!memory)
		g_error("the shared heap has no room for %zu bytes", size);
	return memory;
}
