#include "control/cli/capture_output.h"

#include <unistd.h>

#include "control/api/capture_file.h"
#include "control/cli/client.h"

/* With an `fd` of -1, the supervisor only checks the request. */
static json_t *arm(struct channel *channel, json_t *request, const char *format, int fd,
		   GError **error)
{
	const struct channel_fds output = { .count = fd >= 0, .fd = { fd } };

	json_object_set_new(request, "format", json_string(format));
	return channel_call_with_fds(channel, json_incref(request), &output, NULL,
				     CLIENT_TIMEOUT_MS, error);
}

static int open_if_accepted(struct channel *channel, json_t *request, const char *path,
			    GError **error)
{
	g_autoptr(json_t) accepted = arm(channel, request, "pcapng", -1, error);

	if (!accepted)
		return -1;
	/* Packets are their owner's alone. A file that exists keeps the mode that it was given. */
	return capture_file_open(path, 0600, error);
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
	fd = open_if_accepted(channel, request, path, error);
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
