#include "vm/qemu/relay.h"

#include "vm/qemu/conduit.h"

enum {
	/* The streams' windows keep a backlog far below this, unless the agent is broken. */
	BACKLOG_MAX_BYTES = 16 << 20
};

struct relay {
	struct conduit *agent;
	GHashTable *callers; /* by session */
	uint32_t last_session;
	const struct relay_ops *ops;
	void *context;
};

struct caller {
	struct relay *relay;
	struct conduit *conduit;
	uint32_t session;
};

static void caller_free(void *data)
{
	g_autofree struct caller *caller = data;

	conduit_free(caller->conduit);
}

static void caller_closed(void *context)
{
	const struct caller *caller = context;

	conduit_send(caller->relay->agent,
		     (struct message){ .session = caller->session, .kind = MESSAGE_HANGUP }, NULL);
	g_hash_table_remove(caller->relay->callers, GUINT_TO_POINTER(caller->session));
}

static void from_caller(void *context, const struct message *message, const uint8_t *bytes)
{
	const struct caller *caller = context;
	struct message numbered = *message;

	numbered.session = caller->session;
	conduit_send(caller->relay->agent, numbered, bytes);
}

static void from_agent(void *context, const struct message *message, const uint8_t *bytes)
{
	const struct relay *relay = context;
	struct caller *caller =
		g_hash_table_lookup(relay->callers, GUINT_TO_POINTER(message->session));

	if (message->kind == MESSAGE_READY)
		relay->ops->ready(relay->context);
	else if (caller && conduit_backlog_bytes(caller->conduit) > BACKLOG_MAX_BYTES)
		caller_closed(caller);
	else if (caller)
		conduit_send(caller->conduit, *message, bytes);
}

static void agent_closed(void *context)
{
	const struct relay *relay = context;

	g_hash_table_remove_all(relay->callers);
	relay->ops->lost(relay->context);
}

struct relay *relay_new(int agent_fd, const struct relay_ops *ops, void *context)
{
	static const struct conduit_ops agent_ops = { from_agent, agent_closed };
	struct relay *relay = g_new(struct relay, 1);

	*relay = (struct relay){
		.agent = conduit_new(agent_fd, &agent_ops, relay),
		.callers = g_hash_table_new_full(NULL, NULL, NULL, caller_free),
		.ops = ops,
		.context = context,
	};
	return relay;
}

void relay_add_caller(struct relay *relay, int fd)
{
	static const struct conduit_ops caller_ops = { from_caller, caller_closed };
	struct caller *caller = g_new(struct caller, 1);

	*caller = (struct caller){ relay, conduit_new(fd, &caller_ops, caller),
				   ++relay->last_session };
	g_hash_table_insert(relay->callers, GUINT_TO_POINTER(caller->session), caller);
}

void relay_free(struct relay *relay)
{
	g_hash_table_unref(relay->callers);
	conduit_free(relay->agent);
	g_free(relay);
}
