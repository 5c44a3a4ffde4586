/*
 * The main hook on libibverbs. Polling and posting go through tables of functions in each context,
 * so ibv_open_device() wraps those of the rxe provider: to pause, to ring, and to avoid its bugs.
 */
#include "vm/verbs/shim/provider.h"

#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <link.h>

#include "vm/verbs/shim/device.h"
#include "vm/verbs/shim/hook.h"
#include "vm/verbs/shim/idle.h"
#include "vm/verbs/shim/spin.h"

enum {
	INLINE_BYTES_MAX = 4096, /* above any limit that a queue pair is given */
	NESTED_BATCHES_MAX = 8,
};

/* Every emulated context has the same provider, and so the same functions. */
static struct {
	int (*_Atomic poll_cq)(struct ibv_cq *, int, struct ibv_wc *);
	int (*_Atomic post_recv)(struct ibv_qp *, struct ibv_recv_wr *, struct ibv_recv_wr **);
	struct ibv_cq_ex *(*_Atomic create_cq_ex)(struct ibv_context *,
						  struct ibv_cq_init_attr_ex *);
	struct ibv_qp *(*_Atomic create_qp_ex)(struct ibv_context *, struct ibv_qp_init_attr_ex *);
	int (*_Atomic start_poll)(struct ibv_cq_ex *, struct ibv_poll_cq_attr *);
	void (*_Atomic end_poll)(struct ibv_cq_ex *);
} rxe;

/* The queues whose batch this thread's next_poll() has ended, ahead of its end_poll(). */
static __thread struct {
	const struct ibv_cq_ex *queues[NESTED_BATCHES_MAX];
	unsigned count;
} drained __attribute__((tls_model("initial-exec")));

static void note_poll(const struct ibv_context *context, bool is_empty)
{
	if (is_empty)
		idle_after_empty_poll(context->cmd_fd);
	else
		idle_end();
}

static int without_withdrawn(struct ibv_wc *completions, int count)
{
	int kept = 0;

	for (int i = 0; i < count; i++)
		if (completions[i].qp_num != VERBS_WITHDRAWN_QPN)
			completions[kept++] = completions[i];
	return kept;
}

static int poll_cq(struct ibv_cq *cq, int room, struct ibv_wc *completions)
{
	int count = 0, found, kept;

	do {
		found = rxe.poll_cq(cq, room - count, completions + count);
		kept = without_withdrawn(completions + count, found);
		count += kept;
	} while (kept < found);
	spin_note_poll(cq->context->cmd_fd, count == 1 && completions->status == IBV_WC_SUCCESS &&
						    completions->opcode == IBV_WC_RDMA_WRITE);
	note_poll(cq->context, count == 0);
	return count;
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *requests, struct ibv_recv_wr **bad)
{
	int error = rxe.post_recv(qp, requests, bad);
	const struct file *file = files_peek(qp->context->cmd_fd);

	/* Either the server sees the request after it asks, or this sees that it has asked. */
	atomic_thread_fence(memory_order_seq_cst);
	if (file && file->doorbell && file->doorbell->wants_receives)
		device_ring(file, qp->handle);
	return error;
}

static bool forget_drained(const struct ibv_cq_ex *cq)
{
	for (unsigned i = 0; i < drained.count; i++) {
		if (drained.queues[i] == cq) {
			drained.queues[i] = drained.queues[--drained.count];
			return true;
		}
	}
	return false;
}

static int start_batch(struct ibv_cq_ex *cq, struct ibv_poll_cq_attr *attributes)
{
	int error;

	while (!(error = rxe.start_poll(cq, attributes)) &&
	       ibv_wc_read_qp_num(cq) == VERBS_WITHDRAWN_QPN)
		rxe.end_poll(cq);
	return error;
}

static int start_poll(struct ibv_cq_ex *cq, struct ibv_poll_cq_attr *attributes)
{
	int error = start_batch(cq, attributes);

	forget_drained(cq);
	note_poll(cq->context, error == ENOENT);
	return error;
}

/*
 * When the provider's next_poll() finds nothing, its end_poll() then overruns the queue (before
 * version 55) or unlocks it twice (before 59). A batch for each completion is right in all.
 */
static int next_poll(struct ibv_cq_ex *cq)
{
	if (!forget_drained(cq))
		rxe.end_poll(cq);

	int error = start_batch(cq, &(struct ibv_poll_cq_attr){ 0 });

	if (error) {
		/* A list that is full holds queues whose end_poll() the program left out. */
		drained.count %= NESTED_BATCHES_MAX;
		drained.queues[drained.count++] = cq;
	}
	return error;
}

static void end_poll(struct ibv_cq_ex *cq)
{
	if (!forget_drained(cq))
		rxe.end_poll(cq);
}

static struct ibv_cq_ex *create_cq_ex(struct ibv_context *context,
				      struct ibv_cq_init_attr_ex *attributes)
{
	uint64_t asked = attributes->wc_flags;

	attributes->wc_flags |= IBV_WC_EX_WITH_QP_NUM;

	struct ibv_cq_ex *cq = rxe.create_cq_ex(context, attributes);

	attributes->wc_flags = asked;
	if (!cq)
		return NULL;
	rxe.start_poll = cq->start_poll;
	rxe.end_poll = cq->end_poll;
	cq->start_poll = start_poll;
	cq->next_poll = next_poll;
	cq->end_poll = end_poll;
	return cq;
}

/* Before version 64, the provider's own posts a length of 0. */
static void set_inline_data_list(struct ibv_qp_ex *qp, size_t count,
				 const struct ibv_data_buf *pieces)
{
	char bytes[INLINE_BYTES_MAX];
	size_t size = 0;

	for (size_t i = 0; i < count; i++) {
		if (pieces[i].length > sizeof(bytes) - size) {
			/* The provider refuses this length before it copies anything. */
			size = SIZE_MAX;
			break;
		}
		memcpy(bytes + size, pieces[i].addr, pieces[i].length);
		size += pieces[i].length;
	}
	qp->wr_set_inline_data(qp, bytes, size);
}

static struct ibv_qp *create_qp_ex(struct ibv_context *context,
				   struct ibv_qp_init_attr_ex *attributes)
{
	struct ibv_qp *qp = rxe.create_qp_ex(context, attributes);

	/* An extended queue pair starts with the plain one. */
	if (qp && (attributes->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS))
		((struct ibv_qp_ex *)qp)->wr_set_inline_data_list = set_inline_data_list;
	return qp;
}

static void wrap(struct ibv_context *context)
{
	struct verbs_context *extended = verbs_get_ctx(context);

	rxe.poll_cq = context->ops.poll_cq;
	rxe.post_recv = context->ops.post_recv;
	context->ops.poll_cq = poll_cq;
	context->ops.post_recv = post_recv;
	if (!extended)
		return;
	rxe.create_cq_ex = extended->create_cq_ex;
	rxe.create_qp_ex = extended->create_qp_ex;
	extended->create_cq_ex = create_cq_ex;
	extended->create_qp_ex = create_qp_ex;
}

static int match_library(struct dl_phdr_info *library, size_t size, void *path)
{
	const char *slash = strrchr(library->dlpi_name, '/');

	if (!slash || strncmp(slash, "/libibverbs", strlen("/libibverbs")) != 0)
		return 0;
	*(const char **)path = library->dlpi_name;
	return 1;
}

/* RTLD_NEXT does not see a libibverbs that came in with a plug-in, as UCX's and Python's do. */
static void *find_in_plugin(const char *name)
{
	const char *path = NULL;
	void *library = dl_iterate_phdr(match_library, &path)
				? dlopen(path, RTLD_LAZY | RTLD_NOLOAD)
				: NULL;
	void *function = library ? dlsym(library, name) : NULL;

	if (library)
		dlclose(library);
	return function;
}

void *provider_find(const char *name)
{
	void *function = dlsym(RTLD_NEXT, name);

	if (!function)
		function = find_in_plugin(name);
	if (!function)
		errno = ENOSYS;
	return function;
}

HOOK(struct ibv_context *, ibv_open_device, struct ibv_device *device)
{
	typeof(ibv_open_device) *open_device = provider_find("ibv_open_device");

	if (!open_device)
		return NULL;

	struct ibv_context *context = open_device(device);

	if (context && files_peek(context->cmd_fd))
		wrap(context);
	return context;
}
