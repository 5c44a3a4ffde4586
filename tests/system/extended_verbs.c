/*
 * Uses the parts of the extended API in which the rxe provider has bugs, on a queue pair that is
 * connected to itself. It prints what it receives.
 */
#include <infiniband/verbs.h>
#include <stdio.h>

enum {
	MESSAGE_COUNT = 2,
	MESSAGE_BYTES = 64,
	ROUNDS = 20, /* enough to wrap every ring */
};

static struct {
	char received[MESSAGE_COUNT][MESSAGE_BYTES];
	char text[16];
} memory = { .text = "scatter list" };

static struct ibv_qp *create_qp(struct ibv_pd *pd, struct ibv_cq_ex *cq)
{
	struct ibv_qp_init_attr_ex wanted = {
		.qp_type = IBV_QPT_UC,
		.send_cq = ibv_cq_ex_to_cq(cq),
		.recv_cq = ibv_cq_ex_to_cq(cq),
		.cap = { 4, 4, 2, 1, MESSAGE_BYTES },
		.sq_sig_all = 1,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.pd = pd,
		.send_ops_flags = IBV_QP_EX_WITH_SEND,
	};

	return ibv_create_qp_ex(pd->context, &wanted);
}

static int modify(struct ibv_qp *qp, struct ibv_qp_attr attributes, int mask)
{
	return ibv_modify_qp(qp, &attributes, IBV_QP_STATE | mask);
}

static int connect_to_itself(struct ibv_qp *qp)
{
	struct ibv_port_attr port;

	return ibv_query_port(qp->context, 1, &port) ||
	       modify(qp, (struct ibv_qp_attr){ .qp_state = IBV_QPS_INIT, .port_num = 1 },
		      IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS) ||
	       modify(qp,
		      (struct ibv_qp_attr){ .qp_state = IBV_QPS_RTR,
					    .path_mtu = IBV_MTU_1024,
					    .dest_qp_num = qp->qp_num,
					    .ah_attr = { .dlid = port.lid, .port_num = 1 } },
		      IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN) ||
	       modify(qp, (struct ibv_qp_attr){ .qp_state = IBV_QPS_RTS }, IBV_QP_SQ_PSN);
}

static int post_receive(struct ibv_qp *qp, uint32_t lkey, unsigned index)
{
	struct ibv_sge piece = { (uintptr_t)memory.received[index], MESSAGE_BYTES, lkey };
	struct ibv_recv_wr *refused, request = { .wr_id = index, .sg_list = &piece, .num_sge = 1 };

	return ibv_post_recv(qp, &request, &refused);
}

static int post_sends(struct ibv_qp_ex *qp, uint32_t lkey)
{
	char first[] = "inline ", second[] = "list";
	const struct ibv_data_buf inline_pieces[] = { { first, 7 }, { second, 4 } };
	const struct ibv_sge pieces[] = { { (uintptr_t)memory.text, 8, lkey },
					  { (uintptr_t)memory.text + 8, 4, lkey } };

	ibv_wr_start(qp);
	ibv_wr_send(qp);
	ibv_wr_set_inline_data_list(qp, 2, inline_pieces);
	ibv_wr_send(qp);
	ibv_wr_set_sge_list(qp, 2, pieces);
	return ibv_wr_complete(qp);
}

/* Returns how many completions there were. */
static unsigned drain(struct ibv_cq_ex *cq)
{
	unsigned count = 0;

	if (ibv_start_poll(cq, &(struct ibv_poll_cq_attr){ 0 }))
		return 0;
	do {
		count++;
		if (cq->status != IBV_WC_SUCCESS)
			puts(ibv_wc_status_str(cq->status));
		else if (ibv_wc_read_opcode(cq) == IBV_WC_RECV)
			printf("%.*s\n", (int)ibv_wc_read_byte_len(cq), memory.received[cq->wr_id]);
	} while (ibv_next_poll(cq) == 0);
	ibv_end_poll(cq);
	return count;
}

int main(void)
{
	struct ibv_context *context = ibv_open_device(ibv_get_device_list(NULL)[0]);
	struct ibv_pd *pd = ibv_alloc_pd(context);
	struct ibv_mr *mr = ibv_reg_mr(pd, &memory, sizeof(memory), IBV_ACCESS_LOCAL_WRITE);
	struct ibv_cq_ex *cq = ibv_create_cq_ex(
		context,
		&(struct ibv_cq_init_attr_ex){ .cqe = 7, .wc_flags = IBV_WC_EX_WITH_BYTE_LEN });
	struct ibv_qp *qp = create_qp(pd, cq);
	unsigned count = 0;

	if (connect_to_itself(qp))
		return 1;
	for (unsigned round = 1; round <= ROUNDS; round++) {
		if (post_receive(qp, mr->lkey, 0) || post_receive(qp, mr->lkey, 1) ||
		    post_sends(ibv_qp_to_qp_ex(qp), mr->lkey))
			return 1;
		while (count < round * 2 * MESSAGE_COUNT)
			count += drain(cq);
	}
	printf("%u completions\n", count + drain(cq));
	return 0;
}
