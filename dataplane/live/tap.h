/*
 * The shared memory of one capture. Each process that sends on a tapped link copies packets into a
 * ring of its own, and one reader merges the rings in time order.
 */
#pragma once

#include "dataplane/base/error.h"
#include "dataplane/base/time.h"
#include "dataplane/node/note.h"
#include "dataplane/wire/flow_control.h"

enum {
	TAP_NUMBERS = 16,      /* captures at one time */
	TAP_PACKET_MAX = 9232, /* a jumbo Ethernet frame, rounded up to whole words */
};

struct tap_options {
	unsigned number; /* below TAP_NUMBERS, and no other capture's */
	unsigned ring_count;
	unsigned point_count; /* a point is one direction of one link */
	uint64_t origin_ns;
	bool once;	   /* keep only the first sighting of each packet */
	bool lossless;	   /* hold links back while the reader lags */
	bool link_packets; /* flow control too */
};

struct tap_record {
	ps_t time_ps;
	uint32_t point;
	uint32_t size;
	struct note note;
	uint8_t bytes[]; /* with the VL of that link, and no VCRC yet */
};

struct tap;

/* What another process needs to attach. */
enum {
	TAP_FD_MEMORY,
	TAP_FD_WAKE,
	TAP_FDS,
};

bool tap_create(const struct tap_options *options, int fds[TAP_FDS], GError **error);
/* The caller keeps `fds`. */
struct tap *tap_attach(const int fds[TAP_FDS], GError **error);
void tap_detach(struct tap *tap);

/* For the one writer of `ring`. */

/* How many packets can be sent without losing a record that must be kept; UINT_MAX if none must. */
unsigned tap_room(const struct tap *tap, unsigned ring);
/* `note` tells what a fault has done to them, or is NULL. */
void tap_packets(struct tap *tap, unsigned ring, unsigned point, const struct pkt *pkts,
		 unsigned count, const struct note *note);
/* A frame from a RoCE port's Ethernet side, as it is. */
void tap_frame(struct tap *tap, unsigned ring, unsigned point, const uint8_t *frame, unsigned size);
void tap_flow_control(struct tap *tap, unsigned ring, unsigned point, struct flow_control update);

/* For whoever learns that the writer has died. The reader would wait for the rest of its batch. */
void tap_abandon(struct tap *tap, unsigned ring);

/* For the reader. */

struct tap_reader {
	void (*record)(struct tap_reader *reader, const struct tap_record *record);
	void (*lost)(struct tap_reader *reader, unsigned point, uint64_t count);
};

/*
 * Passes on, in time order, the records that no writer can still get in front of. With `is_last`,
 * the writers have gone, and it passes on all. Returns how many bytes of the rings it freed.
 */
size_t tap_read(struct tap *tap, struct tap_reader *reader, bool is_last);

/* False if there are records. Otherwise the next one makes tap_wake_fd() readable. */
bool tap_fall_asleep(struct tap *tap);
int tap_wake_fd(const struct tap *tap);
