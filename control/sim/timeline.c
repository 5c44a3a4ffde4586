#include "control/sim/timeline.h"

enum {
	/* Of the shortest time that the run could take. */
	FIRST_SAMPLES = 64,
	/* A shorter interval would show single packets, and not a rate. */
	INTERVAL_PACKETS_MIN = 4,
	PACKET_OVERHEAD =
		sizeof(struct ib_lrh) + sizeof(struct ib_bth) + IB_ICRC_SIZE + IB_VCRC_SIZE,
};

static void take_sample(struct sim_sampler *sampler)
{
	struct sim_sample sample = { .time_ps =
					     sim_fabric_now(sampler->fabric) - sampler->origin_ps };

	for (unsigned rank = 0; rank < sampler->workload->rank_count; rank++) {
		const struct port_counters *counters = port_counters(
			sim_fabric_port(sampler->fabric, sampler->workload->ranks[rank]));

		sample.received_bytes += 4 * counters->rcv_words;
		sample.wait_s += (double)counters->xmit_wait_ps / PS_PER_S;
	}
	sampler->timeline->samples[sampler->timeline->count++] = sample;
}

static void keep_every_other(struct sim_sampler *sampler)
{
	struct sim_timeline *timeline = sampler->timeline;

	timeline->count = timeline->count / 2 + 1;
	for (size_t i = 1; i < timeline->count; i++)
		timeline->samples[i] = timeline->samples[2 * i];
	sampler->interval_ps *= 2;
}

static void tick(struct timer *timer)
{
	struct sim_sampler *sampler = owner_of(timer, struct sim_sampler, timer);

	take_sample(sampler);
	if (sampler->timeline->count > SIM_SAMPLES_MAX)
		keep_every_other(sampler);
	timer_start(sim_fabric_timers(sampler->fabric), timer,
		    ps_after(sim_fabric_now(sampler->fabric), sampler->interval_ps));
}

void sim_sampler_start(struct sim_sampler *sampler, struct sim_timeline *timeline,
		       struct sim_fabric *fabric, const struct workload *workload)
{
	struct link_rate rate = sim_fabric_port(fabric, workload->ranks[0])->cable.rate;
	uint64_t packets = workload->bytes / workload->rank_count / FIRST_SAMPLES / workload->mtu;

	*sampler = (struct sim_sampler){
		.timeline = timeline,
		.fabric = fabric,
		.workload = workload,
		.timer.fire = tick,
		.origin_ps = sim_fabric_now(fabric),
		.interval_ps = CLAMP(packets, INTERVAL_PACKETS_MIN, UINT32_MAX) *
			       link_serialise_ps(rate, workload->mtu + PACKET_OVERHEAD),
	};
	timeline->count = 0;
	tick(&sampler->timer);
}

/* The last interval takes in the remainder, which alone might be too short to show a rate. */
void sim_sampler_stop(struct sim_sampler *sampler)
{
	timer_stop(sim_fabric_timers(sampler->fabric), &sampler->timer);
	if (sampler->timeline->count > 1)
		sampler->timeline->count--;
	take_sample(sampler);
}
