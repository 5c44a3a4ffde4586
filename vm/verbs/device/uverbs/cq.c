#include "vm/verbs/device/uverbs/cq.h"

#include <errno.h>
#include <sys/stat.h>

static_assert(sizeof(struct ibv_wc) == sizeof(struct ib_uverbs_wc),
	      "the provider copies a completion as it is");

/* No command destroys one: it lasts while the program has its descriptor, or a CQ uses it. */
struct uverbs_channel {
	struct event_queue queue;
	struct watch watch;
	LIST_ENTRY(uverbs_channel) link; /* while it is open */
	unsigned users;
};

static void release_channel(struct uverbs_channel *channel)
{
	if (channel && --channel->users == 0)
		g_free(channel);
}

static void close_channel(struct watch *watch)
{
	struct uverbs_channel *channel = owner_of(watch, struct uverbs_channel, watch);

	worker_unwatch(channel->queue.worker, channel->queue.fd, watch);
	event_queue_close(&channel->queue);
	LIST_REMOVE(channel, link);
	release_channel(channel);
}

void uverbs_close_channels(struct uverbs_context *context)
{
	for (struct uverbs_channel *next, *each = LIST_FIRST(&context->channels); each;
	     each = next) {
		next = LIST_NEXT(each, link);
		close_channel(&each->watch);
	}
}

int uverbs_create_comp_channel(struct uverbs_call *call)
{
	struct worker *worker = uverbs_worker(call->context);
	g_autofree struct uverbs_channel *channel = g_new0(struct uverbs_channel, 1);
	int fd =
		event_queue_open(&channel->queue, worker, sizeof(struct ib_uverbs_comp_event_desc));

	if (fd < 0)
		return uverbs_refuse(call, errno, "cannot make a descriptor");
	channel->users = 1;
	channel->watch.ready = close_channel;
	/* The writing end of a pipe has only one event: that its last reader has gone. */
	worker_watch(worker, channel->queue.fd, WATCH_LEVEL, &channel->watch, NULL);
	LIST_INSERT_HEAD(&call->context->channels, channel, link);
	g_steal_pointer(&channel);
	device_call_give(call->system_call, fd, call->response_address);
	return 0;
}

static struct uverbs_channel *named_channel(const struct uverbs_call *call)
{
	struct uverbs_channel *channel;
	struct stat status;

	if (fstat(call->system_call->fd, &status) < 0 || !S_ISFIFO(status.st_mode))
		return NULL;
	LIST_FOREACH(channel, &call->context->channels, link)
		if (channel->queue.inode == status.st_ino)
			return channel;
	return NULL;
}

static _Atomic uint8_t *arming_of(const struct uverbs_cq *cq)
{
	return &cq->object.context->doorbell.shared->armings[cq->object.handle];
}

/* A scribbled index must not send us through millions of entries that were never made. */
static uint32_t count_unread(const struct uverbs_cq *cq)
{
	uint32_t unread = ring_unread(&cq->ring);

	return (uint32_t)MIN(unread, cq->added);
}

static int check_size(const struct uverbs_call *call, uint32_t entries)
{
	if (!entries)
		return uverbs_refuse(call, EINVAL, "cqe must be at least 1");
	return uverbs_is_within(call, "cqe", entries, UVERBS_COMPLETIONS_MAX) ? 0 : -EINVAL;
}

static int open_ring(const struct uverbs_call *call, struct ring *ring, uint32_t entries)
{
	if (!ring_open(ring, &call->context->rings, entries, sizeof(struct ib_uverbs_wc)))
		return uverbs_refuse(call, ENOMEM, "cannot map the queue: %s", g_strerror(errno));
	*(struct mminfo *)call->provider_response = ring->place;
	return 0;
}

static int create_cq(struct uverbs_call *call, const struct ib_uverbs_ex_create_cq *request)
{
	struct ib_uverbs_create_cq_resp *response = call->response;
	struct uverbs_channel *channel = named_channel(call);

	if (check_size(call, request->cqe) < 0 ||
	    !uverbs_is_within(call, "comp_vector", request->comp_vector,
			      UVERBS_COMPLETION_VECTORS - 1))
		return -EINVAL;
	if (request->comp_channel >= 0 && !channel)
		return uverbs_refuse(call, EBADF, "the channel is not of this device context");

	struct uverbs_cq *cq = uverbs_new(call, OBJECT_CQ, sizeof(*cq));

	if (!cq)
		return -ENOMEM;
	if (open_ring(call, &cq->ring, request->cqe) < 0)
		return uverbs_abandon(&cq->object, -ENOMEM);
	cq->object.user_handle = request->user_handle;
	cq->ignores_overrun = request->flags & IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN;
	atomic_store(arming_of(cq), 0);
	cq->channel = channel;
	if (channel)
		channel->users++;
	response->cq_handle = cq->object.handle;
	response->cqe = cq->ring.mask;
	return 0;
}

int uverbs_create_cq(struct uverbs_call *call)
{
	const struct ib_uverbs_create_cq *request = call->request;

	return create_cq(call, &(struct ib_uverbs_ex_create_cq){
				       .user_handle = request->user_handle,
				       .cqe = request->cqe,
				       .comp_vector = request->comp_vector,
				       .comp_channel = request->comp_channel,
			       });
}

int uverbs_create_cq_ex(struct uverbs_call *call)
{
	const struct ib_uverbs_ex_create_cq *request = call->request;
	struct ib_uverbs_ex_create_cq_resp *response = call->response;

	if (request->comp_mask || request->reserved)
		return uverbs_refuse(call, EINVAL, "comp_mask must be 0");
	if (request->flags & ~IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN)
		return uverbs_refuse(call, EOPNOTSUPP, "the flags %#x are not supported",
				     request->flags);
	response->response_length = call->response_size;
	return create_cq(call, request);
}

/* The provider keeps the program's other threads from polling meanwhile. */
int uverbs_resize_cq(struct uverbs_call *call)
{
	const struct ib_uverbs_resize_cq *request = call->request;
	struct ib_uverbs_resize_cq_resp *response = call->response;
	struct uverbs_cq *cq = uverbs_find(call, OBJECT_CQ, request->cq_handle);
	struct ring ring;

	if (!cq || check_size(call, request->cqe) < 0)
		return -EINVAL;

	uint32_t unread = count_unread(cq);

	if (request->cqe < unread)
		return uverbs_refuse(call, EINVAL, "cqe is %u, but the queue holds %u completions",
				     request->cqe, unread);
	if (open_ring(call, &ring, request->cqe) < 0)
		return -ENOMEM;
	ring_copy(&ring, &cq->ring, cq->ring.index - unread, unread);
	ring_produce(&ring, unread);
	ring_close(&cq->ring);
	cq->ring = ring;
	response->cqe = ring.mask;
	return 0;
}

/* The shim usually does this without us. */
int uverbs_req_notify_cq(struct uverbs_call *call)
{
	const struct ib_uverbs_req_notify_cq *request = call->request;
	struct uverbs_cq *cq = uverbs_find(call, OBJECT_CQ, request->cq_handle);

	if (!cq)
		return -EINVAL;
	verbs_doorbell_arm(call->context->doorbell.shared, cq->object.handle,
			   request->solicited_only);
	return 0;
}

int uverbs_destroy_cq(struct uverbs_call *call)
{
	const struct ib_uverbs_destroy_cq *request = call->request;
	struct ib_uverbs_destroy_cq_resp *response = call->response;
	const struct uverbs_cq *cq = uverbs_object_at(call->context, OBJECT_CQ, request->cq_handle);
	int result = uverbs_check_unused(call, OBJECT_CQ, request->cq_handle);

	if (result < 0)
		return result;
	if (cq->notifications)
		response->comp_events_reported =
			cq->notifications -
			event_queue_purge(&cq->channel->queue, cq->object.user_handle);
	return uverbs_destroy(call, OBJECT_CQ, request->cq_handle,
			      &response->async_events_reported);
}

void uverbs_clear_cq(struct uverbs_object *object)
{
	struct uverbs_cq *cq = (struct uverbs_cq *)object;

	ring_close(&cq->ring);
	release_channel(cq->channel);
}

static bool overrun(struct uverbs_cq *cq)
{
	if (cq->ignores_overrun)
		return true;
	if (!cq->has_overrun) {
		device_file_log(&cq->object.context->file,
				"a completion queue of %u entries has overrun", cq->ring.mask);
		uverbs_report_on(&cq->object, IBV_EVENT_CQ_ERR);
	}
	cq->has_overrun = true;
	return false;
}

/* A completion in error counts as solicited. */
static void notify(struct uverbs_cq *cq, const struct ibv_wc *wc, bool is_solicited)
{
	unsigned wanted = is_solicited || wc->status != IBV_WC_SUCCESS
				  ? VERBS_ARMED_FOR_ALL | VERBS_ARMED_FOR_SOLICITED
				  : VERBS_ARMED_FOR_ALL;

	atomic_thread_fence(memory_order_seq_cst);
	if (!(atomic_load(arming_of(cq)) & wanted))
		return;
	atomic_store(arming_of(cq), 0);
	cq->notifications += event_queue_add(
		&cq->channel->queue, &(struct ib_uverbs_comp_event_desc){ cq->object.user_handle });
}

bool uverbs_cq_add(struct uverbs_cq *cq, const struct ibv_wc *wc, bool is_solicited)
{
	if (unlikely(cq->has_overrun || ring_unread(&cq->ring) == cq->ring.mask))
		return overrun(cq);
	memcpy(ring_slot(&cq->ring, cq->ring.index), wc, sizeof(*wc));
	ring_produce(&cq->ring, 1);
	cq->added++;
	uverbs_doorbell_note_completion(cq->object.context);
	if (cq->channel)
		notify(cq, wc, is_solicited);
	return true;
}

void uverbs_cq_withdraw(struct uverbs_cq *cq, uint32_t qpn)
{
	for (uint32_t back = count_unread(cq); back; back--) {
		struct ib_uverbs_wc *wc = ring_slot(&cq->ring, cq->ring.index - back);

		if (wc->qp_num == qpn)
			__atomic_store_n(&wc->qp_num, VERBS_WITHDRAWN_QPN, __ATOMIC_RELAXED);
	}
}
