#include "vm/verbs/shim/spin.h"

#include <sys/param.h>

#include "vm/verbs/shim/files.h"
#include "vm/verbs/shim/idle.h"

enum {
	HOLD_MAX_NS = 2000000,
	/* Each hold in vain doubles the rounds that it takes to believe in the pattern again. */
	ROUNDS_MIN = 2,
	DOUBTS_MAX = 12,
};

static __thread struct {
	unsigned rounds; /* in a row: a post, a write's completion, and then the peer's write */
	unsigned doubts;
	bool has_left_off; /* polling, at a write's completion */
} spin __attribute__((tls_model("initial-exec")));

void spin_note_post(struct verbs_doorbell *bell)
{
	bool is_answered = atomic_load(&bell->answer) == VERBS_ANSWER_LANDED;

	spin.rounds = is_answered && spin.has_left_off ? spin.rounds + 1 : 0;
	spin.has_left_off = false;
	if (is_answered)
		atomic_store(&bell->answer, VERBS_ANSWER_EXPECTED);
}

/* False if the peer's write does not come. */
static bool hold(int fd, struct verbs_doorbell *bell)
{
	unsigned expected = VERBS_ANSWER_EXPECTED;
	int64_t end_ns = idle_now_ns() + HOLD_MAX_NS;

	atomic_compare_exchange_strong(&bell->answer, &expected, VERBS_ANSWER_AWAITED);
	while (atomic_load(&bell->answer) == VERBS_ANSWER_AWAITED) {
		if (idle_now_ns() > end_ns)
			return false;
		idle_after_empty_poll(fd);
	}
	return true;
}

void spin_note_poll(int fd, bool found_one_write)
{
	/* A thread that polls on after its completion yields there. */
	if (spin.has_left_off)
		spin.rounds = 0;
	spin.has_left_off = found_one_write;
	if (!found_one_write || spin.rounds < (unsigned)ROUNDS_MIN << spin.doubts)
		return;

	const struct file *file = files_peek(fd);

	if (!file || !file->doorbell)
		return;
	if (hold(fd, file->doorbell)) {
		spin.doubts -= spin.doubts > 0;
	} else {
		spin.doubts = MIN(spin.doubts + 1, DOUBTS_MAX);
		spin.rounds = 0;
	}
}
