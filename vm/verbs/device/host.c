/* A host's server: its device files, and the socket on which programs open them. */
#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "vm/verbs/device/internal.h"
#include "vm/verbs/device/uverbs/device.h"
#include "vm/verbs/protocol.h"

#define ACCEPT_RETRY_PS (100 * PS_PER_MS)

static void accept_all(struct verbs_host *host)
{
	struct driver *driver = worker_driver(host->worker);
	int fd;

	while ((fd = accept4(host->listen_fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0)
		session_start(host, fd);
	/* Out of descriptors, a caller waits until another leaves; no event says when. */
	if (errno != EAGAIN)
		timer_start(&driver->timers, &host->accept_retry, driver->now_ps + ACCEPT_RETRY_PS);
}

static void accept_on_event(struct watch *watch)
{
	accept_all(owner_of(watch, struct verbs_host, listen_watch));
}

static void accept_again(struct timer *timer)
{
	accept_all(owner_of(timer, struct verbs_host, accept_retry));
}

/* A socket's address holds only 107 bytes, which the folder's own path may exceed. */
static bool bind_in(int fd, const char *folder)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (folder_fd < 0)
		return false;
	g_snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/%s", folder_fd,
		   VERBS_SOCKET_NAME);

	bool ok = bind(fd, (struct sockaddr *)&address, sizeof(address)) == 0;

	close(folder_fd);
	return ok;
}

static int listen_in(const char *folder, GError **error)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd >= 0 && g_mkdir_with_parents(folder, 0700) == 0 && bind_in(fd, folder) &&
	    listen(fd, SOMAXCONN) == 0)
		return fd;
	error_errno(error, "cannot listen in %s", folder);
	if (fd >= 0)
		close(fd);
	return -1;
}

struct verbs_host *verbs_host_create(const struct verbs_host_setup *setup, GError **error)
{
	g_autofree struct verbs_host *host = g_new(struct verbs_host, 1);

	*host = (struct verbs_host){
		.worker = setup->worker,
		.log = setup->log,
		.log_context = setup->context,
		.listen_fd = listen_in(setup->folder, error),
		.listen_watch.ready = accept_on_event,
		.accept_retry.fire = accept_again,
	};
	if (host->listen_fd < 0)
		return NULL;
	if (!worker_watch(host->worker, host->listen_fd, WATCH_EDGE, &host->listen_watch, error)) {
		close(host->listen_fd);
		return NULL;
	}
	host->name = g_strdup(setup->name);
	host->folder = g_strdup(setup->folder);
	host->nodes = g_array_new(false, false, sizeof(struct device_node));
	host->devices = g_ptr_array_new();
	for (unsigned i = 0; i < setup->adapter_count; i++)
		g_ptr_array_add(host->devices, uverbs_device_create(host, &setup->adapters[i], i));
	return g_steal_pointer(&host);
}

void device_add(struct verbs_host *host, const char *name, dev_t number,
		const struct device_kind *kind, void *context)
{
	struct device_node node = { g_strdup(name), number, kind, context };

	g_array_append_val(host->nodes, node);
}

struct worker *verbs_host_worker(const struct verbs_host *host)
{
	return host->worker;
}

struct adapter *verbs_host_adapter(const struct verbs_host *host, unsigned index)
{
	return index < host->devices->len
		       ? ((const struct uverbs_device *)host->devices->pdata[index])->adapter
		       : NULL;
}

void verbs_host_list_queue_pairs(const struct verbs_host *host, verbs_qp_visitor *visit,
				 void *context)
{
	for (unsigned i = 0; i < host->devices->len; i++)
		uverbs_device_list_queue_pairs(host->devices->pdata[i], visit, context);
}

void verbs_host_log(const struct verbs_host *host, const char *format, ...)
{
	va_list args;

	va_start(args, format);

	g_autofree char *text = g_strdup_vprintf(format, args);

	va_end(args);
	host->log(host->log_context, host->name, text);
}
