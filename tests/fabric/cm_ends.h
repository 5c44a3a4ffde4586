/* Connection managers on h1 and h2, with consumers that write down what happens. */
#pragma once

#include "dataplane/cm/cm.h"
#include "tests/fabric/lab.h"

#define SERVICE UINT64_C(0x01061c06)

struct end {
	struct cm_connection *connection;
	GString *events; /* such as "reply disconnected " */
	unsigned status;
	uint8_t data[CM_SIDR_REQ_DATA_SIZE];
	size_t data_size;
};

struct cm_lab {
	struct lab *lab;
	struct port *port1, *port2;
	struct cm *cm1, *cm2;
	struct ib_path_record path; /* from h1 to h2 */
	enum cm_verdict verdict;    /* on requests for SERVICE */
	GPtrArray *ends;	    /* all of them, which last as long as the lab */
	GPtrArray *requests;	    /* the passive ones */
	GString *wire;		    /* what was sent: "REQ> REP< ", where > is from h1 */
	GArray *mads;		    /* the same, as union mad */
	const char *to_lose;	    /* the next message that is lost, such as "REP<" */
	/* Optional: what the consumers do next. A request comes with no event. */
	void (*react)(struct end *end, const struct cm_event *event);
};

extern struct cm_lab cm_lab;

void cm_lab_adopt(struct lab *lab);
int cm_lab_set_up(void **state);
int cm_lab_tear_down(void **state);

/* From h1. */
struct end *end_connect(enum cm_transport transport, uint64_t service_id, struct cm_terms terms,
			struct cm_data data);
void end_release(struct end *end);

/* The CM's message in a packet, or false. */
bool cm_lab_unpack(const struct pkt *pkt, union mad *mad);

/* Compares a record with what is wanted, and empties it. */
#define assert_record(record, wanted) \
	do { \
		assert_string_equal((record)->str, wanted); \
		g_string_truncate(record, 0); \
	} while (0)
