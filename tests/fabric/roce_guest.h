/* A RoCE port in the lab, with two queues of frames in place of a guest. */
#pragma once

#include "dataplane/roce/roce.h"
#include "tests/fabric/lab.h"
#include "tests/roce_frames.h"

struct guest {
	struct lab *lab;
	struct roce *roce;
	struct port *port;
	struct mac mac;
	char ipv4[INET_ADDRSTRLEN], ipv6[INET6_ADDRSTRLEN];
	GQueue unsent, received; /* of GByteArray, as in frames.h */
	unsigned room;		 /* how many more frames it takes */
};

/* On host hN, with the addresses 198.18.0.N and fd00::N. The lab owns it. */
struct guest *guest_create(struct lab *lab, unsigned number);
/* Asks for an address by ARP, so that every interface learns the guest's, and settles the lab. */
void guest_ask(struct guest *guest, const char *ipv4);
/* Each learns the other's MAC, and forgets the frames that it has had. */
void guests_meet(struct guest *a, struct guest *b);

/* Takes over the frame. */
void guest_send(struct guest *guest, struct mac to, GByteArray *frame);
/* RC packets over IPv4, with PSNs from 0. */
void guest_send_many(struct guest *from, const struct guest *to, unsigned count, unsigned size);
void guest_give_room(struct guest *guest, unsigned frames);

/* The oldest frame received, which there must be. */
GByteArray *guest_take(struct guest *guest);
/* The same, which must be RoCEv2 between those addresses, with a right ICRC. */
GByteArray *guest_take_roce(struct guest *guest, const char *from, const char *to);

uint64_t guest_count(const struct guest *guest, enum roce_counter counter);
/* Those of its IPoIB interface too. */
uint64_t guest_drops(const struct guest *guest);
