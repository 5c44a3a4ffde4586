/* Completion queues, and the channels on which they wake a program. */
#pragma once

#include "vm/verbs/device/uverbs/commands.h"

struct uverbs_cq {
	struct uverbs_object object;
	struct ring ring;
	struct uverbs_channel *channel; /* or NULL */
	uint64_t added;			/* completions, ever */
	unsigned notifications;		/* sent on the channel */
	bool ignores_overrun, has_overrun;
};

/* False if the queue has overrun. */
bool uverbs_cq_add(struct uverbs_cq *cq, const struct ibv_wc *wc, bool is_solicited);
/* Takes back the unread completions of one queue pair. */
void uverbs_cq_withdraw(struct uverbs_cq *cq, uint32_t qpn);

void uverbs_close_channels(struct uverbs_context *context);
