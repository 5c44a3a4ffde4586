#include "control/cli/entry.h"

#include "control/cli/client.h"
#include "control/cli/display.h"
#include "control/cli/environment.h"
#include "vm/netns/enter.h"

static bool move_in(const char *folder, const json_t *host, const struct channel_fds *fds,
		    GError **error)
{
	const char *addresses_path = member_optional_text(host, "addresses");
	bool entered = addresses_path
			       ? netns_enter_marked(member_integer(host, "mark"), fds->fd[0], error)
			       : netns_enter(fds->fd, fds->count, error);

	return entered &&
	       environment_set_for_host(folder, member_text(host, "host"), addresses_path, error);
}

static char *enter(struct channel *channel, const struct state_dir *dir, const char *name,
		   GError **error)
{
	g_autoptr(json_t) host = NULL;
	struct channel_fds fds;
	bool entered;

	host = channel_call_with_fds(
		channel, json_pack("{s:s, s:o}", "call", "enter", "host", channel_text(name)), NULL,
		&fds, CLIENT_TIMEOUT_MS, error);
	if (!host)
		return NULL;
	if (!member_is_true(host, "managed"))
		display_notice("no subnet manager has given %s a LID, so it reaches no other host; "
			       "`ibemu sm start HOST` starts one",
			       member_text(host, "host"));
	client_note_pause(host);
	if (member_is_true(host, "has_guest"))
		display_notice(
			"a guest has taken the place of %s, whose own interfaces and devices reach nothing; `ibemu vm exec` runs programs in the guest",
			member_text(host, "host"));
	entered = move_in(dir->path, host, &fds, error);
	channel_fds_close(&fds);
	return entered ? g_strdup(member_text(host, "host")) : NULL;
}

char *entry_enter(const struct call *call, const char *name, GError **error)
{
	g_autoptr(channel_t) channel = client_connect(call, error);
	g_autoptr(state_dir_t) dir =
		channel ? state_dir_open(client_fabric_name(call), error) : NULL;

	return dir ? enter(channel, dir, name, error) : NULL;
}

char *entry_enter_fabric(const struct state_dir *dir, const char *name, GError **error)
{
	g_autoptr(channel_t) channel = state_dir_connect(dir, error);

	return channel ? enter(channel, dir, name, error) : NULL;
}
