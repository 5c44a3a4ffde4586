#include "dataplane/node/note.h"

static const struct origin {
	const char *cause, *words;
} origins[] = {
	[PKT_AFTER_NAK] = { "nak", "retransmission (NAK)" },
	[PKT_AFTER_RNR_NAK] = { "rnr", "retransmission (RNR)" },
	[PKT_AFTER_TIMEOUT] = { "timeout", "retransmission (timeout)" },
	[PKT_AFTER_LOST_RESPONSE] = { "lost-response", "retransmission (lost response)" },
	[PKT_AFTER_REPEATED_REQUEST] = { "repeated-request", "retransmission (repeated request)" },
	[PKT_INJECTED] = { NULL, "injected" },
};

const char *note_retransmission(const struct note *note)
{
	return origins[pkt_origin_in(note->marks)].cause;
}

const char *note_effect_name(enum note_effect effect)
{
	static const char *const names[] = { "dropped", "corrupted",  "duplicated",
					     "delayed", "bit-errors", "copy" };

	return names[__builtin_ctz(effect)];
}

static void describe_effect(GString *line, const struct note *note, enum note_effect effect)
{
	if (effect == NOTE_DELAYED)
		g_string_append_printf(line, "delayed %.9g us", (double)note->delay_ps / PS_PER_US);
	else if (effect == NOTE_BIT_ERRORS)
		g_string_append_printf(line, "%u bit%s flipped", note->wrong_bits,
				       note->wrong_bits == 1 ? "" : "s");
	else
		g_string_append(line, effect == NOTE_COPY ? "copy made" : note_effect_name(effect));
}

void note_describe(GString *line, const struct note *note)
{
	const char *origin = origins[pkt_origin_in(note->marks)].words;
	const char *joint = origin ? "; " : "";

	g_string_append(line, origin ?: "");
	for (unsigned rest = note->effects; rest; rest &= rest - 1, joint = " and ") {
		g_string_append(line, joint);
		describe_effect(line, note, rest & -rest);
	}
	if (note->fault)
		g_string_append_printf(line, " by fault %u", note->fault);
	else if (note->effects)
		g_string_append(line, " by faults");
}
