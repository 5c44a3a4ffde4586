/* Two hosts of two rails with rdma_cm devices, and programs that write commands to them. */
#pragma once

#include "tests/fabric/lab.h"
#include "vm/verbs/ucma/address.h"
#include "vm/verbs/ucma/ucma.h"

struct app {
	struct ucma_file file;
	bool is_open, is_readable;
	struct ucma_file *named_file; /* for MIGRATE_ID */
	union {
		uint32_t number; /* a handle, or a count of events */
		struct rdma_ucm_event_resp event;
		struct rdma_ucm_query_addr_resp addresses;
		struct rdma_ucm_query_route_resp route;
		struct ib_uverbs_qp_attr qp;
		uint8_t bytes[UCMA_RESPONSE_MAX];
	} response;
};

extern struct lab *lab;
/* Two on each host. */
extern struct app *client, *other_client, *server, *other_server;

int ucma_lab_set_up(void **state);
int ucma_lab_tear_down(void **state);

void app_die(struct app *app);
int app_write(struct app *app, const void *bytes, size_t size);
int app_command(struct app *app, uint32_t number, const void *command, size_t size);

/* Such as COMMAND(client, LISTEN, listen, .id = id). */
#define COMMAND(app, NAME, type, ...) \
	app_command(app, RDMA_USER_CM_CMD_##NAME, &(struct rdma_ucm_##type){ __VA_ARGS__ }, \
		    sizeof(struct rdma_ucm_##type))

/* An IPv4 or IPv6 address. */
union ucma_address address_of(const char *host, uint16_t port);

uint32_t app_create_id(struct app *app, uint16_t port_space);
int app_bind(struct app *app, uint32_t id, union ucma_address address);
int app_resolve(struct app *app, uint32_t id, union ucma_address address);
int app_set(struct app *app, uint32_t id, uint32_t option, const void *value, uint32_t size);

/* Runs the fabric until there is an event, which must be of that type. */
const struct rdma_ucm_event_resp *app_expect(struct app *app, enum ucma_event_type type);

/* Each returns a new id: listening; with its route resolved; having asked to connect. */
uint32_t app_listen(struct app *app, uint16_t port_space, union ucma_address address);
uint32_t app_route(struct app *app, uint16_t port_space, union ucma_address address);
uint32_t app_call(struct app *app, uint16_t port_space, union ucma_address address);
