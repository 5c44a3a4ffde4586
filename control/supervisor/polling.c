/* Answering a call once something has come about, which server.h declares. */
#include "control/supervisor/server.h"

struct polling {
	struct client *client;
	api_poller *poller;
	void *data;
	GDestroyNotify done;
	unsigned source;
};

static void polling_end(void *data)
{
	g_autofree struct polling *polling = data;

	g_source_remove(polling->source);
	polling->done(polling->data);
}

static gboolean poll_once(void *data)
{
	struct polling *polling = data;
	g_autoptr(GError) error = NULL;
	json_t *result = polling->poller(polling->data, &error);

	if (!result && !error)
		return G_SOURCE_CONTINUE;
	client_forget(polling->client, polling);
	client_finish(polling->client, result, error);
	polling_end(polling);
	return G_SOURCE_REMOVE;
}

void client_poll(struct client *client, unsigned period_ms, api_poller *poller, void *data,
		 GDestroyNotify done)
{
	struct polling *polling = g_new(struct polling, 1);

	*polling = (struct polling){ client, poller, data, done,
				     g_timeout_add(period_ms, poll_once, polling) };
	client_on_hangup(client, polling_end, polling);
}
