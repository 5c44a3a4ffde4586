#include "control/cli/capture_output.h"

#include <fcntl.h>
#include <unistd.h>

#include "control/cli/client.h"

static json_t *arm(struct channel *channel, json_t *request, const char *format, int fd,
		   GError **error)
{
	json_t *whole = json_copy(request);

	json_object_set_new(whole, "format", json_string(format));
	return channel_call_with_fds(channel, whole, &(struct channel_fds){ 1, { fd } }, NULL,
				     CLIENT_TIMEOUT_MS, error);
}

static int open_output(const char *path, GError **error)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY, 0666);

	if (fd < 0)
		error_errno(error, "cannot write to %s", path);
	return fd;
}

/* Only the supervisor can judge the ports and the filter, so it first captures into nothing. */
static bool rehearse(struct channel *channel, json_t *request, GError **error)
{
	int fd = open_output("/dev/null", error);
	g_autoptr(json_t) armed = fd < 0 ? NULL : arm(channel, request, "pcap", fd, error);

	if (fd >= 0)
		close(fd);
	if (!armed)
		return false;
	/* With a count, it may have ended already. */
	json_decref(channel_call(
		channel,
		json_pack("{s:s, s:O}", "call", "capture-stop", "id", json_object_get(armed, "id")),
		CLIENT_TIMEOUT_MS, NULL));
	return true;
}

static json_t *arm_binary(struct channel *channel, json_t *request, const char *path, int fd,
			  GError **error)
{
	if (isatty(fd)) {
		error_input(error, "will not write a capture file to a terminal; name a file, use "
				   "a pipe, or leave out -w to see a line for each packet");
		return NULL;
	}
	return arm(channel, request, g_str_has_suffix(path, ".pcap") ? "pcap" : "pcapng", fd,
		   error);
}

json_t *capture_output_to_file(struct channel *channel, json_t *request, const char *path,
			       GError **error)
{
	bool is_stdout = g_str_equal(path, "-");
	json_t *armed;
	int fd;

	json_object_set_new(request, "label", channel_text(is_stdout ? "standard output" : path));
	if (is_stdout)
		return arm_binary(channel, request, path, STDOUT_FILENO, error);
	fd = rehearse(channel, request, error) ? open_output(path, error) : -1;
	if (fd < 0)
		return NULL;
	armed = arm_binary(channel, request, path, fd, error);
	close(fd);
	return armed;
}

json_t *capture_output_as_lines(struct channel *channel, json_t *request, const char *format,
				GError **error)
{
	json_object_set_new(request, "label", json_string("standard output"));
	return arm(channel, request, format, STDOUT_FILENO, error);
}
