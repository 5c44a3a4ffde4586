#include "control/cli/opensm_files.h"

#include "control/assembly/nodes.h"
#include "control/cli/opensm_policy.h"
#include "dataplane/base/error.h"
#include "dataplane/wire/sa.h"
#include "dataplane/wire/smp.h"
#include "topo/networks.h"

#define PARTITIONS_FILE "partitions.conf"

/* Each of these would otherwise be looked for under /etc/opensm. */
static const struct {
	const char *key, *name;
} input_files[] = {
	{ "partition_config_file", PARTITIONS_FILE },
	{ "qos_policy_file", "qos-policy.conf" },
	{ "prefix_routes_file", "prefix-routes.conf" },
	{ "torus_config", "torus-2QoS.conf" },
	{ "per_module_logging_file", "per-module-logging.conf" },
};

static bool write_file(const char *folder, const char *name, GString *text, GError **error)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	g_autofree char *contents = g_string_free(text, false);

	return g_file_set_contents_full(path, contents, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL) ||
	       error_errno(error, "cannot write %s", path);
}

/* What every link of the subnet can carry. */
struct least_link {
	unsigned mtu, rate_mbps;
};

static struct least_link least_link(const struct topo *topo, uint32_t subnet)
{
	struct least_link least = { IB_MTU_MAX, UINT_MAX };

	for (uint32_t i = 0; i < topo->cable_count; i++) {
		struct link_traits link = assembly_link(&topo->cables[i]);

		if (topo_port_at(topo, topo->cables[i].ends[0])->subnet != subnet)
			continue;
		least.mtu = MIN(least.mtu, link.mtu);
		least.rate_mbps = MIN(least.rate_mbps, link_rate_mbps(link.rate));
	}
	return least;
}

static GString *settings_text(const struct supervisor_options *options, uint32_t subnet,
			      const char *folder)
{
	GString *text = g_string_new("force_log_flush TRUE\n");
	unsigned life = lifetime_to_code(options->hoq_life_ps);
	struct topo_end port = topo_manager_port(options->topo, subnet);

	for (size_t i = 0; i < G_N_ELEMENTS(input_files); i++)
		g_string_append_printf(text, "%s %s/%s\n", input_files[i].key, folder,
				       input_files[i].name);
	if (options->hoq_life_ps)
		g_string_append_printf(
			text, "head_of_queue_lifetime %u\nleaf_head_of_queue_lifetime %u\n", life,
			life);
	g_string_append_printf(text, "sm_priority %u\n", topo_priority_at(options->topo, port));
	if (options->topo->sm.policy.qos)
		opensm_append_qos(text, options->topo->sm.policy.qos);
	if (topo_policy_at(options->topo, port).congestion_control)
		opensm_append_congestion_control(text, least_link(options->topo, subnet).rate_mbps);
	return text;
}

/*
 * Left to itself, OpenSM gives the broadcast group 2,048 bytes and 10 Gb/s, and refuses a port that
 * has less of either. Its rate limits no traffic here, so that is only ever lowered.
 */
static GString *partitions_text(const struct topo *topo, uint32_t subnet)
{
	const unsigned usual_mbps = link_rate_mbps((struct link_rate){ LINK_SDR, 4 });
	const struct least_link least = least_link(topo, subnet);
	const struct topo_group limits = {
		.mtu_code = (uint8_t)mtu_to_code(least.mtu),
		.rate_code =
			(uint8_t)sa_rate_from_mbps(least.rate_mbps < usual_mbps ? 2500 : 10000),
	};
	GString *text = g_string_new(NULL);

	if (!topo->sm.policy.partitions)
		g_string_printf(text, "Default=0x7fff, ipoib, mtu=%u, rate=%u : ALL=full;\n",
				limits.mtu_code, limits.rate_code);
	for (unsigned i = 0; i < topo_partition_count(&topo->sm.policy); i++)
		opensm_append_partition(text, topo->sm.policy.partitions->pdata[i], &limits);
	return text;
}

bool opensm_write_files(const struct supervisor_options *options, uint32_t subnet,
			const char *folder, GError **error)
{
	if (g_mkdir_with_parents(folder, 0700) < 0)
		return error_errno(error, "cannot make %s", folder);
	return write_file(folder, OPENSM_SETTINGS_FILE, settings_text(options, subnet, folder),
			  error) &&
	       write_file(folder, PARTITIONS_FILE, partitions_text(options->topo, subnet), error);
}
