#include "control/http/server.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "control/http/exchange.h"
#include "control/http/relay.h"

enum {
	MAX_CONNECTIONS = 128,
	MAX_SHARED_CONNECTIONS = 512, /* a browser opens six */
	REQUEST_TIMEOUT_S = 10,	      /* for the whole of a request, however it dribbles in */
	READER_TIMEOUT_MS = 60000,
	LAST_REPLIES_MS = 2000,
	CHECK_EVERY_MS = 1000,
};

struct peer {
	int fd;
	int64_t deadline_us; /* 0 while its request is being answered */
};

struct http_server {
	const struct state_dir *dir;
	struct channel *claim; /* the supervisor knows the server for as long as this is open */
	json_t *record;
	struct http_tokens tokens;
	struct MHD_Daemon *daemon;
	struct MHD_Daemon *shared_daemon; /* apart, so that a crowd cannot lock the owner out */
	char *shared_host;
	int arrival_fd; /* wakes the main thread, which sleeps while there is no peer */
	GMutex lock;	/* of the peers */
	GCond has_answered;
	GPtrArray *peers;
};

static int64_t next_deadline_us(void)
{
	return g_get_monotonic_time() + REQUEST_TIMEOUT_S * G_TIME_SPAN_SECOND;
}

static void note_connection(void *data, struct MHD_Connection *connection, void **peer,
			    enum MHD_ConnectionNotificationCode code)
{
	struct http_server *server = data;
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&server->lock);

	if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
		g_ptr_array_remove_fast(server->peers, *peer);
		return;
	}

	const struct peer arrived = {
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
		next_deadline_us(),
	};

	*peer = g_memdup2(&arrived, sizeof(arrived));
	g_ptr_array_add(server->peers, *peer);
	eventfd_write(server->arrival_fd, 1);
}

static void set_deadline(struct http_server *server, struct MHD_Connection *connection,
			 int64_t deadline_us)
{
	struct peer *peer = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
				    ->socket_context;

	g_mutex_lock(&server->lock);
	peer->deadline_us = deadline_us;
	g_cond_signal(&server->has_answered);
	g_mutex_unlock(&server->lock);
}

/* Called for the head, for each part of the body, and once more at its end. */
static enum MHD_Result take_request(void *data, struct MHD_Connection *connection, const char *path,
				    const char *method, const char *version, const char *body,
				    size_t *body_size, void **exchange)
{
	struct http_server *server = data;
	size_t size = *body_size;

	if (!*exchange) {
		bool is_own =
			MHD_get_connection_info(connection, MHD_CONNECTION_INFO_DAEMON)->daemon ==
			server->daemon;

		*exchange = exchange_begin(connection, method, path, server->dir, &server->tokens,
					   is_own ? NULL : server->shared_host);
		return exchange_is_refused(*exchange) ? exchange_answer(*exchange) : MHD_YES;
	}
	*body_size = 0;
	if (size)
		return exchange_add_body(*exchange, body, size) ? MHD_YES : MHD_NO;
	set_deadline(server, connection, 0);
	return exchange_answer(*exchange);
}

static void end_request(void *server, struct MHD_Connection *connection, void **exchange,
			enum MHD_RequestTerminationCode code)
{
	if (*exchange)
		exchange_free(g_steal_pointer(exchange));
	set_deadline(server, connection, next_deadline_us());
}

/* Connections inherit the time limit, which ends one whose reader has stopped. */
static int listen_on(const char *host, unsigned *port, GError **error)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons((uint16_t)*port),
				       .sin_addr.s_addr = inet_addr(host) };
	socklen_t size = sizeof(address);
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd >= 0 && !setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) &&
	    !setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){ READER_TIMEOUT_MS },
			sizeof(int)) &&
	    !bind(fd, (struct sockaddr *)&address, size) && !listen(fd, SOMAXCONN) &&
	    !getsockname(fd, (struct sockaddr *)&address, &size)) {
		*port = ntohs(address.sin_port);
		return fd;
	}
	error_errno(error, "cannot listen on %s:%u%s", host, *port,
		    errno == EADDRNOTAVAIL ? " (`ip address` lists this machine's)"
					   : " (without --port, a free one is taken)");
	if (fd >= 0)
		close(fd);
	return -1;
}

static bool claim(struct http_server *server, unsigned port, GError **error)
{
	server->claim = state_dir_connect(server->dir, error);
	if (!server->claim)
		return false;
	server->record =
		channel_call(server->claim,
			     json_pack("{ss si si ss*}", "call", "http-start", "port", port, "pid",
				       getpid(), "shared_host", server->shared_host),
			     RELAY_TIMEOUT_MS, error);
	return server->record &&
	       !json_unpack(server->record, "{ss ss}", "token", &server->tokens.control,
			    "read_token", &server->tokens.read_only);
}

/* Takes over `*listen_fd` if it succeeds. */
static bool start_daemon(struct http_server *server, struct MHD_Daemon **daemon, int *listen_fd,
			 unsigned limit, GError **error)
{
	signal(SIGPIPE, SIG_IGN);
	json_object_seed(0);
	*daemon = MHD_start_daemon(
		MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL,
		NULL, take_request, server, MHD_OPTION_LISTEN_SOCKET, *listen_fd,
		MHD_OPTION_CONNECTION_LIMIT, limit, MHD_OPTION_NOTIFY_CONNECTION, note_connection,
		server, MHD_OPTION_NOTIFY_COMPLETED, end_request, server, MHD_OPTION_END);
	if (*daemon)
		*listen_fd = -1;
	return *daemon || error_errno(error, "cannot start the HTTP server");
}

static void server_free(struct http_server *server)
{
	g_clear_pointer(&server->daemon, MHD_stop_daemon);
	g_clear_pointer(&server->shared_daemon, MHD_stop_daemon);
	g_free(server->shared_host);
	channel_free(server->claim);
	json_decref(server->record);
	g_ptr_array_unref(server->peers);
	close(server->arrival_fd);
	g_mutex_clear(&server->lock);
	g_cond_clear(&server->has_answered);
	g_free(server);
}

/* Others need an address to go to, so "any" is none. */
static bool check_share(const char *share, GError **error)
{
	struct in_addr address;

	if (!share || (inet_pton(AF_INET, share, &address) == 1 && address.s_addr != INADDR_ANY &&
		       address.s_addr != htonl(INADDR_LOOPBACK)))
		return true;
	return error_input(
		error,
		"cannot share at '%s'; give the IPv4 address at which others reach this machine",
		share);
}

static bool open_doors(struct http_server *server, struct http_place place, GError **error)
{
	int own_fd = listen_on("127.0.0.1", &place.port, error);
	int shared_fd =
		own_fd >= 0 && place.share ? listen_on(place.share, &place.port, error) : -1;

	if (shared_fd >= 0)
		server->shared_host = g_strdup_printf("%s:%u", place.share, place.port);

	bool ok = (place.share ? shared_fd : own_fd) >= 0 && claim(server, place.port, error) &&
		  start_daemon(server, &server->daemon, &own_fd, MAX_CONNECTIONS, error) &&
		  (!place.share || start_daemon(server, &server->shared_daemon, &shared_fd,
						MAX_SHARED_CONNECTIONS, error));

	if (own_fd >= 0)
		close(own_fd);
	if (shared_fd >= 0)
		close(shared_fd);
	return ok;
}

struct http_server *http_server_start(const struct state_dir *dir, struct http_place place,
				      GError **error)
{
	if (!check_share(place.share, error))
		return NULL;

	struct http_server *server = g_new0(struct http_server, 1);

	server->dir = dir;
	server->peers = g_ptr_array_new_with_free_func(g_free);
	server->arrival_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	g_mutex_init(&server->lock);
	g_cond_init(&server->has_answered);
	if (open_doors(server, place, error))
		return server;
	server_free(server);
	return NULL;
}

json_t *http_server_record(const struct http_server *server)
{
	return server->record;
}

/* Returns whether there are any peers. */
static bool drop_late_peers(struct http_server *server)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&server->lock);

	for (unsigned i = 0; i < server->peers->len; i++) {
		const struct peer *peer = server->peers->pdata[i];

		if (peer->deadline_us && peer->deadline_us < g_get_monotonic_time())
			shutdown(peer->fd, SHUT_RDWR);
	}
	return server->peers->len;
}

static gboolean is_being_answered(const void *peer, const void *unused)
{
	return !((const struct peer *)peer)->deadline_us;
}

/* The reply to `down`, and the ends of captures and event streams, are still on their way. */
static void await_last_replies(struct http_server *server)
{
	int64_t deadline_us = g_get_monotonic_time() + LAST_REPLIES_MS * G_TIME_SPAN_MILLISECOND;

	g_mutex_lock(&server->lock);
	while (g_ptr_array_find_with_equal_func(server->peers, NULL, is_being_answered, NULL) &&
	       g_cond_wait_until(&server->has_answered, &server->lock, deadline_us))
		continue;
	g_mutex_unlock(&server->lock);
}

void http_server_run(struct http_server *server)
{
	struct pollfd watched[] = { { .fd = channel_fd(server->claim), .events = POLLIN },
				    { .fd = server->arrival_fd, .events = POLLIN } };

	while (!watched[0].revents) {
		eventfd_read(server->arrival_fd, &(eventfd_t){ 0 });
		poll(watched, G_N_ELEMENTS(watched), drop_late_peers(server) ? CHECK_EVERY_MS : -1);
	}
	if (watched[0].revents & POLLHUP)
		await_last_replies(server);
	server_free(server);
}
