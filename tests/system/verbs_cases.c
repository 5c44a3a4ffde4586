/* What the kernel promises to one program, each promise checked on a host with no peer. */
#include <pthread.h>

#include "verbs_kit.h"

static void write_to_self(const struct kit *kit, struct ibv_qp *qp, uint64_t id)
{
	post_write(qp, id, start_of(kit->mr, 8), (uintptr_t)kit->bytes + 8, kit->mr->rkey);
}

/* When a command has been answered, so has all that the device had begun. */
static void settle(const struct kit *kit)
{
	struct ibv_device_attr attributes;

	CHECK(ibv_query_device(kit->context, &attributes) == 0);
}

static void cause_notification(const struct kit *kit, struct ibv_qp *qp)
{
	CHECK(ibv_req_notify_cq(qp->send_cq, 0) == 0);
	write_to_self(kit, qp, 0);
	CHECK(await(qp->send_cq).status == IBV_WC_SUCCESS);
	settle(kit);
}

static struct ibv_cq *take_notification(const struct kit *kit)
{
	struct ibv_cq *cq;
	void *context;

	CHECK(ibv_get_cq_event(kit->channel, &cq, &context) == 0);
	ibv_ack_cq_events(cq, 1);
	return cq;
}

/* There are more than a pipe holds. With a wrong count, ibv_destroy_cq() would wait for ever. */
static void a_destroyed_cq_takes_only_its_own_unread_notifications(struct kit *kit)
{
	struct ibv_cq *doomed = new_cq(kit, 1);
	struct ibv_qp *noisy = new_loop(kit, IBV_QPT_UC, doomed, NULL);
	struct ibv_qp *quiet = new_loop(kit, IBV_QPT_UC, kit->cq, NULL);

	for (int i = 0; i < 8500; i++)
		cause_notification(kit, i == 5 || i == 8400 ? quiet : noisy);
	CHECK(take_notification(kit) == doomed);
	CHECK(ibv_destroy_qp(noisy) == 0 && ibv_destroy_cq(doomed) == 0);
	CHECK(take_notification(kit) == kit->cq && take_notification(kit) == kit->cq);
	CHECK(!is_readable(kit->channel->fd));
}

static void only_a_solicited_message_wakes_a_program_that_asks_so(struct kit *kit)
{
	struct ibv_qp *qp = new_loop(kit, IBV_QPT_RC, kit->cq, NULL);

	CHECK(ibv_req_notify_cq(kit->cq, 1) == 0);
	for (int solicits = 0; solicits <= 1; solicits++) {
		post_receive(qp, 0, start_of(kit->mr, 8));
		post(qp,
		     (struct ibv_send_wr){ .opcode = IBV_WR_SEND,
					   .send_flags = solicits ? IBV_SEND_SOLICITED : 0 },
		     start_of(kit->mr, 8));
		CHECK(await(kit->cq).opcode == IBV_WC_RECV);
		settle(kit);
		CHECK(is_readable(kit->channel->fd) == solicits);
	}
}

static void an_overrun_is_fatal_and_unread_events_go_with_their_object(struct kit *kit)
{
	struct ibv_cq *small = new_cq(kit, 1);
	struct ibv_qp *qp = new_loop(kit, IBV_QPT_RC, small, NULL);

	write_to_self(kit, qp, 1);
	write_to_self(kit, qp, 2);
	CHECK(await_event(kit) == IBV_EVENT_CQ_ERR);
	settle(kit);
	CHECK(is_readable(kit->context->async_fd));
	CHECK(ibv_destroy_qp(qp) == 0 && ibv_destroy_cq(small) == 0);
	CHECK(!is_readable(kit->context->async_fd));
}

static void a_resized_cq_keeps_its_completions_in_order(struct kit *kit)
{
	struct ibv_cq *cq = new_cq(kit, 3);
	struct ibv_qp *qp = new_loop(kit, IBV_QPT_UC, cq, NULL);

	for (uint64_t id = 0; id < 5; id++) {
		write_to_self(kit, qp, id);
		if (id < 2)
			CHECK(await(cq).wr_id == id);
	}
	CHECK(ibv_resize_cq(cq, 2) == EINVAL);
	CHECK(ibv_resize_cq(cq, 1000) == 0 && cq->cqe >= 1000);
	write_to_self(kit, qp, 5);
	for (uint64_t id = 2; id <= 5; id++)
		CHECK(await(cq).wr_id == id);
}

static void an_srq_can_be_resized_and_tells_when_it_runs_low(struct kit *kit)
{
	struct ibv_srq *srq =
		ibv_create_srq(kit->pd, &(struct ibv_srq_init_attr){ .attr = { 3, 1 } });
	struct ibv_qp *qp = new_loop(kit, IBV_QPT_RC, kit->cq, srq);
	struct ibv_srq_attr attributes = { .max_wr = 100, .srq_limit = 2 };

	for (uint64_t id = 0; id < 3; id++)
		post_receive(qp, id, start_of(kit->mr, 8));
	CHECK(ibv_modify_srq(srq, &(struct ibv_srq_attr){ .srq_limit = 4 }, IBV_SRQ_LIMIT) ==
	      EINVAL);
	CHECK(ibv_modify_srq(srq, &attributes, IBV_SRQ_MAX_WR | IBV_SRQ_LIMIT) == 0);
	CHECK(ibv_query_srq(srq, &attributes) == 0);
	CHECK(attributes.max_wr == 127 && attributes.srq_limit == 2);
	for (uint64_t id = 0; id < 2; id++) {
		CHECK(!is_readable(kit->context->async_fd));
		post(qp, (struct ibv_send_wr){ .opcode = IBV_WR_SEND }, start_of(kit->mr, 8));
		CHECK(await(kit->cq).wr_id == id);
	}
	CHECK(await_event(kit) == IBV_EVENT_SRQ_LIMIT_REACHED);
	move_to(qp, IBV_QPS_ERR);
	CHECK(await_event(kit) == IBV_EVENT_QP_LAST_WQE_REACHED);
	CHECK(ibv_destroy_srq(srq) == EBUSY);
	CHECK(ibv_destroy_qp(qp) == 0 && ibv_destroy_srq(srq) == 0);
}

static void what_is_in_use_cannot_be_destroyed(struct kit *kit)
{
	struct ibv_qp *qp = new_loop(kit, IBV_QPT_RC, kit->cq, NULL);
	struct ibv_mr *mr = ibv_reg_mr(kit->pd, kit->bytes, 64, ALL_ACCESS | IBV_ACCESS_MW_BIND);
	struct ibv_mw *window = ibv_alloc_mw(kit->pd, IBV_MW_TYPE_1);
	struct ibv_mw_bind bind = {
		.send_flags = IBV_SEND_SIGNALED,
		.bind_info = { mr, (uintptr_t)kit->bytes, 64, IBV_ACCESS_REMOTE_READ },
	};

	CHECK(ibv_bind_mw(qp, window, &bind) == 0 && await(kit->cq).status == IBV_WC_SUCCESS);
	CHECK(ibv_dereg_mr(mr) == EBUSY && ibv_destroy_cq(kit->cq) == EBUSY);
	CHECK(ibv_dealloc_mw(window) == 0 && ibv_dereg_mr(mr) == 0 && ibv_dereg_mr(kit->mr) == 0);
	CHECK(ibv_dealloc_pd(kit->pd) == EBUSY);
	CHECK(ibv_destroy_qp(qp) == 0);
	CHECK(ibv_dealloc_pd(kit->pd) == 0 && ibv_destroy_cq(kit->cq) == 0);
}

static void registration_checks_that_memory_is_there_and_writable(struct kit *kit)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	uint8_t *pages = map_memory(5 * page, PROT_READ | PROT_WRITE);

	CHECK(mprotect(pages + page, page, PROT_READ) == 0 && munmap(pages + 3 * page, page) == 0);
	CHECK(ibv_reg_mr(kit->pd, pages, 3 * page, IBV_ACCESS_REMOTE_READ));
	CHECK(!ibv_reg_mr(kit->pd, pages, 3 * page, IBV_ACCESS_LOCAL_WRITE) && errno == EFAULT);
	CHECK(!ibv_reg_mr(kit->pd, pages + 2 * page, 3 * page, 0) && errno == EFAULT);
	CHECK(!ibv_reg_mr(kit->pd, pages, SIZE_MAX, 0) && errno == EINVAL);
	CHECK(ibv_reg_mr(kit->pd, pages + 2 * page, 3 * page, IBV_ACCESS_ON_DEMAND));
}

static void memory_that_is_gone_gives_an_error_completion(struct kit *kit)
{
	struct ibv_qp *from = new_loop(kit, IBV_QPT_RC, kit->cq, NULL);
	struct ibv_qp *to = new_qp(kit, IBV_QPT_RC, kit->cq, NULL);
	void *bytes = map_memory(BUFFER_SIZE, PROT_READ | PROT_WRITE);
	struct ibv_mr *gone = ibv_reg_mr(kit->pd, bytes, BUFFER_SIZE, ALL_ACCESS);
	struct ibv_qp *sender = new_qp(kit, IBV_QPT_RC, kit->cq, NULL);

	connect_qp(to, kit->lid, sender->qp_num);
	connect_qp(sender, kit->lid, to->qp_num);
	CHECK(munmap(bytes, BUFFER_SIZE) == 0);
	post_write(from, 0, start_of(gone, 8), (uintptr_t)kit->bytes, kit->mr->rkey);
	CHECK(await(kit->cq).status == IBV_WC_LOC_PROT_ERR);
	post_write(sender, 0, start_of(kit->mr, 8), (uintptr_t)bytes, gone->rkey);
	CHECK(await(kit->cq).status == IBV_WC_REM_ACCESS_ERR);
	CHECK(await_event(kit) == IBV_EVENT_QP_ACCESS_ERR);
}

static void a_failed_queue_pair_flushes_what_is_posted_later(struct kit *kit)
{
	struct ibv_qp *qp = new_loop(kit, IBV_QPT_RC, kit->cq, NULL);

	move_to(qp, IBV_QPS_ERR);
	/* More often than the transport would look by itself. */
	for (uint64_t id = 0; id < 50; id++) {
		if (id % 5)
			post_receive(qp, id, start_of(kit->mr, 8));
		else
			write_to_self(kit, qp, id);

		struct ibv_wc wc = await(kit->cq);

		CHECK(wc.wr_id == id && wc.status == IBV_WC_WR_FLUSH_ERR);
	}
}

static void a_reset_takes_only_that_queue_pairs_completions(struct kit *kit)
{
	struct ibv_qp *reset = new_loop(kit, IBV_QPT_UC, kit->cq, NULL);
	struct ibv_qp *other = new_loop(kit, IBV_QPT_UC, kit->cq, NULL);
	struct ibv_wc wcs[2];

	for (uint64_t id = 0; id < 6; id++)
		write_to_self(kit, id % 3 == 2 ? other : reset, id);
	move_to(reset, IBV_QPS_RESET);
	CHECK(ibv_poll_cq(kit->cq, 2, wcs) == 2 && wcs[0].wr_id == 2 && wcs[1].wr_id == 5);
	CHECK(ibv_poll_cq(kit->cq, 2, wcs) == 0);
}

static void a_member_of_a_group_hears_it_until_it_detaches(struct kit *kit)
{
	struct ibv_qp *qp = new_loop(kit, IBV_QPT_UD, kit->cq, NULL);
	struct ibv_ah_attr group = {
		.grh.dgid.raw = { 0xff, 0x12, 7 }, .dlid = 0xc777, .is_global = 1, .port_num = 1
	};
	const struct ibv_send_wr request = {
		.opcode = IBV_WR_SEND,
		.wr.ud = { ibv_create_ah(kit->pd, &group), 0xffffff, QKEY },
	};

	CHECK(ibv_attach_mcast(qp, &group.grh.dgid, group.dlid) == 0);
	post_receive(qp, 0, start_of(kit->mr, 100));
	post(qp, request, start_of(kit->mr, 8));
	CHECK(await(kit->cq).byte_len == sizeof(struct ibv_grh) + 8);
	CHECK(ibv_destroy_qp(qp) == EBUSY);
	CHECK(ibv_detach_mcast(qp, &group.grh.dgid, group.dlid) == 0);
	CHECK(ibv_detach_mcast(qp, &group.grh.dgid, group.dlid) == EINVAL);
	CHECK(ibv_destroy_qp(qp) == 0);
}

static void queue_pairs_that_share_a_doorbell_slot_all_send(struct kit *kit)
{
	struct ibv_qp *first = new_loop(kit, IBV_QPT_RC, kit->cq, NULL), *last = NULL;

	for (int i = 0; i < 4096; i++)
		last = new_qp(kit, IBV_QPT_RC, kit->cq, NULL);
	write_to_self(kit, first, 1);
	CHECK(await(kit->cq).wr_id == 1);
	connect_qp(last, kit->lid, last->qp_num);
	write_to_self(kit, last, 2);
	CHECK(await(kit->cq).wr_id == 2);
}

static pthread_t first_thread;

static void *write_when_alone(void *argument)
{
	struct kit *kit = argument;
	struct ibv_qp *qp = new_loop(kit, IBV_QPT_RC, kit->cq, NULL);
	uint32_t half = BUFFER_SIZE / 2;

	pthread_join(first_thread, NULL);
	for (uint32_t i = 0; i < half; i++)
		kit->bytes[i] = (uint8_t)(i % 251);
	post_write(qp, 0, start_of(kit->mr, half), (uintptr_t)kit->bytes + half, kit->mr->rkey);
	CHECK(await(kit->cq).status == IBV_WC_SUCCESS);
	CHECK(memcmp(kit->bytes, kit->bytes + half, half) == 0);
	CHECK(ibv_reg_mr(kit->pd, kit->bytes, half, ALL_ACCESS));
	exit(EXIT_SUCCESS);
}

/* Once its first thread has ended, process_vm_readv() fails on a program, even for root. */
static void memory_is_reached_through_the_descriptor_when_the_pid_fails(struct kit *kit)
{
	pthread_t second;

	first_thread = pthread_self();
	CHECK(pthread_create(&second, NULL, write_when_alone, kit) == 0);
	pthread_exit(NULL);
}

int main(int argc, char **argv)
{
	static const struct role cases[] = {
		ROLE(a_destroyed_cq_takes_only_its_own_unread_notifications),
		ROLE(only_a_solicited_message_wakes_a_program_that_asks_so),
		ROLE(an_overrun_is_fatal_and_unread_events_go_with_their_object),
		ROLE(a_resized_cq_keeps_its_completions_in_order),
		ROLE(an_srq_can_be_resized_and_tells_when_it_runs_low),
		ROLE(what_is_in_use_cannot_be_destroyed),
		ROLE(registration_checks_that_memory_is_there_and_writable),
		ROLE(memory_that_is_gone_gives_an_error_completion),
		ROLE(a_failed_queue_pair_flushes_what_is_posted_later),
		ROLE(a_reset_takes_only_that_queue_pairs_completions),
		ROLE(a_member_of_a_group_hears_it_until_it_detaches),
		ROLE(queue_pairs_that_share_a_doorbell_slot_all_send),
		ROLE(memory_is_reached_through_the_descriptor_when_the_pid_fails),
	};

	return play(cases, COUNT_OF(cases), argv[1]);
}
