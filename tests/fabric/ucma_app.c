#include "tests/fabric/ucma_app.h"

#include <arpa/inet.h>
#include <infiniband/verbs.h>

#include "topo/model.h"

enum {
	RAILS = 2
};

struct lab *lab;
static struct app apps[4];
struct app *client = &apps[0], *other_client = &apps[1];
struct app *server = &apps[2], *other_server = &apps[3];

static struct ucma_interface add_interface(const struct topo_interface *plan)
{
	static const struct ipoib_ops no_outside;
	struct port *port = virtual_fabric_port(&lab->fabric, plan->end);
	struct ipoib_config config = { .port = port,
				       .ipv4 = { htobe32(plan->ipv4) },
				       .link_local = ipoib_link_local_for_guid(port->guid) };

	memcpy(&config.ipv6, plan->ipv6, sizeof(config.ipv6));

	struct ipoib *ipoib = ipoib_create(&config, &no_outside, NULL);

	lab_own(lab, ipoib, (GDestroyNotify)ipoib_destroy);
	return (struct ucma_interface){ ipoib, plan->ipv4_prefix, plan->ipv6_prefix,
					2 + plan->rail };
}

static void set_readable(struct ucma_file *file, bool has_events)
{
	owner_of(file, struct app, file)->is_readable = has_events;
}

static void add_host(unsigned host)
{
	struct ucma_interface interfaces[RAILS];

	for (unsigned rail = 0; rail < RAILS; rail++)
		interfaces[rail] = add_interface(&lab->topo->hosts[host].interfaces[rail]);

	struct ucma *ucma = ucma_create(interfaces, RAILS);

	lab_own(lab, ucma, (GDestroyNotify)ucma_destroy);
	for (unsigned i = 2 * host; i < 2 * host + 2; i++) {
		apps[i] = (struct app){ .is_open = true };
		ucma_open(&apps[i].file, ucma, set_readable);
		lab_own(lab, &apps[i], (GDestroyNotify)app_die);
	}
}

int ucma_lab_set_up(void **state)
{
	lab = lab_create("leaf-spine:leaves=2,spines=1,hosts=2,rails=2");
	*state = lab_manage(lab, NULL);
	add_host(0);
	add_host(1);
	lab_settle(lab);
	return 0;
}

int ucma_lab_tear_down(void **state)
{
	lab_destroy(lab);
	return 0;
}

void app_die(struct app *app)
{
	if (app->is_open)
		ucma_close(&app->file);
	app->is_open = false;
}

/* Addresses in the first page stand for memory that the program does not have. */
static bool read_memory(struct ucma_call *call, uint64_t address, void *bytes, size_t size)
{
	if (address < 4096)
		return false;
	memcpy(bytes, (const void *)(uintptr_t)address, size);
	return true;
}

int app_write(struct app *app, const void *bytes, size_t size)
{
	g_autofree void *exact = g_memdup2(bytes, size);
	struct ucma_call call = {
		.data = exact, .size = size, .named_file = app->named_file, .read = read_memory
	};
	int result = ucma_write(&app->file, &call);

	memcpy(app->response.bytes, call.response, call.response_size);
	return result;
}

int app_command(struct app *app, uint32_t number, const void *command, size_t size)
{
	struct {
		struct rdma_ucm_cmd_hdr header;
		union ucma_command command;
	} message = { .header = { number, (uint16_t)size, UCMA_RESPONSE_MAX } };

	memcpy(&message.command, command, size);
	return app_write(app, &message, sizeof(message.header) + size);
}

union ucma_address address_of(const char *host, uint16_t port)
{
	union ucma_address address = { .ib.family = strchr(host, ':') ? AF_INET6 : AF_INET };
	void *field = address.family == AF_INET ? (void *)&address.ipv4.sin_addr
						: (void *)&address.ipv6.sin6_addr;

	assert_int_equal(inet_pton(address.family, host, field), 1);
	address.ipv4.sin_port = htobe16(port);
	return address;
}

uint32_t app_create_id(struct app *app, uint16_t port_space)
{
	assert_int_equal(COMMAND(app, CREATE_ID, create_id, .uid = 1, .ps = port_space,
				 .qp_type = IBV_QPT_RC),
			 0);
	return app->response.number;
}

int app_bind(struct app *app, uint32_t id, union ucma_address address)
{
	struct rdma_ucm_bind command = { .id = id, .addr_size = sizeof(address) };

	memcpy(&command.addr, &address, sizeof(address));
	return app_command(app, RDMA_USER_CM_CMD_BIND, &command, sizeof(command));
}

int app_resolve(struct app *app, uint32_t id, union ucma_address address)
{
	struct rdma_ucm_resolve_addr command = { .id = id,
						 .timeout_ms = 2000,
						 .dst_size = sizeof(address) };

	memcpy(&command.dst_addr, &address, sizeof(address));
	return app_command(app, RDMA_USER_CM_CMD_RESOLVE_ADDR, &command, sizeof(command));
}

int app_set(struct app *app, uint32_t id, uint32_t option, const void *value, uint32_t size)
{
	return COMMAND(app, SET_OPTION, set_option, .id = id, .optname = option,
		       .optval = (uintptr_t)value, .optlen = size);
}

const struct rdma_ucm_event_resp *app_expect(struct app *app, enum ucma_event_type type)
{
	while (!app->is_readable)
		assert_true(world_step(&lab->fabric.world, PS_NEVER - 1));
	assert_int_equal(COMMAND(app, GET_EVENT, get_event, 0), 0);
	assert_int_equal(app->response.event.event, type);
	return &app->response.event;
}

uint32_t app_listen(struct app *app, uint16_t port_space, union ucma_address address)
{
	uint32_t id = app_create_id(app, port_space);

	assert_int_equal(app_bind(app, id, address), 0);
	assert_int_equal(COMMAND(app, LISTEN, listen, .id = id, .backlog = 2), 0);
	return id;
}

uint32_t app_route(struct app *app, uint16_t port_space, union ucma_address address)
{
	uint32_t id = app_create_id(app, port_space);

	assert_int_equal(app_resolve(app, id, address), 0);
	app_expect(app, UCMA_ADDR_RESOLVED);
	assert_int_equal(COMMAND(app, RESOLVE_ROUTE, resolve_route, .id = id), 0);
	app_expect(app, UCMA_ROUTE_RESOLVED);
	return id;
}

uint32_t app_call(struct app *app, uint16_t port_space, union ucma_address address)
{
	uint32_t id = app_route(app, port_space, address);
	const struct rdma_ucm_conn_param param = { .qp_num = 0x100 + id,
						   .private_data = "hello",
						   .private_data_len = 6,
						   .initiator_depth = 4,
						   .retry_count = 5,
						   .rnr_retry_count = 6,
						   .valid = 1 };

	assert_int_equal(COMMAND(app, CONNECT, connect, .id = id, .conn_param = param), 0);
	return id;
}
