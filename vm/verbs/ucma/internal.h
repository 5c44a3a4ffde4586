/* What the rdma_cm device's own files share. */
#pragma once

#include <errno.h>

#include "dataplane/adapter/sa_client.h"
#include "dataplane/cm/cm.h"
#include "dataplane/ipoib/lookup.h"
#include "vm/verbs/ucma/address.h"
#include "vm/verbs/ucma/ucma.h"

struct ucma_rail {
	struct ucma_interface interface;
	struct port *port;
	struct cm *cm; /* shared by the ports of one adapter */
	struct mad_client mad;
	struct port_watcher watcher;
	TAILQ_HEAD(, ucma_membership) memberships;
	TAILQ_HEAD(, ucma_departure) departures;
};

/* Objects by the small numbers that programs know them by. */
struct ucma_handles {
	GPtrArray *objects;
	GArray *unused;
};

struct ucma {
	struct ucma_rail *rails;
	unsigned rail_count;
	GPtrArray *managers;
	struct ucma_handles ids, memberships;
	GHashTable *ports; /* by the low half of the service id: a GPtrArray of the ids bound */
	unsigned next_ephemeral;
	TAILQ_HEAD(, ucma_id) listeners, called;
	void (*listeners_changed)(void *context, const char *ports);
	void *listeners_context;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is being declared. */
#define ucma_foreach_rail(each, ucma) \
	for (struct ucma_rail *each = (ucma)->rails; (each) < (ucma)->rails + (ucma)->rail_count; \
	     (each)++)
/* NOLINTEND(bugprone-macro-parentheses) */

enum ucma_state {
	UCMA_ID_NEW,
	UCMA_ID_BOUND,
	UCMA_ID_LISTENING,
	UCMA_ID_RESOLVING_ADDRESS,
	UCMA_ID_HAS_ADDRESS,
	UCMA_ID_RESOLVING_ROUTE,
	UCMA_ID_HAS_ROUTE,
	UCMA_ID_CONNECTING, /* or connected, or refused: the connection knows which */
	UCMA_ID_DISCONNECTED,
};

struct ucma_id {
	struct ucma *ucma;
	struct ucma_file *file; /* NULL until the program has read the request that made it */
	uint32_t handle;
	uint64_t uid; /* the program's name for it; a request has none until it is accepted */
	uint32_t events_unread, events_reported;
	enum ucma_state state;
	uint16_t port_space;
	uint8_t qp_type; /* an enum ibv_qp_type, or 0 for a listener that takes any */

	union ucma_address source, destination;
	uint32_t port_key;	/* in the table of ports, or 0 */
	struct ucma_rail *rail; /* NULL while the source names none */
	union ib_gid peer_gid;
	bool has_path;
	struct ib_path_record path;
	uint32_t qkey; /* 0 for that of the port space */

	bool reuses_address, is_af_only, has_af_only_option, has_ack_timeout;
	uint8_t type_of_service, ack_timeout;
	unsigned backlog_room;

	struct ucma_rail *resolving_rail;
	struct ipoib_lookup lookup;
	struct sa_query query;
	struct timer deadline;
	struct cm_connection *connection;
	bool was_called; /* it is the passive side */
	TAILQ_HEAD(, ucma_membership) memberships;
	TAILQ_ENTRY(ucma_id) file_link, listener_link, called_link;
};

struct ucma_membership {
	struct ucma_id *id;
	uint32_t handle;
	uint64_t uid;
	uint32_t events_reported;
	union ib_gid mgid;
	unsigned join_state; /* granted or asked for; 0 once lost */
	bool is_held_by_ipoib;
	struct sa_query query;
	TAILQ_ENTRY(ucma_membership) id_link, rail_link;
};

struct ucma_event {
	struct ucma_id *id;		    /* whose count it adds to */
	struct ucma_id *request;	    /* the new id of a CONNECT_REQUEST */
	struct ucma_membership *membership; /* of a multicast event */
	struct rdma_ucm_event_resp response;
	TAILQ_ENTRY(ucma_event) link;
};

/* A command whose sizes have been checked. */
struct ucma_request {
	struct ucma_file *file;
	struct ucma_call *call;
	size_t response_room;
	union ucma_command command; /* what an older program leaves out is zero */
};

/* `id` is the one that the command names, and is the file's own. Returns as ucma_write() does. */
typedef int ucma_handler(struct ucma_id *id, struct ucma_request *request);

/* commands.c */
/* As much as the program has room for. Returns 0. */
int ucma_respond(struct ucma_request *request, uint64_t address, const void *bytes, size_t size);

/* handles.c */
struct ucma_handles ucma_handles_new(void);
/* It must be empty. */
void ucma_handles_clear(struct ucma_handles *handles);
/* False if there are too many. */
bool ucma_handle_add(struct ucma_handles *handles, void *object, uint32_t *handle);
void *ucma_handle_find(const struct ucma_handles *handles, uint32_t handle);
void ucma_handle_remove(struct ucma_handles *handles, uint32_t handle);

/* rail.c */
uint16_t ucma_rail_pkey(const struct ucma_rail *rail);
/* Each returns NULL if there is none. */
/* The port's interface in that partition, or else its first. */
struct ucma_rail *ucma_rail_at(const struct ucma *ucma, const struct port *port, uint16_t pkey);
struct ucma_rail *ucma_rail_with(const struct ucma *ucma, const union ucma_address *address);
struct ucma_rail *ucma_rail_towards(const struct ucma *ucma, const union ucma_address *address);
/* The rail's own address that suits the destination. */
struct in6_addr ucma_rail_source(const struct ucma_rail *rail,
				 const union ucma_address *destination);

/* id.c */
ucma_handler ucma_create_id, ucma_destroy_id, ucma_migrate_id;
/* NULL if there are too many. */
struct ucma_id *ucma_id_create(struct ucma *ucma, uint16_t port_space, uint8_t qp_type);
void ucma_id_destroy(struct ucma_id *id);
void ucma_id_give(struct ucma_id *id, struct ucma_file *file);
uint64_t ucma_id_service(const struct ucma_id *id, const union ucma_address *address);
/* The id must have a rail. */
uint16_t ucma_id_pkey(const struct ucma_id *id);
uint32_t ucma_id_qkey(const struct ucma_id *id);

/* events.c */
ucma_handler ucma_get_event;
/* Queues an event, which the caller may fill in further. */
struct ucma_event *ucma_event_add(struct ucma_id *id, enum ucma_event_type type, int status);
/* Discards the id's unread events; with a `membership`, only that one's. */
void ucma_events_discard(struct ucma_id *id, const struct ucma_membership *membership);
void ucma_events_move(struct ucma_id *id, struct ucma_file *to);

/* bind.c */
ucma_handler ucma_bind_ip, ucma_bind, ucma_listen;
int ucma_id_bind(struct ucma_id *id, const union ucma_address *address);
void ucma_id_unbind(struct ucma_id *id);
/* The ids bound to a service, or NULL. */
const GPtrArray *ucma_ids_at(const struct ucma *ucma, uint64_t service_id);

/* resolve.c */
ucma_handler ucma_resolve_ip, ucma_resolve_addr, ucma_resolve_route;
void ucma_id_stop_resolving(struct ucma_id *id);
void ucma_id_set_route(struct ucma_id *id, const struct ib_path_record *path);

/* connect.c */
ucma_handler ucma_connect, ucma_accept, ucma_reject, ucma_disconnect, ucma_notify;

/* incoming.c */
extern const struct cm_ops ucma_cm_ops;

/* query.c */
ucma_handler ucma_query, ucma_query_route;

/* qp_attr.c */
ucma_handler ucma_init_qp_attr;
struct ib_uverbs_ah_attr ucma_path_handle(const struct ucma_id *id);

/* options.c */
ucma_handler ucma_set_option;

/* multicast.c */
ucma_handler ucma_join_ip_mcast, ucma_join_mcast, ucma_leave_mcast;
void ucma_id_leave_groups(struct ucma_id *id);
void ucma_rail_changed(struct port_watcher *watcher, unsigned events);

/* departure.c. The second ends every wait that the first began. */
void ucma_rail_leave_later(struct ucma_rail *rail, const union ib_gid *mgid, unsigned join_state);
void ucma_rail_leave_now(struct ucma_rail *rail);

/* roce.c, for a rail on Ethernet. The first is false if no host has the address. */
bool ucma_roce_find_peer(const struct ucma_rail *rail, const union ucma_address *destination,
			 union ib_gid *gid);
struct ib_path_record ucma_roce_path(const struct ucma_id *id);
