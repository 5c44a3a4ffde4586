/* Programs that the tests connect, stop, kill and let loose. They talk to the test in lines. */
#include <inttypes.h>
#include <rdma/ib_user_verbs.h>
#include <signal.h>

#include "verbs_kit.h"

enum {
	SCRIBBLES = 400,
	SCRIBBLED_MAPPINGS_MAX = 64,
	COMMANDS = 20000,
	COMMAND_WORDS = 40,
};

struct peer {
	uint64_t address;
	uint32_t rkey;
	struct ibv_qp *qp; /* ours, connected to it */
};

static void await_line(char *line, size_t size)
{
	CHECK(fgets(line, (int)size, stdin));
}

/* Prints our address, connects to the one that is read, and says so. */
static struct peer meet(const struct kit *kit)
{
	struct peer peer = { .qp = new_qp(kit, IBV_QPT_RC, kit->cq, NULL) };
	char line[100], *rest = line;

	printf("address %u %u %u %" PRIuPTR "\n", kit->lid, peer.qp->qp_num, kit->mr->rkey,
	       (uintptr_t)kit->bytes);
	await_line(line, sizeof(line));

	uint16_t lid = (uint16_t)strtoul(rest, &rest, 0);

	connect_qp(peer.qp, lid, (uint32_t)strtoul(rest, &rest, 0));
	peer.rkey = (uint32_t)strtoul(rest, &rest, 0);
	peer.address = strtoull(rest, &rest, 0);
	printf("connected %d\n", getpid());
	return peer;
}

static uint8_t pattern_at(size_t offset)
{
	return (uint8_t)(offset % 251 + 1);
}

/* For each line, writes the whole buffer to its peer and prints the status. */
static void writer(struct kit *kit)
{
	struct peer peer = meet(kit);
	char line[10];

	for (size_t i = 0; i < BUFFER_SIZE; i++)
		kit->bytes[i] = pattern_at(i);
	while (fgets(line, sizeof(line), stdin)) {
		post_write(peer.qp, 0, start_of(kit->mr, BUFFER_SIZE), peer.address, peer.rkey);
		printf("status %d\n", await(kit->cq).status);
	}
}

static void print_landed(const struct kit *kit)
{
	size_t landed = 0;

	while (landed < BUFFER_SIZE && kit->bytes[landed] == pattern_at(landed))
		landed++;
	printf("landed %zu\n", landed);
}

static void target(struct kit *kit)
{
	char line[10];

	meet(kit);
	await_line(line, sizeof(line));
	print_landed(kit);
}

static void trapped_target(struct kit *kit)
{
	meet(kit);
	raise(SIGTRAP);
	print_landed(kit);
}

static void greedy(struct kit *kit)
{
	struct ibv_qp_init_attr setup = {
		.send_cq = kit->cq,
		.recv_cq = kit->cq,
		.cap.max_inline_data = 1025,
		.qp_type = IBV_QPT_RC,
	};

	CHECK(!ibv_create_qp(kit->pd, &setup) && errno == EINVAL);
}

static void watcher(struct kit *kit)
{
	puts("watching");
	printf("event %s\n", ibv_event_type_str(await_event(kit)));
}

/* Small numbers get past more checks than large ones do. */
static uint32_t random_word(void)
{
	return (uint32_t)mrand48() >> (lrand48() % 4 ? 28 + lrand48() % 4 : lrand48() % 28);
}

struct mapping {
	volatile uint32_t *words;
	size_t count;
};

/* The queues and the doorbell. */
static size_t find_shared(struct mapping *mappings)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512], *rest;
	size_t count = 0;

	CHECK(maps);
	while (count < SCRIBBLED_MAPPINGS_MAX && fgets(line, sizeof(line), maps)) {
		uintptr_t low = strtoull(line, &rest, 16), high = strtoull(rest + 1, NULL, 16);

		if (strstr(line, "memfd:uverbs") || strstr(line, "memfd:doorbell"))
			mappings[count++] = (struct mapping){ (uint32_t *)low, (high - low) / 4 };
	}
	fclose(maps);
	return count;
}

/* The provider cannot be used on such queues, so this rings their doorbell by itself. */
static void ring(const struct ibv_qp *qp)
{
	struct ib_uverbs_post_send_resp response;
	const struct ib_uverbs_post_send post = { .response = (uintptr_t)&response,
						  .qp_handle = qp->handle };
	char command[sizeof(struct ib_uverbs_cmd_hdr) + sizeof(post)];
	const struct ib_uverbs_cmd_hdr header = { IB_USER_VERBS_CMD_POST_SEND, sizeof(command) / 4,
						  1 };

	memcpy(command, &header, sizeof(header));
	memcpy(command + sizeof(header), &post, sizeof(post));
	CHECK(write(qp->context->cmd_fd, command, sizeof(command)) > 0);
}

static void scribble(struct ibv_qp *const *qps, size_t qp_count)
{
	struct mapping mappings[SCRIBBLED_MAPPINGS_MAX];
	size_t count = find_shared(mappings);

	CHECK(count > 0);
	for (size_t i = 0; i < count; i++)
		for (size_t word = 0; word < mappings[i].count; word++)
			mappings[i].words[word] = random_word();
	for (size_t i = 0; i < qp_count; i++)
		ring(qps[i]);
}

/* Each round has fresh queues, since one that has failed looks no further into its requests. */
static void scribbler(struct kit *kit)
{
	srand48(1);
	CHECK(ftruncate(kit->context->cmd_fd, 0) < 0 && errno == EPERM);
	for (int round = 0; round < SCRIBBLES; round++) {
		struct ibv_cq *cq = new_cq(kit, 100);
		struct ibv_srq *srq = ibv_create_srq(
			kit->pd, &(struct ibv_srq_init_attr){ .attr = { DEPTH, 2 } });
		struct ibv_qp *qps[] = {
			new_loop(kit, IBV_QPT_RC, cq, round % 2 ? srq : NULL),
			new_loop(kit, IBV_QPT_UC, cq, NULL),
			new_loop(kit, IBV_QPT_UD, cq, NULL),
		};

		scribble(qps, COUNT_OF(qps));
		scribble(qps, COUNT_OF(qps));
		CHECK(ibv_resize_cq(cq, 200) == 0);
		for (size_t i = 0; i < COUNT_OF(qps); i++)
			CHECK(ibv_destroy_qp(qps[i]) == 0);
		CHECK(ibv_destroy_srq(srq) == 0 && ibv_destroy_cq(cq) == 0);
	}
}

/* Where a command has the address for its answer; a wild one would only crash this program. */
static size_t address_place(uint32_t command)
{
	switch (command) {
	case IB_USER_VERBS_CMD_DEALLOC_PD:
	case IB_USER_VERBS_CMD_DESTROY_AH:
	case IB_USER_VERBS_CMD_DEREG_MR:
	case IB_USER_VERBS_CMD_DEALLOC_MW:
	case IB_USER_VERBS_CMD_REQ_NOTIFY_CQ:
	case IB_USER_VERBS_CMD_MODIFY_QP:
	case IB_USER_VERBS_CMD_ATTACH_MCAST:
	case IB_USER_VERBS_CMD_DETACH_MCAST:
		return COMMAND_WORDS - 2;
	case IB_USER_VERBS_CMD_MODIFY_SRQ:
		return 6;
	default:
		return 2;
	}
}

/* Commands with random fields, most of them whole. It dies with all that they have made. */
static void babbler(struct kit *kit)
{
	unsigned accepted = 0;

	srand48(1);
	for (int i = 0; i < COMMANDS; i++) {
		bool is_extended = lrand48() % 5 == 0;
		uint16_t length = (uint16_t)(3 + lrand48() % (COMMAND_WORDS / 2 - 2));
		uint32_t words[COMMAND_WORDS];
		struct ib_uverbs_cmd_hdr header = { (uint32_t)lrand48() % 42, 2 * length, 100 };

		for (size_t word = 0; word < COMMAND_WORDS; word++)
			words[word] = lrand48() % 2 ? 0 : random_word();
		if (is_extended) {
			header.command |= IB_USER_VERBS_CMD_FLAG_EXTENDED;
			header.in_words = length - 3;
			words[4] = 8 << 16;
			words[5] = 0;
		}
		memcpy(words, &header, sizeof(header));
		memcpy(words + address_place(header.command), &kit->bytes, sizeof(kit->bytes));
		accepted += write(kit->context->cmd_fd, words, 8 * (size_t)length) > 0;
	}
	CHECK(accepted > COMMANDS / 20);
}

int main(int argc, char **argv)
{
	static const struct role roles[] = {
		ROLE(writer),  ROLE(target),	ROLE(trapped_target), ROLE(greedy),
		ROLE(watcher), ROLE(scribbler), ROLE(babbler),
	};

	return play(roles, COUNT_OF(roles), argv[1]);
}
