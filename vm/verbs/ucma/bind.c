/* Port spaces: who is bound where, by Linux's rules and with its error numbers. */
#include "vm/verbs/ucma/internal.h"

enum {
	EPHEMERAL_FIRST = 32768,
	EPHEMERAL_COUNT = 28232,
	BACKLOG_MAX = 1024,
};

static uint32_t key_of(uint16_t port_space, uint16_t port)
{
	return (uint32_t)port_space << 16 | port;
}

const GPtrArray *ucma_ids_at(const struct ucma *ucma, uint64_t service_id)
{
	if (service_id > UINT32_MAX)
		return NULL;
	return g_hash_table_lookup(ucma->ports, GUINT_TO_POINTER((uint32_t)service_id));
}

static int conflict(const struct ucma_id *id, const struct ucma_id *other)
{
	if (id == other || (id->reuses_address && other->reuses_address) ||
	    (id->is_af_only && other->is_af_only && id->source.family != other->source.family))
		return 0;
	if (ucma_address_is_any(&id->source) || ucma_address_is_any(&other->source))
		return -EADDRNOTAVAIL;
	return ucma_addresses_share_host(&id->source, &other->source) ? -EADDRINUSE : 0;
}

static int check_port(const struct ucma_id *id, uint32_t key)
{
	const GPtrArray *others = ucma_ids_at(id->ucma, key);
	int error = 0;

	for (unsigned i = 0; others && i < others->len && !error; i++)
		error = conflict(id, others->pdata[i]);
	return error;
}

/* They are handed out in turn, so that one is not used again soon. 0 if none is free. */
static uint16_t ephemeral_port(struct ucma *ucma, uint16_t port_space)
{
	for (unsigned tries = 0; tries < EPHEMERAL_COUNT; tries++) {
		uint16_t port = (uint16_t)(EPHEMERAL_FIRST + ucma->next_ephemeral);

		ucma->next_ephemeral = (ucma->next_ephemeral + 1) % EPHEMERAL_COUNT;
		if (!ucma_ids_at(ucma, key_of(port_space, port)))
			return port;
	}
	return 0;
}

/* An AF_IB address may name its port space by its service id. 0 if that is not the id's. */
static uint16_t port_space_of(const struct ucma_id *id)
{
	static const uint16_t spaces[] = { RDMA_PS_IB, RDMA_PS_TCP, RDMA_PS_UDP };
	const struct ucma_ib_address *ib = &id->source.ib;

	if (id->source.family != AF_IB)
		return id->port_space;
	for (unsigned i = 0; i < G_N_ELEMENTS(spaces); i++) {
		uint64_t difference = be64toh(ib->service_id) ^ key_of(spaces[i], 0);

		if ((id->port_space == RDMA_PS_IB || id->port_space == spaces[i]) &&
		    !((difference & be64toh(ib->service_mask)) >> 16))
			return spaces[i];
	}
	return 0;
}

static void occupy(struct ucma_id *id, uint32_t key)
{
	GPtrArray *ids = g_hash_table_lookup(id->ucma->ports, GUINT_TO_POINTER(key));

	if (!ids) {
		ids = g_ptr_array_new();
		g_hash_table_insert(id->ucma->ports, GUINT_TO_POINTER(key), ids);
	}
	g_ptr_array_add(ids, id);
	id->port_key = key;
	ucma_address_set_service(&id->source, key);
}

void ucma_watch_listeners(struct ucma *ucma, void (*changed)(void *context, const char *ports),
			  void *context)
{
	ucma->listeners_changed = changed;
	ucma->listeners_context = context;
}

static void report_listeners(const struct ucma *ucma)
{
	g_autoptr(GString) ports = g_string_new(NULL);
	const struct ucma_id *id;

	TAILQ_FOREACH(id, &ucma->listeners, listener_link)
		g_string_append_printf(ports, "%s%u", ports->len ? " " : "",
				       ucma_address_port(&id->source));
	if (ucma->listeners_changed)
		ucma->listeners_changed(ucma->listeners_context, ports->str);
}

void ucma_id_unbind(struct ucma_id *id)
{
	GPtrArray *ids = g_hash_table_lookup(id->ucma->ports, GUINT_TO_POINTER(id->port_key));

	if (ids && g_ptr_array_remove(ids, id) && !ids->len)
		g_hash_table_remove(id->ucma->ports, GUINT_TO_POINTER(id->port_key));
	if (id->state == UCMA_ID_LISTENING) {
		TAILQ_REMOVE(&id->ucma->listeners, id, listener_link);
		report_listeners(id->ucma);
	}
}

static int take_port(struct ucma_id *id)
{
	uint16_t port_space = port_space_of(id);
	uint16_t port = ucma_address_port(&id->source);

	if (!port_space)
		return -EPROTONOSUPPORT;
	if (!port)
		port = ephemeral_port(id->ucma, port_space);

	int error = port ? check_port(id, key_of(port_space, port)) : -EADDRNOTAVAIL;

	if (!error)
		occupy(id, key_of(port_space, port));
	return error;
}

int ucma_id_bind(struct ucma_id *id, const union ucma_address *address)
{
	struct ucma_rail *rail = ucma_rail_with(id->ucma, address);

	if (id->state != UCMA_ID_NEW)
		return -EINVAL;
	if (!rail && !ucma_address_is_any(address))
		return -EADDRNOTAVAIL;
	if (!id->has_af_only_option)
		id->is_af_only = address->family == AF_INET;
	id->source = *address;

	int error = take_port(id);

	if (error) {
		memset(&id->source, 0, sizeof(id->source));
		return error;
	}
	id->rail = rail;
	id->state = UCMA_ID_BOUND;
	return 0;
}

int ucma_bind_ip(struct ucma_id *id, struct ucma_request *request)
{
	const struct rdma_ucm_bind_ip *command = &request->command.bind_ip;
	union ucma_address address;

	if (!ucma_address_parse(&address, &command->addr, sizeof(command->addr)))
		return -EINVAL;
	return ucma_id_bind(id, &address);
}

int ucma_bind(struct ucma_id *id, struct ucma_request *request)
{
	const struct rdma_ucm_bind *command = &request->command.bind;
	union ucma_address address;

	if (command->reserved || !ucma_address_parse(&address, &command->addr, command->addr_size))
		return -EINVAL;
	return ucma_id_bind(id, &address);
}

/* Ids may share an address only while none of them listens. */
static int stop_sharing(struct ucma_id *id)
{
	bool reused_address = id->reuses_address;

	id->reuses_address = false;

	int error = check_port(id, id->port_key);

	if (error)
		id->reuses_address = reused_address;
	return error;
}

int ucma_listen(struct ucma_id *id, struct ucma_request *request)
{
	uint32_t backlog = request->command.listen.backlog;
	int error = 0;

	if (id->state != UCMA_ID_BOUND)
		error = ucma_id_bind(id, &(union ucma_address){ .ipv4.sin_family = AF_INET });
	if (!error)
		error = stop_sharing(id);
	if (error)
		return error;
	id->backlog_room = backlog && backlog < BACKLOG_MAX ? backlog : BACKLOG_MAX;
	id->state = UCMA_ID_LISTENING;
	TAILQ_INSERT_TAIL(&id->ucma->listeners, id, listener_link);
	report_listeners(id->ucma);
	return 0;
}
