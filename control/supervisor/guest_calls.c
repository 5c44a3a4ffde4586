/* The calls behind `ibemu vm`. */
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "control/supervisor/calls.h"
#include "control/supervisor/guest.h"
#include "control/supervisor/host_names.h"
#include "control/supervisor/opensms.h"
#include "control/supervisor/process.h"
#include "topo/lookup.h"

enum {
	JOIN_POLL_MS = 4,
	/* A port whose link or manager is down joins later, and is no reason to fail. */
	JOIN_POLLS = 500,
};

/* A call that is answered when a host's interfaces are in their groups again. */
struct joining {
	struct fabric *fabric;
	char host[TOPO_MAX_NAME + 1];
	json_t *result;
	unsigned polls;
};

static bool has_joined(const struct fabric *fabric, const struct topo_host *host)
{
	g_autoptr(json_t) progress = process_call(fabric_process(fabric, host->adapters[0]),
						  json_pack("{ss}", "call", "progress"), NULL);
	json_t *late;
	size_t i;

	json_array_foreach(json_object_get(progress, "waiting"), i, late)
		for (unsigned rail = 0; rail < host->interface_count; rail++)
			if (g_str_equal(
				    member_text(late, "name"),
				    topo_port_name(fabric->topo, host->interfaces[rail].end).text))
				return false;
	return true;
}

static void joining_free(void *data)
{
	g_autofree struct joining *joining = data;

	json_decref(joining->result);
}

static json_t *poll_joining(void *data, GError **error)
{
	struct joining *joining = data;
	const struct fabric *fabric = joining->fabric;
	uint32_t host = topo_find_host(fabric->topo, joining->host, NULL);

	if (!fabric->options.manager || ++joining->polls == JOIN_POLLS || host == TOPO_NONE ||
	    has_joined(fabric, &fabric->topo->hosts[host]))
		return g_steal_pointer(&joining->result);
	return NULL;
}

/* Takes over `result`. */
static json_t *answer_once_joined(const struct api_call *call, uint32_t host, json_t *result)
{
	struct joining *joining = g_new(struct joining, 1);

	*joining = (struct joining){
		.fabric = call->fabric,
		.result = result,
	};
	g_strlcpy(joining->host, call->fabric->topo->hosts[host].name, sizeof(joining->host));
	client_poll(call->client, JOIN_POLL_MS, poll_joining, joining, joining_free);
	return NULL;
}

static struct guest *find_guest(const struct api_call *call, GError **error)
{
	uint32_t host;

	if (!api_host(call, "host", &host, error))
		return NULL;

	const char *name = call->fabric->topo->hosts[host].name;

	if (!call->fabric->guests[host])
		error_failed(error, "%s has no guest; `ibemu vm start %s` boots one", name, name);
	return call->fabric->guests[host];
}

/* A host that can take a guest, or TOPO_NONE. A dead guest is no obstacle. */
static uint32_t find_vacant_host(const struct api_call *call, GError **error)
{
	uint32_t host;

	if (!api_host(call, "host", &host, error))
		return TOPO_NONE;

	const struct topo_host *plan = &call->fabric->topo->hosts[host];
	const struct guest *guest = call->fabric->guests[host];
	const struct opensm *opensm = opensms_find(call->fabric, host);

	if (!call->fabric->is_started)
		error_failed(error, "the fabric is still starting");
	else if (!plan->interface_count || plan->interface_count > CHANNEL_MAX_FDS)
		error_input(error, "a guest needs a host with 1 to %d cabled ports, and %s has %u",
			    CHANNEL_MAX_FDS, plan->name, plan->interface_count);
	else if (guest && !(guest->machine && guest_machine_is_dead(guest->machine)))
		error_failed(error, "%s already has a guest; `ibemu vm stop %s` ends it",
			     plan->name, plan->name);
	else if (opensm)
		error_failed(
			error,
			"OpenSM runs on %s, and a guest would take its device; choose another host, move OpenSM with `up --sm-host`, or end process %d",
			plan->name, opensm->pid);
	else
		return host;
	return TOPO_NONE;
}

static uint32_t claim_host(const struct api_call *call, GError **error)
{
	uint32_t host = find_vacant_host(call, error);

	if (host != TOPO_NONE && call->fabric->guests[host])
		guest_destroy(call->fabric->guests[host]);
	return host;
}

json_t *api_guest_plan(struct api_call *call, GError **error)
{
	const struct topo *topo = call->fabric->topo;
	uint32_t host = find_vacant_host(call, error);

	if (host == TOPO_NONE)
		return NULL;

	g_autofree char *names = host_names_list(topo, false);

	return json_pack("{ss ss so sb}", "host", topo->hosts[host].name, "names", names,
			 "interfaces", guest_plan_interfaces(topo, host), "managed",
			 call->fabric->options.manager);
}

static bool read_order(const struct api_call *call, struct qemu_machine *order, GError **error)
{
	uint64_t cpu_count = QEMU_DEFAULT_CPUS;

	*order = (struct qemu_machine){
		.emulator = api_text(call, "emulator", error),
		.may_use_kvm = api_flag(call, "kvm"),
		.memory_bytes = QEMU_DEFAULT_MEMORY_BYTES,
		.kernel_words = api_optional_text(call, "append"),
		.share = api_optional_text(call, "share"),
	};
	if (!order->emulator ||
	    !api_integer(call, "memory", 1, INT64_MAX, &order->memory_bytes, error) ||
	    !api_integer(call, "cpus", 1, QEMU_CPUS_MAX, &cpu_count, error))
		return false;
	if (call->fds.count != 2)
		return error_input(error,
				   "the call needs a kernel and an initramfs, as descriptors");
	order->cpu_count = (unsigned)cpu_count;
	order->kernel_fd = call->fds.fd[0];
	order->initramfs_fd = call->fds.fd[1];
	return true;
}

json_t *api_guest_start(struct api_call *call, GError **error)
{
	struct qemu_machine order;
	uint32_t host = read_order(call, &order, error) ? claim_host(call, error) : TOPO_NONE;

	if (host != TOPO_NONE) {
		order.name = call->fabric->topo->hosts[host].name;
		guest_boot(call->fabric, host, &order, call->client, error);
	}
	return NULL;
}

static bool add_listener(struct channel_fds *fds, const char *path, GError **error)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	if (g_strlcpy(address.sun_path, path, sizeof(address.sun_path)) >= sizeof(address.sun_path))
		return error_failed(
			error,
			"%s is too long a path for QEMU to connect to; start the fabric "
			"with a shorter IBEMU_RUNTIME_DIR",
			path);

	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd >= 0)
		fds->fd[fds->count++] = fd;
	/* A supervisor that was killed leaves its sockets behind. */
	unlink(path);
	return (fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof(address)) == 0 &&
		listen(fd, 1) == 0) ||
	       error_errno(error, "cannot listen on %s", path);
}

/* Adds to the call a listening socket for each interface, and their paths to `paths`. */
static bool add_listeners(struct api_call *call, uint32_t host, json_t *paths, GError **error)
{
	channel_fds_close(&call->fds);
	for (unsigned rail = 0; rail < call->fabric->topo->hosts[host].interface_count; rail++) {
		g_autofree char *path = guest_socket_path(call->fabric, host, rail);

		if (!add_listener(&call->fds, path, error))
			return false;
		json_array_append_new(paths, channel_text(path));
	}
	return true;
}

/* With "taps", a list of names, the call brings their devices. */
json_t *api_guest_attach(struct api_call *call, GError **error)
{
	uint32_t host = claim_host(call, error);
	bool is_tap = api_has(call, "taps");
	g_autoptr(json_t) places =
		is_tap ? json_incref(json_object_get(call->request, "taps")) : json_array();
	json_t *place;
	size_t rail;

	if (host == TOPO_NONE || (!is_tap && !add_listeners(call, host, places, error)))
		return NULL;
	if (call->fds.count != call->fabric->topo->hosts[host].interface_count) {
		error_input(error, "the call needs a TAP device for each of the host's interfaces");
		return NULL;
	}

	const struct guest *guest = guest_create(
		call->fabric, host, is_tap ? ETHERNET_TAP : ETHERNET_LISTENER, &call->fds, error);

	if (!guest)
		return NULL;
	json_array_foreach(places, rail, place)
		json_object_set(json_array_get(guest->interfaces, rail), is_tap ? "tap" : "socket",
				place);
	return answer_once_joined(call, host, guest_describe(guest));
}

json_t *api_guest_stop(struct api_call *call, GError **error)
{
	struct guest *guest = find_guest(call, error);

	if (!guest)
		return NULL;

	uint32_t host = guest->host;

	guest_destroy(guest);
	return answer_once_joined(call, host, json_object());
}

/* It brings a socket, which then carries one command; see vm/qemu/conduit.h. */
json_t *api_guest_run(struct api_call *call, GError **error)
{
	const struct guest *guest = find_guest(call, error);

	if (!guest)
		return NULL;

	const char *name = guest_host(guest)->name;

	if (!guest->machine)
		error_failed(error, "the guest of %s is attached, so ibemu has no way into it",
			     name);
	else if (call->fds.count != 1)
		error_input(error, "the call needs a socket, as a descriptor");
	else if (guest_machine_add_caller(guest->machine, call->fds.fd[0], error)) {
		call->fds.count = 0;
		return json_pack("{ss}", "host", name);
	}
	return NULL;
}
