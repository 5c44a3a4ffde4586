/* Why a group failed, in words. */
#include "dataplane/reduce/member.h"

const char *reduce_failure_text(enum reduce_failure failure)
{
	static const char *const texts[REDUCE_FAILURES] = {
		[REDUCE_OK] = "no failure",
		[REDUCE_UNSUPPORTED] =
			("in-network reduction is not supported under OpenSM, or with no manager; "
			 "use the built-in subnet manager"),
		[REDUCE_NO_MANAGER] = "the subnet manager does not answer; see `ibemu status`",
		[REDUCE_BAD_REQUEST] = "the subnet manager refused the request as invalid",
		[REDUCE_DISAGREEMENT] =
			"the group has another size or SL; give all members the same",
		[REDUCE_RANK_TAKEN] =
			"the group has a member of that rank; give each job a name of its own",
		[REDUCE_NOT_IN_PARTITION] =
			"the port is not a full member of the group's partition",
		[REDUCE_NO_RESOURCES] =
			("a switch has no room for another reduction tree, or for so many members; "
			 "use fewer groups at once"),
		[REDUCE_NO_TREE] = "no tree of switches joins the members; see `ibemu links`",
		[REDUCE_INCOMPLETE] = "not all members joined in time",
		[REDUCE_MEMBER_LEFT] = "a member has left the group, or its program has ended",
		[REDUCE_MEMBER_LOST] = "a member can no longer be reached",
		[REDUCE_MISMATCHED] = "the members gave different counts, types or operations",
		[REDUCE_STALLED] = "no result came in time; a member is late, or packets are lost",
		[REDUCE_BAD_BUFFER] = "a buffer cannot be read or written",
	};

	return failure < REDUCE_FAILURES ? texts[failure] : "unknown failure";
}

char *reduce_member_explain(const struct reduce_member *member)
{
	const struct reduce_record *record = &member->record;
	const char *text = reduce_failure_text(member->failure);

	switch (member->failure) {
	case REDUCE_INCOMPLETE:
		return g_strdup_printf("%s (%u of %u)", text, be32toh(record->joined),
				       be32toh(record->size));
	case REDUCE_MEMBER_LEFT:
	case REDUCE_MEMBER_LOST:
		return g_strdup_printf("%s (rank %u)", text, be32toh(record->culprit));
	default:
		return g_strdup(text);
	}
}
