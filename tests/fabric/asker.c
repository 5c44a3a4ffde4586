#include "tests/fabric/asker.h"

static void on_response(struct mad_request *request, const struct mad_message *response)
{
	struct asker *asker = owner_of(request, struct asker, request);

	asker->is_answered = response != NULL;
	g_clear_pointer(&asker->body, g_bytes_unref);
	if (response)
		asker->response = response->mad;
	if (response && response->body)
		asker->body = g_bytes_ref(response->body);
}

static void on_answer(struct sa_query *query, enum sa_outcome outcome,
		      const struct sa_destination *answer)
{
	struct asker *asker = owner_of(query, struct asker, query);

	asker->outcome = outcome;
	if (answer)
		asker->answer = *answer;
}

static void asker_close(void *data)
{
	struct asker *asker = data;

	mad_client_close(&asker->client);
	g_bytes_unref(asker->body);
	g_free(asker);
}

struct asker *asker_open(struct lab *lab, const char *port)
{
	struct asker *asker = g_new(struct asker, 1);

	*asker = (struct asker){
		.lab = lab,
		.request = { .timeout_ps = PS_PER_MS, .done = on_response },
		.query.done = on_answer,
	};
	mad_client_open(&asker->client, lab_port(lab, port));
	asker->client.uses_rmpp = true;
	lab_own(lab, asker, asker_close);
	return asker;
}

union mad directed_smp(const char *path, uint16_t attribute, uint32_t modifier, const void *set)
{
	union mad mad;

	mad_init(&mad, UMAD_CLASS_SUBN_DIRECTED_ROUTE, set ? UMAD_METHOD_SET : UMAD_METHOD_GET,
		 attribute);
	mad.smp.attr_mod = htobe32(modifier);
	mad.smp.dr_slid = mad.smp.dr_dlid = htobe16(IB_LID_PERMISSIVE);
	mad.smp.hop_cnt = (uint8_t)strlen(path);
	memcpy(&mad.smp.initial_path[1], path, mad.smp.hop_cnt);
	if (set)
		memcpy(mad.smp.data, set, sizeof(mad.smp.data));
	return mad;
}

static void start(struct asker *asker, const union mad *mad, GBytes *body, uint16_t lid)
{
	asker->request.message =
		(struct mad_message){ .peer = mad_address(mad, lid, 0), .mad = *mad, .body = body };
	asker->is_answered = false;
	mad_client_stamp(&asker->client, &asker->request.message.mad);
	mad_request_start(&asker->client, &asker->request);
}

void asker_start(struct asker *asker, const union mad *mad, uint16_t lid)
{
	start(asker, mad, NULL, lid);
}

static void await(struct lab *lab, const struct mad_request *request)
{
	while (mad_request_is_pending(request))
		assert_true(world_step(&lab->fabric.world, PS_NEVER));
}

int asker_ask_with_body(struct asker *asker, union mad mad, GBytes *body, uint16_t lid)
{
	start(asker, &mad, body, lid);
	await(asker->lab, &asker->request);
	return asker->is_answered ? mad_status(&asker->response) : ASKER_TIMED_OUT;
}

int asker_ask(struct asker *asker, union mad mad, uint16_t lid)
{
	return asker_ask_with_body(asker, mad, NULL, lid);
}

int asker_smp(struct asker *asker, const char *path, uint16_t attribute, uint32_t modifier,
	      const void *set)
{
	return asker_ask(asker, directed_smp(path, attribute, modifier, set), IB_LID_PERMISSIVE);
}

enum sa_outcome asker_await_query(struct asker *asker)
{
	await(asker->lab, &asker->query.request);
	return asker->outcome;
}

int asker_sa(struct asker *asker, uint8_t method, uint16_t attribute, uint64_t components,
	     const void *record, size_t size)
{
	union mad mad;

	mad_init(&mad, UMAD_CLASS_SUBN_ADM, method, attribute);
	memcpy(mad.sa.sm_key, &asker->sm_key, sizeof(asker->sm_key));
	mad.sa.comp_mask = htobe64(components);
	memcpy(mad.sa.data, record, size);
	return asker_ask(asker, mad, asker->client.port->settings.sm_lid);
}

size_t asker_count(struct asker *asker, uint16_t attribute, uint64_t components, const void *record,
		   size_t size)
{
	assert_int_equal(
		asker_sa(asker, UMAD_SA_METHOD_GET_TABLE, attribute, components, record, size), 0);
	return g_bytes_get_size(asker->body) / be16toh(asker->response.sa.attr_offset) /
	       SA_RECORD_ALIGNMENT;
}

int asker_open_chain(void **state)
{
	*state = asker_open(lab_create("chain:switches=3"), "h1");
	return 0;
}

int asker_close_chain(void **state)
{
	lab_destroy(((struct asker *)*state)->lab);
	return 0;
}
