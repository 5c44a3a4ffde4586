#include "tests/fuzz/replay.h"

#include "dataplane/dissect/describe.h"
#include "dataplane/link/inject.h"
#include "dataplane/node/marks.h"
#include "dataplane/wire/mend.h"

enum {
	STEPS_MAX = 48,
	EVENTS_PER_RUN = 400,
	FAR_OFFSET = 128,
};

struct sample {
	struct port *port;
	GByteArray *bytes;
};

struct input {
	const uint8_t *next, *end;
};

static unsigned take(struct input *input)
{
	return input->next < input->end ? *input->next++ : 0;
}

static void clear_sample(void *sample)
{
	g_byte_array_unref(((struct sample *)sample)->bytes);
}

/* A switch's own packets come from its LID, or are directed. */
static bool starts_here(const struct port *port, const struct pkt *pkt)
{
	return port->node->type == NODE_ADAPTER || pkt->vl == IB_VL_MANAGEMENT ||
	       port_has_lid(port->node->ports, be16toh(((struct ib_lrh *)pkt->bytes)->slid));
}

static bool take_sample(void *context, const struct port *port, const struct pkt *pkt)
{
	struct replay *replay = context;

	if (pkt_origin_in(pkt->marks) == PKT_INJECTED || !starts_here(port, pkt) ||
	    !replay->wants(pkt))
		return false;

	const struct sample sample = { (struct port *)port, g_byte_array_new() };

	marks_show(g_byte_array_set_size(sample.bytes, pkt->size)->data, pkt);
	g_array_append_val(replay->samples, sample);
	return replay->steals;
}

void replay_watch(struct replay *replay, struct lab *lab, bool (*wants)(const struct pkt *pkt))
{
	*replay = (struct replay){
		.lab = lab,
		.samples = g_array_new(false, false, sizeof(struct sample)),
		.wants = wants,
	};
	g_array_set_clear_func(replay->samples, clear_sample);
	lab->fabric.world.hooks.context = replay;
	lab->fabric.world.hooks.loses = take_sample;
}

void replay_run(struct replay *replay, ps_t duration_ps)
{
	ps_t end_ps = lab_now(replay->lab) + duration_ps;

	for (unsigned left = EVENTS_PER_RUN;
	     left && world_step(&replay->lab->fabric.world, end_ps);)
		left--;
}

static void resize(GByteArray *packet, unsigned size)
{
	unsigned old_size = packet->len;

	g_byte_array_set_size(packet, size);
	if (size > old_size)
		memset(packet->data + old_size, 0, size - old_size);
}

static void edit(GByteArray *packet, unsigned flags, struct input *input)
{
	for (unsigned left = flags & REPLAY_EDITS; left; left--) {
		unsigned offset = take(input) + (flags & REPLAY_FAR ? FAR_OFFSET : 0);

		packet->data[offset % packet->len] = (uint8_t)take(input);
	}
	if (flags & REPLAY_RESIZE) {
		unsigned high = take(input);

		resize(packet, (high << 8 | take(input)) % (IB_PACKET_MAX + 1));
	}
}

static void play_step(struct replay *replay, struct input *input)
{
	unsigned flags = take(input), index = take(input) % replay->samples->len;
	const struct sample sample = g_array_index(replay->samples, struct sample, index);
	g_autoptr(GByteArray) packet = g_byte_array_new();
	g_autoptr(GString) words = g_string_new(NULL);

	if (flags & REPLAY_RAW) {
		for (unsigned left = take(input); left; left--)
			g_byte_array_append(packet, &(uint8_t){ (uint8_t)take(input) }, 1);
	} else {
		g_byte_array_append(packet, sample.bytes->data, sample.bytes->len);
		edit(packet, flags, input);
	}
	if (!(flags & REPLAY_UNMENDED))
		mend_packet(packet);
	if (inject_check(packet->data, packet->len, NULL)) {
		/* An array has room to spare, which would hide a read beyond its end. */
		g_autofree uint8_t *exact = g_memdup2(packet->data, packet->len);

		describe_packet(words, exact, packet->len, NULL);
		inject_packet(sample.port, exact, packet->len);
	}
	replay_run(replay, flags & REPLAY_WAIT ? 5 * PS_PER_S : 20 * PS_PER_US);
}

void replay_play(struct replay *replay, const uint8_t *data, size_t size)
{
	struct input input = { data, data + size };

	assert(replay->samples->len);
	replay->steals = false;
	for (unsigned step = 0; step < STEPS_MAX && input.next < input.end; step++)
		play_step(replay, &input);
	replay->lab->fabric.world.hooks.loses = NULL;
	g_array_unref(replay->samples);
}
