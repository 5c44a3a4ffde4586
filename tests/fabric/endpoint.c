#include "tests/fabric/endpoint.h"

#include "dataplane/base/rng.h"

struct posted {
	struct send_request request;
	union {
		struct ibv_sge sges[ENDPOINT_SGES];
		uint8_t bytes[ENDPOINT_INLINE + 1];
	};
};

struct posted_receive {
	unsigned count;
	struct ibv_sge sges[ENDPOINT_SGES];
};

static size_t copy(struct plain_host *host, const struct iovec *buffers, unsigned buffer_count,
		   const struct iovec *range, bool is_write)
{
	size_t done = 0, used = 0;

	for (const struct iovec *buffer = buffers; buffer < buffers + buffer_count; buffer++) {
		uint64_t offset = (uintptr_t)range->iov_base + used - RAM_BASE;

		assert_true(offset <= RAM_SIZE && buffer->iov_len <= RAM_SIZE - offset);
		if (offset + buffer->iov_len > host->unmapped_from)
			break;
		if (is_write)
			memcpy(host->ram + offset, buffer->iov_base, buffer->iov_len);
		else
			memcpy(buffer->iov_base, host->ram + offset, buffer->iov_len);
		host->bytes_written += is_write ? buffer->iov_len : 0;
		host->last_buffer_size = buffer->iov_len;
		done += buffer->iov_len;
		used += buffer->iov_len;
		if (used == range->iov_len) {
			range++;
			used = 0;
		}
	}
	return done;
}

static struct plain_host *count_call(struct memory *memory, unsigned range_count)
{
	struct plain_host *host = owner_of(memory, struct plain_host, memory);

	host->calls++;
	host->ranges += range_count;
	return host;
}

static size_t read_memory(struct memory *memory, const struct iovec *buffers, unsigned buffer_count,
			  const struct iovec *ranges, unsigned range_count)
{
	return copy(count_call(memory, range_count), buffers, buffer_count, ranges, false);
}

static size_t write_memory(struct memory *memory, const struct iovec *buffers,
			   unsigned buffer_count, const struct iovec *ranges, unsigned range_count)
{
	return copy(count_call(memory, range_count), buffers, buffer_count, ranges, true);
}

static bool take_receive(struct receive_list *list, struct receive_request *request)
{
	if (list->taken == list->requests->len)
		return false;

	const struct posted_receive *posted =
		&g_array_index(list->requests, struct posted_receive, list->taken);

	*request = (struct receive_request){ list->taken++, posted->sges, posted->count };
	return true;
}

static bool next_shared(struct srq *srq, struct receive_request *request)
{
	return take_receive(&owner_of(srq, struct plain_host, srq)->shared, request);
}

static unsigned count_shared(struct srq *srq)
{
	const struct receive_list *list = &owner_of(srq, struct plain_host, srq)->shared;

	return list->requests->len - list->taken;
}

static void note_limit(struct srq *srq)
{
	owner_of(srq, struct plain_host, srq)->limit_events++;
}

static void free_region(void *region)
{
	region_close(region);
	g_free(region);
}

static void close_host(void *data)
{
	g_autofree struct plain_host *host = data;

	g_ptr_array_unref(host->regions);
	transport_destroy(host->pd.transport);
	g_array_unref(host->shared.requests);
	g_free(host->ram);
}

static uint8_t *make_noise(uint64_t seed)
{
	uint64_t *words = g_malloc(RAM_SIZE);
	struct rng rng = { seed };

	for (size_t i = 0; i < RAM_SIZE / sizeof(*words); i++)
		words[i] = rng_next(&rng);
	return (uint8_t *)words;
}

static struct plain_host *open_host(struct lab *lab, const char *port, uint8_t *ram)
{
	static const struct memory_ops memory_ops = { read_memory, write_memory };
	static const struct srq_ops srq_ops = { next_shared, count_shared, note_limit };
	struct plain_host *host = g_new(struct plain_host, 1);

	*host = (struct plain_host){
		.lab = lab,
		.port = lab_port(lab, port),
		.memory.ops = &memory_ops,
		.pd = { transport_create(adapter_of(lab_port(lab, port)->node)), &host->memory },
		.ram = ram,
		.regions = g_ptr_array_new_with_free_func(free_region),
		.unmapped_from = RAM_SIZE,
		.srq = { &srq_ops, &host->pd, ENDPOINT_SGES, 0 },
		.shared.requests = g_array_new(false, false, sizeof(struct posted_receive)),
	};
	host->key = plain_host_register(host, 0, RAM_SIZE, ALL_ACCESS)->key;
	lab_own(lab, host, close_host);
	return host;
}

struct plain_host *plain_host_open(struct lab *lab, const char *port)
{
	return open_host(lab, port, make_noise(g_str_hash(port)));
}

struct plain_host *plain_host_open_blank(struct lab *lab, const char *port)
{
	return open_host(lab, port, g_malloc0(RAM_SIZE));
}

struct region *plain_host_register(struct plain_host *host, uint64_t offset, uint64_t length,
				   unsigned access)
{
	const struct extent extent = { RAM_BASE + offset, RAM_BASE + offset, length, access };
	struct region *region = g_new(struct region, 1);

	assert_true(region_open(region, &host->pd, &extent, NULL));
	g_ptr_array_add(host->regions, region);
	return region;
}

struct region *plain_host_window(struct plain_host *host, enum ibv_mw_type type)
{
	struct region *window = g_new(struct region, 1);

	assert_true(region_open_window(window, &host->pd, type, NULL));
	g_ptr_array_add(host->regions, window);
	return window;
}

void plain_host_deregister(struct plain_host *host, struct region *region)
{
	assert_true(g_ptr_array_remove(host->regions, region));
}

static struct endpoint *endpoint_of(struct queue_pair *pair)
{
	return owner_of(pair, struct endpoint, pair);
}

static bool next_send(struct queue_pair *pair, struct send_request *request)
{
	struct endpoint *endpoint = endpoint_of(pair);

	if (endpoint->sends_taken == endpoint->sends->len)
		return false;

	const struct posted *posted =
		&g_array_index(endpoint->sends, struct posted, endpoint->sends_taken++);

	*request = posted->request;
	request->data = posted->bytes;
	return true;
}

static void free_sends(struct queue_pair *pair, unsigned count)
{
	endpoint_of(pair)->sends_freed += count;
	assert_true(endpoint_of(pair)->sends_freed <= endpoint_of(pair)->sends_taken);
}

static bool next_receive(struct queue_pair *pair, struct receive_request *request)
{
	return take_receive(&endpoint_of(pair)->receives, request);
}

static bool complete(struct queue_pair *pair, const struct ibv_wc *wc, bool is_solicited)
{
	struct endpoint *endpoint = endpoint_of(pair);
	const struct completion completion = {
		*wc, is_solicited, endpoint->completions[0]->len + endpoint->completions[1]->len
	};

	if (!endpoint->completion_room)
		return false;
	endpoint->completion_room--;
	assert_int_equal(wc->qp_num, pair->qp.number);
	g_array_append_val(endpoint->completions[!!(wc->opcode & IBV_WC_RECV)], completion);
	return true;
}

static void note_event(struct queue_pair *pair, enum ibv_event_type event)
{
	endpoint_of(pair)->events |= 1u << event;
}

static void close_endpoint(void *data)
{
	g_autofree struct endpoint *endpoint = data;

	queue_pair_close(&endpoint->pair);
	g_array_unref(endpoint->sends);
	g_array_unref(endpoint->receives.requests);
	g_array_unref(endpoint->completions[0]);
	g_array_unref(endpoint->completions[1]);
}

struct endpoint *endpoint_open(struct plain_host *host, enum ibv_qp_type type, unsigned options)
{
	static const struct queue_pair_ops ops = { next_send, free_sends, next_receive, complete,
						   note_event };
	const struct queue_pair_setup setup = {
		.ops = &ops,
		.pd = &host->pd,
		.srq = options & ENDPOINT_SHARES_RECEIVES ? &host->srq : NULL,
		.type = type,
		.max_inline = ENDPOINT_INLINE,
		.max_send_sges = ENDPOINT_SGES,
		.max_receive_sges = ENDPOINT_SGES,
		.signals_all = !(options & ENDPOINT_SIGNALS_SOME),
	};
	struct endpoint *endpoint = g_new(struct endpoint, 1);

	*endpoint = (struct endpoint){
		.host = host,
		.sends = g_array_new(false, false, sizeof(struct posted)),
		.receives.requests = g_array_new(false, false, sizeof(struct posted_receive)),
		.completions = { g_array_new(false, false, sizeof(struct completion)),
				 g_array_new(false, false, sizeof(struct completion)) },
		.completion_room = UINT_MAX,
	};
	assert_true(queue_pair_open(&endpoint->pair, &setup, NULL));
	lab_own(host->lab, endpoint, close_endpoint);
	return endpoint;
}

struct ibv_qp_attr endpoint_defaults(void)
{
	return (struct ibv_qp_attr){
		.path_mtu = IBV_MTU_1024,
		.qkey = ENDPOINT_QKEY,
		.rq_psn = IB_24_BITS - 1,
		.sq_psn = IB_24_BITS - 1,
		.qp_access_flags = ALL_ACCESS,
		.max_rd_atomic = 16,
		.max_dest_rd_atomic = 16,
		.min_rnr_timer = 12,
		.timeout = 14,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};
}

static unsigned mask_to_reach(enum ibv_qp_type type, enum ibv_qp_state state)
{
	bool is_rc = type == IBV_QPT_RC, is_ud = type == IBV_QPT_UD;

	if (state == IBV_QPS_INIT)
		return IBV_QP_PKEY_INDEX | IBV_QP_PORT |
		       (is_ud ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
	if (state == IBV_QPS_RTR)
		return (is_ud ? 0 : IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN) |
		       (is_rc ? IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER : 0);
	return IBV_QP_SQ_PSN | (is_rc ? IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
						IBV_QP_MAX_QP_RD_ATOMIC
				      : 0);
}

static void modify(struct endpoint *endpoint, const struct ibv_qp_attr *attributes, unsigned mask)
{
	g_autoptr(GError) error = NULL;

	if (!queue_pair_modify(&endpoint->pair, attributes, IBV_QP_STATE | mask, &error))
		fail_msg("%s", error->message);
}

void endpoint_raise(struct endpoint *endpoint, const struct endpoint *peer,
		    struct ibv_qp_attr attributes, enum ibv_qp_state state)
{
	attributes.port_num = attributes.ah_attr.port_num = endpoint->host->port->number;
	if (peer) {
		const union ib_gid gid = port_gid(peer->host->port);

		attributes.dest_qp_num = peer->pair.qp.number;
		attributes.ah_attr.dlid = peer->host->port->settings.lid;
		memcpy(&attributes.ah_attr.grh.dgid, &gid, sizeof(gid));
	}
	for (attributes.qp_state = IBV_QPS_INIT; attributes.qp_state <= state;
	     attributes.qp_state++)
		modify(endpoint, &attributes,
		       mask_to_reach(endpoint->pair.setup.type, attributes.qp_state));
}

void endpoint_connect(struct endpoint *a, struct endpoint *b, struct ibv_qp_attr attributes)
{
	endpoint_raise(a, b, attributes, IBV_QPS_RTS);
	endpoint_raise(b, a, attributes, IBV_QPS_RTS);
}

void endpoint_set_state(struct endpoint *endpoint, enum ibv_qp_state state)
{
	modify(endpoint, &(struct ibv_qp_attr){ .qp_state = state }, 0);
}

struct ud_address endpoint_address(const struct endpoint *endpoint)
{
	return (struct ud_address){ .lid = endpoint->host->port->settings.lid,
				    .qpn = endpoint->pair.qp.number,
				    .qkey = ENDPOINT_QKEY,
				    .gid = port_gid(endpoint->host->port) };
}

void endpoint_post(struct endpoint *endpoint, struct send_request request)
{
	size_t size =
		request.count * (request.flags & IBV_SEND_INLINE ? 1 : sizeof(struct ibv_sge));
	struct posted posted = { .request = request };

	if (size)
		memcpy(posted.bytes, request.data, size);
	g_array_append_val(endpoint->sends, posted);
	queue_pair_ring(&endpoint->pair);
}

void endpoint_post_one(struct endpoint *endpoint, struct send_request request, uint64_t offset,
		       uint32_t length)
{
	const struct ibv_sge sge = plain_host_sge(endpoint->host, offset, length);

	request.id = endpoint->sends->len;
	request.data = &sge;
	request.count = 1;
	endpoint_post(endpoint, request);
}

void endpoint_receive_list(struct endpoint *endpoint, const struct ibv_sge *sges, unsigned count)
{
	struct receive_list *list =
		endpoint->pair.setup.srq ? &endpoint->host->shared : &endpoint->receives;
	struct posted_receive posted = { .count = count };

	memcpy(posted.sges, sges, count * sizeof(*sges));
	g_array_append_val(list->requests, posted);
}

void endpoint_receive(struct endpoint *endpoint, uint64_t offset, uint32_t length)
{
	const struct ibv_sge sge = plain_host_sge(endpoint->host, offset, length);

	endpoint_receive_list(endpoint, &sge, 1);
}

static struct ibv_wc expect(struct endpoint *endpoint, bool is_receive, enum ibv_wc_status status)
{
	const GArray *completions = endpoint->completions[is_receive];

	assert_true(endpoint->polled[is_receive] < completions->len);

	struct ibv_wc wc =
		g_array_index(completions, struct completion, endpoint->polled[is_receive]++).wc;

	assert_int_equal(wc.status, status);
	return wc;
}

struct ibv_wc expect_send(struct endpoint *endpoint, enum ibv_wc_status status)
{
	return expect(endpoint, false, status);
}

struct ibv_wc expect_receive(struct endpoint *endpoint, enum ibv_wc_status status)
{
	return expect(endpoint, true, status);
}

void expect_no_completion(const struct endpoint *endpoint)
{
	assert_int_equal(endpoint->polled[0], endpoint->completions[0]->len);
	assert_int_equal(endpoint->polled[1], endpoint->completions[1]->len);
}

struct couple couple_in(struct lab *lab, enum ibv_qp_type type, struct ibv_qp_attr attributes)
{
	lab_manage(lab, NULL);

	struct endpoint *a = endpoint_open(plain_host_open(lab, "h1"), type, 0);
	struct endpoint *b = endpoint_open(plain_host_open(lab, "h2"), type, 0);

	endpoint_connect(a, b, attributes);
	return (struct couple){ lab, a, b, a->host->ram, b->host->ram };
}

struct couple couple_create(enum ibv_qp_type type)
{
	return couple_in(lab_create("chain:switches=2"), type, endpoint_defaults());
}
