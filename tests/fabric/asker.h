/* A MAD client for tests, whose calls run the lab until the answer has come. */
#pragma once

#include "dataplane/adapter/sa_client.h"
#include "tests/fabric/lab.h"

struct asker {
	struct lab *lab;
	struct mad_client client;
	struct mad_request request;
	be64_t sm_key; /* that asker_sa() shows */
	bool is_answered;
	union mad response;
	GBytes *body; /* of the response, if that came by RMPP */

	struct sa_query query;
	enum sa_outcome outcome;
	struct sa_destination answer;
};

/* The lab owns it. */
struct asker *asker_open(struct lab *lab, const char *port);

/* A test whose state is an asker on h1, at one end of three switches with no manager. */
#define CHAIN_TEST(test) cmocka_unit_test_setup_teardown(test, asker_open_chain, asker_close_chain)
int asker_open_chain(void **state);
int asker_close_chain(void **state);

/* `path` lists the output ports, as in "\1\3". `set` is NULL, or all 64 bytes of the attribute. */
union mad directed_smp(const char *path, uint16_t attribute, uint32_t modifier, const void *set);

/* One try, of a millisecond. */
void asker_start(struct asker *asker, const union mad *mad, uint16_t lid);
/* Returns the status, or ASKER_TIMED_OUT. */
int asker_ask(struct asker *asker, union mad mad, uint16_t lid);
int asker_ask_with_body(struct asker *asker, union mad mad, GBytes *body, uint16_t lid);
int asker_smp(struct asker *asker, const char *path, uint16_t attribute, uint32_t modifier,
	      const void *set);
/* Asks the administrator. */
int asker_sa(struct asker *asker, uint8_t method, uint16_t attribute, uint64_t components,
	     const void *record, size_t size);
/* How many records its table has. */
size_t asker_count(struct asker *asker, uint16_t attribute, uint64_t components, const void *record,
		   size_t size);
/* For a call of sa_client.h that was given `query`. */
enum sa_outcome asker_await_query(struct asker *asker);

enum {
	ASKER_TIMED_OUT = -1
};
