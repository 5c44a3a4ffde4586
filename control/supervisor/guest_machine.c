/* A guest's QEMU: started, heard and ended by the supervisor. */
#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <sys/socket.h>
#include <unistd.h>

#include "control/supervisor/child.h"
#include "control/supervisor/guest.h"
#include "vm/netns/inherit.h"
#include "vm/qemu/relay.h"

enum {
	BOOT_TIMEOUT_S = 300,
	CONSOLE_READ_BYTES = 4096,
	CONSOLE_LINE_MAX = 4096,
	LINES_QUOTED = 3,
};

struct guest_machine {
	struct guest *guest;
	pid_t pid; /* 0 once it has ended */
	bool may_use_kvm;
	struct relay *relay; /* NULL once the agent is lost */

	/* The serial port, and QEMU's own complaints. It closes when QEMU ends. */
	int console_fd;
	unsigned console_source;
	GString *line;

	/* While it boots. */
	struct client *starter;
	unsigned boot_timer;
	GString *first_lines;
	unsigned line_count;
};

#define machine_log(machine, ...) \
	state_dir_log((machine)->guest->fabric->log_fd, guest_host((machine)->guest)->name, \
		      __VA_ARGS__)

/* Takes over `result`. */
static void answer_starter(struct guest_machine *machine, json_t *result, const GError *error)
{
	g_clear_handle_id(&machine->boot_timer, g_source_remove);
	client_forget(machine->starter, machine);
	client_finish(g_steal_pointer(&machine->starter), result, error);
}

static void refuse_starter(struct guest_machine *machine, const char *how)
{
	const char *name = guest_host(machine->guest)->name;
	g_autoptr(GError) error = NULL;

	error_failed(&error,
		     "the guest of %s did not boot: %s; `ibemu logs %s` has its console%s%s", name,
		     how, name, machine->line_count ? ", which begins:" : "",
		     machine->first_lines->str);
	answer_starter(machine, NULL, error);
}

static void end_line(struct guest_machine *machine)
{
	if (!machine->line->len)
		return;
	machine_log(machine, "%s", machine->line->str);
	if (machine->starter && machine->line_count++ < LINES_QUOTED)
		g_string_append_printf(machine->first_lines, "\n  %s", machine->line->str);
	g_string_truncate(machine->line, 0);
}

/* Returns how QEMU ended. */
static char *end_qemu(struct guest_machine *machine)
{
	pid_t pid = machine->pid;

	end_line(machine);
	g_clear_handle_id(&machine->console_source, g_source_remove);
	g_clear_pointer(&machine->relay, relay_free);
	close(machine->console_fd);
	machine->pid = 0;
	kill(pid, SIGKILL);
	return child_reap(pid);
}

static void notice_death(struct guest_machine *machine)
{
	g_autofree char *ending = end_qemu(machine);
	g_autofree char *how = g_strconcat("QEMU ", ending, NULL);

	machine_log(machine, "the guest has ended: %s", how);
	if (machine->starter) {
		refuse_starter(machine, how);
		guest_destroy(machine->guest);
	}
}

static gboolean hear_console(int fd, GIOCondition condition, void *data)
{
	struct guest_machine *machine = data;
	char bytes[CONSOLE_READ_BYTES];
	ssize_t size = read(fd, bytes, sizeof(bytes));

	for (ssize_t i = 0; i < size; i++) {
		if (bytes[i] == '\n' || machine->line->len == CONSOLE_LINE_MAX)
			end_line(machine);
		if (bytes[i] && bytes[i] != '\n' && bytes[i] != '\r')
			g_string_append_c(machine->line, bytes[i]);
	}
	if (size <= 0)
		notice_death(machine);
	return G_SOURCE_CONTINUE;
}

static void agent_is_ready(void *context)
{
	struct guest_machine *machine = context;

	if (!machine->starter)
		return;
	machine_log(machine, "the guest is ready");

	json_t *result = guest_describe(machine->guest);

	json_object_set_new(result, "state", json_string("running"));
	answer_starter(machine, result, NULL);
}

/* If QEMU is ending, its console says so next. */
static void agent_is_lost(void *context)
{
	g_clear_pointer(&((struct guest_machine *)context)->relay, relay_free);
}

static gboolean boot_is_late(void *data)
{
	struct guest_machine *machine = data;
	g_autofree char *how = g_strdup_printf("it was not ready in %d s", BOOT_TIMEOUT_S);

	refuse_starter(machine, how);
	guest_destroy(machine->guest);
	return G_SOURCE_CONTINUE;
}

static void starter_has_left(void *data)
{
	struct guest_machine *machine = data;

	machine->starter = NULL;
	guest_destroy(machine->guest);
}

static struct qemu_nic *plan_nics(const struct guest *guest, const struct channel_fds *cables)
{
	struct qemu_nic *nics = g_new0(struct qemu_nic, cables->count);

	for (unsigned rail = 0; rail < cables->count; rail++) {
		json_unpack(json_array_get(guest->interfaces, rail), "{ss ss si}", "name",
			    &nics[rail].name, "mac", &nics[rail].mac, "mtu", &nics[rail].mtu);
		nics[rail].socket_fd = cables->fd[rail];
	}
	return nics;
}

static G_NORETURN void become_qemu(const struct qemu_machine *order)
{
	const int own[] = { order->kernel_fd, order->initramfs_fd, order->console_fd,
			    order->agent_fd };
	GArray *keep =
		g_array_append_vals(g_array_new(false, false, sizeof(int)), own, G_N_ELEMENTS(own));
	char **words = qemu_machine_words(order);

	for (unsigned i = 0; i < order->nic_count; i++)
		g_array_append_val(keep, order->nics[i].socket_fd);
	netns_inherit_only((int *)keep->data, keep->len);
	for (unsigned i = 0; i < keep->len; i++)
		fcntl(g_array_index(keep, int, i), F_SETFD, 0);
	dup2(order->console_fd, STDERR_FILENO);
	execv(words[0], words);
	g_printerr("cannot run %s: %s\n", words[0], g_strerror(errno));
	_exit(EXIT_FAILURE);
}

/* Adds `count` pairs of connected sockets to the two lists. */
static bool make_sockets(unsigned count, struct channel_fds *ours, struct channel_fds *theirs,
			 GError **error)
{
	for (int ends[2]; count--;) {
		if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
			return error_errno(error, "cannot make a socket for the guest");
		ours->fd[ours->count++] = ends[0];
		theirs->fd[theirs->count++] = ends[1];
	}
	return true;
}

static void watch_qemu(struct guest_machine *machine, int agent_fd)
{
	static const struct relay_ops ops = { agent_is_ready, agent_is_lost };

	machine->relay = relay_new(agent_fd, &ops, machine);
	machine->console_source =
		g_unix_fd_add(machine->console_fd, G_IO_IN | G_IO_HUP, hear_console, machine);
	machine->line = g_string_new(NULL);
	machine->first_lines = g_string_new(NULL);
	machine->boot_timer = g_timeout_add_seconds(BOOT_TIMEOUT_S, boot_is_late, machine);
	client_on_hangup(machine->starter, starter_has_left, machine);
}

/* QEMU dies with the supervisor, however that ends. */
static bool start_qemu(struct guest *guest, struct qemu_machine order,
		       const struct channel_fds *cables, struct client *client, GError **error)
{
	g_autofree struct qemu_nic *nics = plan_nics(guest, cables);
	struct channel_fds ours = { 0 }, theirs = { 0 };
	struct child child;
	bool ok = make_sockets(1, &ours, &theirs, error) &&
		  child_fork(&child, "ibemu-guest", SIGKILL, error);

	if (ok && child.pid == 0) {
		order.console_fd = child.fd;
		order.agent_fd = theirs.fd[0];
		order.nics = nics;
		order.nic_count = cables->count;
		become_qemu(&order);
	}
	if (ok) {
		guest->machine = g_new(struct guest_machine, 1);
		*guest->machine = (struct guest_machine){
			.guest = guest,
			.pid = child.pid,
			.may_use_kvm = order.may_use_kvm,
			.console_fd = child.fd,
			.starter = client,
		};
		watch_qemu(guest->machine, g_steal_fd(&ours.fd[0]));
	}
	channel_fds_close(&ours);
	channel_fds_close(&theirs);
	return ok;
}

bool guest_boot(struct fabric *fabric, uint32_t host, const struct qemu_machine *order,
		struct client *client, GError **error)
{
	struct channel_fds ours = { 0 }, theirs = { 0 };
	struct guest *guest =
		make_sockets(fabric->topo->hosts[host].interface_count, &ours, &theirs, error)
			? guest_create(fabric, host, ETHERNET_SOCKET, &ours, error)
			: NULL;
	bool ok = guest && start_qemu(guest, *order, &theirs, client, error);

	if (guest && !ok)
		guest_destroy(guest);
	channel_fds_close(&ours);
	channel_fds_close(&theirs);
	return ok;
}

/* A guest has no disk, and writes through to its shared folder, so it needs no time to end. */
void guest_machine_free(struct guest_machine *machine)
{
	if (machine->starter)
		refuse_starter(machine, "it was stopped");
	if (machine->pid)
		g_free(end_qemu(machine));
	g_clear_handle_id(&machine->boot_timer, g_source_remove);
	g_string_free(machine->line, true);
	g_string_free(machine->first_lines, true);
	g_free(machine);
}

bool guest_machine_is_dead(const struct guest_machine *machine)
{
	return !machine->pid;
}

static const char *state_of(const struct guest_machine *machine)
{
	if (!machine->pid)
		return "dead";
	if (machine->starter)
		return "booting";
	return machine->relay ? "running" : "unresponsive";
}

void guest_machine_describe(const struct guest_machine *machine, json_t *row)
{
	json_object_update_new(row,
			       json_pack("{ss so ss}", "state", state_of(machine), "pid",
					 machine->pid ? json_integer(machine->pid) : json_null(),
					 "accelerator", machine->may_use_kvm ? "kvm" : "tcg"));
}

bool guest_machine_add_caller(const struct guest_machine *machine, int fd, GError **error)
{
	const char *name = guest_host(machine->guest)->name;

	if (machine->starter)
		return error_failed(error, "the guest of %s is still booting", name);
	if (!machine->relay)
		return error_failed(error,
				    "the guest of %s is %s; see `ibemu logs %s`, and end it with "
				    "`ibemu vm stop %s`",
				    name, state_of(machine), name, name);
	relay_add_caller(machine->relay, fd);
	return true;
}
