#include "vm/qemu/caller.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <signal.h>
#include <unistd.h>

#include "vm/qemu/pump.h"

struct caller {
	struct conduit *conduit;
	struct pump *pumps[MESSAGE_STREAMS];
	int status; /* -1 until it is known */
	bool is_cut_off;
};

struct passed_signal {
	struct caller *caller;
	int number;
};

static void receive(void *context, const struct message *message, const uint8_t *bytes)
{
	struct caller *caller = context;

	if (message->kind == MESSAGE_EXIT)
		caller->status = (uint8_t)message->value;
	else
		pump_receive(caller->pumps[message->stream], message, bytes);
}

/* What has arrived is still written out. */
static void closed(void *context)
{
	struct caller *caller = context;

	caller->is_cut_off = true;
	for (unsigned stream = STDOUT_FILENO; stream < MESSAGE_STREAMS; stream++)
		pump_receive(caller->pumps[stream], &(struct message){ .kind = MESSAGE_END }, NULL);
}

/* Only the first is passed on. A second ends this process, even if the guest has stalled. */
static gboolean pass_signal(void *data)
{
	const struct passed_signal *passed = data;

	conduit_send(passed->caller->conduit,
		     (struct message){ .kind = MESSAGE_SIGNAL, .value = (uint32_t)passed->number },
		     NULL);
	return G_SOURCE_REMOVE;
}

static void pass_signals(struct caller *caller)
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGTERM };

	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
		const struct passed_signal passed = { caller, numbers[i] };
		struct sigaction now;

		/* As under nohup, or in a script's background. */
		if (sigaction(numbers[i], NULL, &now) == 0 && now.sa_handler == SIG_IGN)
			continue;
		g_unix_signal_add_full(G_PRIORITY_HIGH, numbers[i], pass_signal,
				       g_memdup2(&passed, sizeof(passed)), g_free);
	}
}

static void send_command(struct conduit *conduit, const char *const *words)
{
	g_autofree char *folder = g_get_current_dir();
	g_autoptr(GVariant) command =
		g_variant_ref_sink(g_variant_new(MESSAGE_RUN_TYPE, folder, words, environ));

	conduit_send(conduit,
		     (struct message){ .kind = MESSAGE_RUN,
				       .size = (uint32_t)g_variant_get_size(command) },
		     g_variant_get_data(command));
}

static bool is_done(const struct caller *caller)
{
	return (caller->status >= 0 || caller->is_cut_off) &&
	       pump_has_ended(caller->pumps[STDOUT_FILENO]) &&
	       pump_has_ended(caller->pumps[STDERR_FILENO]);
}

int qemu_caller_run(int fd, const char *const *words)
{
	static const struct conduit_ops ops = { receive, closed };
	struct caller caller = { .conduit = conduit_new(fd, &ops, &caller), .status = -1 };

	signal(SIGPIPE, SIG_IGN);
	/* In a shell's background, reading the terminal then ends the input, and not the job. */
	signal(SIGTTIN, SIG_IGN);
	pass_signals(&caller);
	send_command(caller.conduit, words);
	for (unsigned stream = 0; stream < MESSAGE_STREAMS; stream++)
		caller.pumps[stream] = pump_new(&(struct pump_setup){
			.conduit = caller.conduit,
			.stream = stream,
			.direction = stream == STDIN_FILENO ? PUMP_READS : PUMP_WRITES,
			.fd = fcntl(stream, F_DUPFD_CLOEXEC, MESSAGE_STREAMS),
		});
	while (!is_done(&caller))
		g_main_context_iteration(NULL, true);
	for (unsigned stream = 0; stream < MESSAGE_STREAMS; stream++)
		pump_free(caller.pumps[stream]);
	conduit_free(caller.conduit);
	return caller.status;
}
