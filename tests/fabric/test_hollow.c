/* Hollow packets are the very packets that real ones would be, whoever looks at them. */
#include "dataplane/link/fault.h"
#include "dataplane/node/marks.h"
#include "dataplane/transport/hollow_memory.h"
#include "tests/fabric/endpoint.h"

enum {
	OFFSET = 13,
	LENGTH = 20 * 1024 + 701, /* the last packet needs a pad, and is too long to be inline */
};

struct bench {
	struct couple couple;
	struct hollow_memory memories[2];
	GByteArray *seen; /* every packet on every cable, and its time */
	unsigned hollow_packets;
};

static void record(void *context, const struct port *port, const struct pkt *pkt)
{
	struct bench *bench = context;
	uint8_t whole[IB_PACKET_MAX];
	ps_t now_ps = node_now(port->node);

	bench->hollow_packets += pkt_is_hollow(pkt);
	g_byte_array_append(bench->seen, (const uint8_t *)&now_ps, sizeof(now_ps));
	marks_show(whole, pkt);
	g_byte_array_append(bench->seen, whole, pkt->size - IB_VCRC_SIZE);
}

/* h1 has hollow memory, and h2 if asked. */
static void bench_open(struct bench *bench, bool is_h2_hollow)
{
	struct lab *lab = lab_create("chain:switches=2");
	struct endpoint *ends[2];

	*bench = (struct bench){ .seen = g_byte_array_new() };
	lab_manage(lab, NULL);
	lab_settle(lab);
	for (unsigned i = 0; i < 2; i++) {
		struct plain_host *host = plain_host_open(lab, i ? "h2" : "h1");

		hollow_memory_init(&bench->memories[i], i);
		if (!i || is_h2_hollow)
			host->pd.memory = &bench->memories[i].memory;
		ends[i] = endpoint_open(host, IBV_QPT_RC, 0);
	}
	endpoint_connect(ends[0], ends[1], endpoint_defaults());
	bench->couple =
		(struct couple){ lab, ends[0], ends[1], ends[0]->host->ram, ends[1]->host->ram };
	lab->fabric.world.hooks.context = bench;
	lab->fabric.world.hooks.packet = record;
}

static void bench_close(struct bench *bench)
{
	lab_destroy(bench->couple.lab);
	g_byte_array_unref(bench->seen);
}

static void transfer(struct endpoint *from, const struct endpoint *to, enum ibv_wr_opcode opcode,
		     uint32_t length)
{
	endpoint_post_one(from, request_to(to, opcode, OFFSET), OFFSET, length);
	lab_settle(from->host->lab);
	expect_send(from, IBV_WC_SUCCESS);
}

static void expect_noise_of_h1(const struct bench *bench)
{
	uint8_t noise[LENGTH];

	hollow_noise(noise, LENGTH, bench->memories[0].seed + RAM_BASE + OFFSET);
	assert_memory_equal(bench->couple.b_ram + OFFSET, noise, LENGTH);
}

static void noise_depends_only_on_its_place(void **state)
{
	uint8_t whole[64], part[sizeof(whole)];

	hollow_noise(whole, sizeof(whole), 1000);
	for (unsigned first = 0; first < 20; first++)
		for (unsigned size = 1; size < 20; size++) {
			hollow_noise(part, size, 1000 + first);
			assert_memory_equal(part, whole + first, size);
		}
	assert_memory_not_equal(whole, whole + 8, 8);
}

static void hollow_packets_have_the_bytes_and_times_of_real_ones(void **state)
{
	static const uint32_t lengths[] = { 0, 1, 9, ENDPOINT_INLINE + 1, 1024, 1025, LENGTH };
	static const enum ibv_wr_opcode opcodes[] = { IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE,
						      IBV_WR_RDMA_WRITE_WITH_IMM,
						      IBV_WR_RDMA_READ };
	struct bench benches[2];

	for (unsigned side = 0; side < 2; side++) {
		const struct couple *c = &benches[side].couple;

		bench_open(&benches[side], true);
		c->lab->fabric.world.driver.hollow_size = side ? PKT_HOLLOW_SIZE : 0;
		for (unsigned i = 0; i < G_N_ELEMENTS(lengths); i++)
			for (unsigned j = 0; j < G_N_ELEMENTS(opcodes); j++) {
				endpoint_receive(c->b, 0, LENGTH);
				transfer(c->a, c->b, opcodes[j], lengths[i]);
			}
	}
	assert_int_equal(benches[0].hollow_packets, 0);
	assert_int_equal(benches[1].hollow_packets, 3 * G_N_ELEMENTS(opcodes) * (1 + 1 + 1 + 21));
	assert_int_equal(benches[0].seen->len, benches[1].seen->len);
	assert_memory_equal(benches[0].seen->data, benches[1].seen->data, benches[0].seen->len);
	bench_close(&benches[0]);
	bench_close(&benches[1]);
}

static void real_memory_gets_the_noise(void **state)
{
	struct bench bench;

	bench_open(&bench, false);
	transfer(bench.couple.a, bench.couple.b, IBV_WR_RDMA_WRITE, LENGTH);
	expect_noise_of_h1(&bench);
	memset(bench.couple.b_ram + OFFSET, 0, LENGTH);
	transfer(bench.couple.b, bench.couple.a, IBV_WR_RDMA_READ, LENGTH);
	expect_noise_of_h1(&bench);
	assert_int_equal(bench.hollow_packets, 2 * 3 * 21);
	bench_close(&bench);
}

static void a_flipped_bit_in_a_hollow_packet_fails_the_icrc(void **state)
{
	struct bench bench;

	bench_open(&bench, false);

	struct port *port = lab_port(bench.couple.lab, "sw1:2");

	fault_add(port, &(struct fault){ .action = FAULT_CORRUPT, .share = 0.1, .rng = { 3 } });
	transfer(bench.couple.a, bench.couple.b, IBV_WR_RDMA_WRITE, LENGTH);
	expect_noise_of_h1(&bench);
	assert_true(fault_find(port, 0)->hits > 0);
	assert_int_equal(lab_drops(bench.couple.lab, DROP_BAD_ICRC), fault_find(port, 0)->hits);
	bench_close(&bench);
}

static void inline_data_stays_real(void **state)
{
	struct bench bench;
	uint8_t data[ENDPOINT_INLINE];

	bench_open(&bench, false);
	memset(data, 'x', sizeof(data));

	struct send_request request = request_to(bench.couple.b, IBV_WR_RDMA_WRITE, 0);

	request.flags = IBV_SEND_INLINE;
	request.data = data;
	request.count = sizeof(data);
	endpoint_post(bench.couple.a, request);
	lab_settle(bench.couple.lab);
	assert_memory_equal(bench.couple.b_ram, data, sizeof(data));
	bench_close(&bench);
}

static void expect_refusal(uint64_t local_offset, uint64_t remote_offset, enum ibv_wc_status status)
{
	struct bench bench;
	const struct couple *c = &bench.couple;

	bench_open(&bench, true);
	endpoint_post_one(c->a, request_to(c->b, IBV_WR_RDMA_WRITE, remote_offset), local_offset,
			  LENGTH);
	lab_settle(c->lab);
	expect_send(c->a, status);
	bench_close(&bench);
}

static void keys_still_guard_hollow_memory(void **state)
{
	expect_refusal(RAM_SIZE - 1, 0, IBV_WC_LOC_PROT_ERR);
	expect_refusal(0, RAM_SIZE - 1, IBV_WC_REM_ACCESS_ERR);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(noise_depends_only_on_its_place),
		cmocka_unit_test(hollow_packets_have_the_bytes_and_times_of_real_ones),
		cmocka_unit_test(real_memory_gets_the_noise),
		cmocka_unit_test(a_flipped_bit_in_a_hollow_packet_fails_the_icrc),
		cmocka_unit_test(inline_data_stays_real),
		cmocka_unit_test(keys_still_guard_hollow_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
