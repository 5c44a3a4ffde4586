/*
 * The program's doorbell. From a ring or a completion until the packet loop next sleeps, the loop
 * looks at it on every turn, and posting costs the program no system call.
 */
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

#include "vm/verbs/device/uverbs/qp.h"

static ps_t now_ps(const struct uverbs_context *context)
{
	return node_now(&context->device->adapter->node);
}

static void ring_slot_owners(void *argument, unsigned slot)
{
	struct uverbs_context *context = argument;

	context->doorbell.rung_ps = now_ps(context);
	for (uint32_t handle = slot; handle < uverbs_handle_end(context, OBJECT_QP);
	     handle += VERBS_DOORBELL_SLOTS) {
		struct uverbs_qp *qp = uverbs_object_at(context, OBJECT_QP, handle);

		if (qp)
			queue_pair_ring(&qp->pair);
	}
}

static void answer(struct uverbs_context *context)
{
	struct verbs_doorbell *shared = context->doorbell.shared;

	if (atomic_load_explicit(&shared->words, memory_order_relaxed))
		verbs_doorbell_answer(shared, ring_slot_owners, context);
}

/* Once for all the completions of a turn, since the program may take our core when it wakes. */
static void end_nap(struct uverbs_doorbell *doorbell)
{
	if (doorbell->has_completed)
		verbs_doorbell_end_nap(doorbell->shared);
	doorbell->has_completed = false;
}

static void poll_doorbell(struct poller *poller)
{
	struct uverbs_context *context = owner_of(poller, struct uverbs_context, doorbell.poller);

	end_nap(&context->doorbell);
	answer(context);
}

static bool fall_asleep(struct poller *poller)
{
	struct uverbs_doorbell *doorbell = owner_of(poller, struct uverbs_doorbell, poller);

	end_nap(doorbell);
	verbs_doorbell_fall_asleep(doorbell->shared);
	return !atomic_load(&doorbell->shared->words);
}

static void attend(struct uverbs_context *context)
{
	struct uverbs_doorbell *doorbell = &context->doorbell;

	if (!doorbell->poller.is_polled)
		atomic_store_explicit(&doorbell->shared->asleep, 0, memory_order_relaxed);
	worker_poll(uverbs_worker(context), &doorbell->poller);
}

static void wake_up(struct watch *watch)
{
	attend(owner_of(watch, struct uverbs_context, doorbell.watch));
}

void uverbs_doorbell_note_completion(struct uverbs_context *context)
{
	if (context->doorbell.has_completed)
		return;
	context->doorbell.has_completed = true;
	attend(context);
}

void uverbs_doorbell_note_write(struct uverbs_context *context)
{
	atomic_uint *answer = &context->doorbell.shared->answer;

	if (atomic_load(answer) != VERBS_ANSWER_LANDED &&
	    atomic_exchange(answer, VERBS_ANSWER_LANDED) == VERBS_ANSWER_AWAITED)
		uverbs_doorbell_note_completion(context);
}

bool uverbs_doorbell_catch_up(struct device_file *file)
{
	struct uverbs_context *context = uverbs_context_of(file);

	answer(context);
	return context->doorbell.rung_ps == now_ps(context);
}

void uverbs_qp_show_readiness(const struct uverbs_qp *qp)
{
	const struct uverbs_context *context = qp->object.context;
	unsigned slot = qp->object.handle % VERBS_DOORBELL_SLOTS;
	_Atomic uint64_t *word = &context->doorbell.shared->unready[slot / 64];
	uint64_t bit = UINT64_C(1) << slot % 64;

	for (uint32_t handle = slot; handle < uverbs_handle_end(context, OBJECT_QP);
	     handle += VERBS_DOORBELL_SLOTS) {
		const struct uverbs_qp *sharer = uverbs_object_at(context, OBJECT_QP, handle);

		if (sharer && !uverbs_qp_takes_sends(sharer)) {
			atomic_fetch_or(word, bit);
			return;
		}
	}
	atomic_fetch_and(word, ~bit);
}

static bool give_memory(struct uverbs_doorbell *doorbell, struct device_call *call)
{
	int fd = ring_sealed_memory("doorbell", sizeof(struct verbs_doorbell));

	if (fd < 0)
		return false;
	device_call_give(call, fd, 0);

	void *shared = mmap(NULL, sizeof(struct verbs_doorbell), PROT_READ | PROT_WRITE, MAP_SHARED,
			    fd, 0);

	if (shared == MAP_FAILED)
		return false;
	doorbell->shared = shared;
	verbs_doorbell_fall_asleep(shared);
	return true;
}

bool uverbs_doorbell_open(struct uverbs_context *context, struct device_call *call)
{
	struct uverbs_doorbell *doorbell = &context->doorbell;

	*doorbell = (struct uverbs_doorbell){
		.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.watch.ready = wake_up,
		.poller = { .poll = poll_doorbell, .fall_asleep = fall_asleep },
	};
	if (doorbell->wake_fd < 0 || !give_memory(doorbell, call))
		return false;

	int copy = fcntl(doorbell->wake_fd, F_DUPFD_CLOEXEC, 0);

	if (copy < 0)
		return false;
	device_call_give(call, copy, 0);
	return worker_watch(uverbs_worker(context), doorbell->wake_fd, WATCH_EDGE, &doorbell->watch,
			    NULL);
}

void uverbs_doorbell_close(struct uverbs_context *context)
{
	struct uverbs_doorbell *doorbell = &context->doorbell;

	worker_stop_polling(&doorbell->poller);
	if (doorbell->shared)
		munmap(doorbell->shared, sizeof(*doorbell->shared));
	if (doorbell->wake_fd >= 0) {
		worker_unwatch(uverbs_worker(context), doorbell->wake_fd, &doorbell->watch);
		close(doorbell->wake_fd);
	}
}
