/*
 * Neighbour discovery on behalf of GIDs. Given an adapter's GID by hand, the outside solicits it as
 * an IPv6 address, which no interface has. We answer if the administrator has a path to it.
 */
#include "dataplane/ipoib/discovery.h"
#include "dataplane/roce/internal.h"

struct neighbor_frame {
	struct ethernet_header link;
	struct neighbor_message message;
} WIRE;

/* A probe for a duplicate is left alone: the outside may take its port's GID. */
static bool is_solicitation(const struct neighbor_frame *frame, size_t size)
{
	return frame->link.type == htobe16(ETHERTYPE_IPV6) &&
	       discovery_is_question(&frame->message, size - sizeof(frame->link));
}

static void advertise(struct roce *roce, const struct neighbor_frame *asked, struct mac mac)
{
	const struct neighbor_frame answer = {
		.link = { asked->link.source, mac, htobe16(ETHERTYPE_IPV6) },
		.message = discovery_answer(&asked->message, mac),
	};

	delivery_add(roce, (const uint8_t *)&answer, sizeof(answer));
}

bool proxy_answer(struct roce *roce)
{
	const struct neighbor_frame *asked = (const struct neighbor_frame *)roce->sender.frame;

	if (!is_solicitation(asked, roce->sender.size) ||
	    !roce_may_be_gid(roce, asked->message.target))
		return false;

	union ib_gid gid = gid_of_ip(asked->message.target);
	struct mac mac = ipoib_mac_for_guid(be64toh(gid.guid));

	if (peers_path(roce, &gid))
		advertise(roce, asked, mac);
	/* The outside checks on a neighbour by unicast, to a MAC that IPoIB may not know. */
	return mac_to_number(asked->link.destination) == mac_to_number(mac) &&
	       !ipoib_resolve(roce->ipoib, mac);
}
