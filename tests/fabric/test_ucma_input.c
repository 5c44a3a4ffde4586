/* The rdma_cm device, given commands that no library would write. */
#include <errno.h>
#include <infiniband/verbs.h>

#include "dataplane/base/rng.h"
#include "tests/fabric/ucma_app.h"

static struct rng rng;

static int write_header(uint32_t number, uint16_t in, uint16_t out, size_t size)
{
	struct rdma_ucm_cmd_hdr message[64] = { { number, in, out } };

	return app_write(client, message, size);
}

static void each_wrong_size_and_number_has_linux_s_error(void **state)
{
	assert_int_equal(write_header(RDMA_USER_CM_CMD_LISTEN, 8, 0, 7), -EINVAL);
	assert_int_equal(write_header(RDMA_USER_CM_CMD_LISTEN, 8, 0, 15), -EINVAL);
	assert_int_equal(write_header(RDMA_USER_CM_CMD_LISTEN, 4, 0, 16), -EINVAL);
	assert_int_equal(write_header(RDMA_USER_CM_CMD_LISTEN, 8, 0, 16), -ENOENT);
	assert_int_equal(write_header(RDMA_USER_CM_CMD_CREATE_ID, 24, 3, 32), -ENOSPC);
	assert_int_equal(write_header(RDMA_USER_CM_CMD_GET_OPTION, 24, 0, 32), -ENOSYS);
	assert_int_equal(write_header(UINT32_MAX, 0, 0, 8), -EINVAL);
}

static void private_data_and_options_must_fit(void **state)
{
	uint32_t id = app_route(client, RDMA_PS_TCP, address_of("198.18.0.2", 1));
	struct rdma_ucm_conn_param param = { .private_data_len = 57, .valid = 1 };

	assert_int_equal(COMMAND(client, CONNECT, connect, .id = id, .conn_param = param), -EINVAL);
	param.private_data_len--;
	assert_int_equal(COMMAND(client, CONNECT, connect, .id = id, .conn_param = param), 0);
	assert_int_equal(COMMAND(client, REJECT, reject, .id = id, .private_data_len = 149),
			 -EINVAL);
	assert_int_equal(app_set(client, id, RDMA_OPTION_ID_TOS, NULL, 1), -EFAULT);
	assert_int_equal(app_set(client, id, RDMA_OPTION_ID_TOS, &param, UINT32_MAX), -EINVAL);
	assert_int_equal(app_set(client, id, 99, &param, 1), -ENOSYS);
}

static union ucma_address some_address(void)
{
	static const char *const hosts[] = { "0.0.0.0",	   "::",	  "127.0.0.1",
					     "198.18.0.1", "198.18.0.2",  "198.18.64.2",
					     "2001:2::2",  "198.18.0.99", "239.1.2.3" };
	union ucma_address address = address_of(hosts[rng_below(&rng, G_N_ELEMENTS(hosts))],
						(uint16_t)rng_below(&rng, 2));

	if (!rng_below(&rng, 10))
		address.ib = (struct ucma_ib_address){ .family = AF_IB,
						       .gid = port_gid(lab_port(lab, "h2/ib0:1")) };
	return address;
}

/* Plausible enough to get somewhere, before it is damaged. */
static union ucma_command some_command(uint32_t number, uint32_t id)
{
	static const uint16_t spaces[] = { RDMA_PS_TCP, RDMA_PS_TCP, RDMA_PS_UDP, RDMA_PS_IB,
					   RDMA_PS_IPOIB };
	const struct rdma_ucm_conn_param param = { .qp_num = rng_below(&rng, 99),
						   .valid = rng_below(&rng, 3) != 0 };
	const union ucma_address address = some_address();
	union ucma_command command;

	memset(&command, 0, sizeof(command));
	switch (number) {
	case RDMA_USER_CM_CMD_CREATE_ID:
		command.create_id = (struct rdma_ucm_create_id){ .uid = 1,
								 .ps = spaces[rng_below(&rng, 5)],
								 .qp_type = rng_below(&rng, 5) };
		break;
	case RDMA_USER_CM_CMD_BIND:
		command.bind = (struct rdma_ucm_bind){ .id = id, .addr_size = sizeof(address) };
		memcpy(&command.bind.addr, &address, sizeof(address));
		break;
	case RDMA_USER_CM_CMD_RESOLVE_IP:
		command.resolve_ip =
			(struct rdma_ucm_resolve_ip){ .id = id, .dst_addr = address.ipv6 };
		break;
	case RDMA_USER_CM_CMD_JOIN_IP_MCAST:
		command.join_ip_mcast =
			(struct rdma_ucm_join_ip_mcast){ .id = id, .addr = address.ipv6 };
		break;
	case RDMA_USER_CM_CMD_CONNECT:
		command.connect = (struct rdma_ucm_connect){ .id = id, .conn_param = param };
		break;
	case RDMA_USER_CM_CMD_ACCEPT:
		command.accept =
			(struct rdma_ucm_accept){ .id = id, .uid = 1, .conn_param = param };
		break;
	default:
		/* The rest have their id first, or after the response's address. */
		command.listen.id = command.query.id = id;
		command.query.option = rng_below(&rng, 4);
	}
	return command;
}

static void write_at_random(struct app *app, unsigned *successes)
{
	uint32_t number = rng_below(&rng, RDMA_USER_CM_CMD_JOIN_MCAST + 1);
	union ucma_command command = some_command(number, rng_below(&rng, 12));

	/* Its pointer is the only one that is followed here. */
	if (number == RDMA_USER_CM_CMD_SET_OPTION)
		return;
	for (unsigned flips = rng_below(&rng, 4) ? 0 : 8; flips; flips--)
		((uint8_t *)&command)[rng_below(&rng, sizeof(command))] = (uint8_t)rng_next(&rng);
	successes[number] += !app_command(app, number, &command, sizeof(command));
}

/* It starts with requests under way, which chance alone would seldom bring about. */
static void play_a_round(unsigned *successes)
{
	struct app *const apps[] = { client, other_client, server, other_server };

	app_listen(server, RDMA_PS_TCP, address_of("0.0.0.0", 1));
	app_listen(other_server, RDMA_PS_UDP, address_of("::", 1));
	app_call(client, RDMA_PS_TCP, address_of("198.18.0.2", 1));
	app_call(other_client, RDMA_PS_UDP, address_of("2001:2::2", 1));
	for (unsigned step = 0; step < 3000; step++) {
		unsigned index = rng_below(&rng, G_N_ELEMENTS(apps));

		apps[index]->named_file = &apps[index ^ 1]->file;
		write_at_random(apps[index], successes);
		if (step % 16 == 0)
			lab_run(lab, 10 * PS_PER_MS);
	}
	for (unsigned i = 0; i < G_N_ELEMENTS(apps); i++)
		ucma_close(&apps[i]->file);
	lab_run(lab, 10 * PS_PER_S);
}

/* Tearing down checks that no id, port or membership is left. */
static void random_commands_leave_nothing_behind(void **state)
{
	unsigned successes[RDMA_USER_CM_CMD_JOIN_MCAST + 1] = { 0 };

	rng = (struct rng){ 1 };
	for (unsigned round = 0; round < 200; round++)
		play_a_round(successes);
	assert_true(successes[RDMA_USER_CM_CMD_ACCEPT] > 0);
	assert_true(successes[RDMA_USER_CM_CMD_LEAVE_MCAST] > 0);
}

#define UCMA_TEST(name) cmocka_unit_test_setup_teardown(name, ucma_lab_set_up, ucma_lab_tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		UCMA_TEST(each_wrong_size_and_number_has_linux_s_error),
		UCMA_TEST(private_data_and_options_must_fit),
		UCMA_TEST(random_commands_leave_nothing_behind),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
