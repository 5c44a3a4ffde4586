#include "control/cli/launch.h"

#include <sys/socket.h>

#include "control/cli/capture_output.h"
#include "control/cli/client.h"
#include "control/cli/display.h"
#include "control/cli/opensm.h"

static bool capture_everything(struct channel *channel, const char *path, GError **error)
{
	g_autoptr(json_t) request = json_pack("{s:s, s:b, s:b, s:b}", "call", "capture", "all",
					      true, "lossless", true, "detach", true);
	g_autoptr(json_t) armed = capture_output_to_file(channel, request, path, error);

	return armed != NULL;
}

/* OpenSM needs the hosts' devices, which the first "start" has made. */
static json_t *start_opensm(const struct call *call, const struct supervisor_options *options,
			    struct channel *channel, GError **error)
{
	g_autoptr(json_t) managers = opensm_start(options, call_text(call, &flag_sm_args), error);
	json_t *report;

	if (!managers)
		return NULL;
	report = channel_call(channel, json_pack("{s:s, s:O}", "call", "start", "opensm", managers),
			      CHANNEL_FOREVER, error);
	if (report)
		opensm_amend_report(options, managers, report);
	return report;
}

static json_t *start(const struct call *call, const struct supervisor_options *options,
		     struct channel *channel, GError **error)
{
	const char *capture = call_text(call, &flag_capture);
	const json_t *notice;
	json_t *report;
	size_t i;

	if (capture && !capture_everything(channel, capture, error))
		return NULL;
	report = channel_call(channel, json_pack("{s:s}", "call", "start"), CHANNEL_FOREVER, error);
	if (report && options->opensm) {
		json_decref(report);
		report = start_opensm(call, options, channel, error);
	}
	json_array_foreach(json_object_get(report, "notices"), i, notice)
		display_notice("%s", json_string_value(notice));
	return report;
}

/* Has the supervisor end, and waits for that, so that a failed start leaves nothing behind. */
static void abandon(struct channel *channel)
{
	shutdown(channel_fd(channel), SHUT_WR);
	json_decref(channel_receive(channel, NULL, CLIENT_TIMEOUT_MS, NULL));
}

struct channel *launch_fabric(const struct call *call, const char *name, json_t **report,
			      GError **error)
{
	struct supervisor_options options = { .name = name };
	g_autoptr(topo_t) topo = NULL;
	g_autoptr(channel_t) channel = NULL;

	topo = launch_load(call, &options, error);
	if (!topo)
		return NULL;
	channel = supervisor_launch(&options, error);
	if (!channel)
		return NULL;
	*report = start(call, &options, channel, error);
	if (*report)
		return g_steal_pointer(&channel);
	abandon(channel);
	return NULL;
}
