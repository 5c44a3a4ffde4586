#include "dataplane/ipoib/listeners.h"

#include <string.h>

enum {
	IGMP_V1_REPORT = 0x12,
	IGMP_V2_REPORT = 0x16,
	IGMP_V2_LEAVE = 0x17,
	IGMP_V3_REPORT = 0x22,
	MLD_V1_REPORT = 131,
	MLD_V1_DONE = 132,
	MLD_V2_REPORT = 143,

	/* Where the one group of an older message is. */
	IGMP_GROUP_OFFSET = 4,
	MLD_GROUP_OFFSET = 8,

	/* Beyond this many, a group counts as wanted from any source. */
	SOURCES_MAX = 256,
};

/* RFC 3376, section 4.2.12; RFC 3810 has the same. */
enum record_type {
	MODE_IS_INCLUDE = 1,
	MODE_IS_EXCLUDE,
	CHANGE_TO_INCLUDE,
	CHANGE_TO_EXCLUDE,
	ALLOW_NEW_SOURCES,
	BLOCK_OLD_SOURCES,
};

struct report_header {
	uint8_t type, reserved[5];
	be16_t record_count;
} WIRE;

/* The group follows, then its sources, then the auxiliary words. */
struct record_header {
	uint8_t type, auxiliary_words;
	be16_t source_count;
} WIRE;

struct record {
	unsigned type, source_count, address_size;
	const uint8_t *addresses; /* the group and its sources */
};

/* The fabric cannot filter by source. They are kept only to know when the last one has gone. */
struct interest {
	struct in6_addr group;
	bool any_source;
	GArray *sources;
};

static struct in6_addr address_at(const struct record *record, unsigned index)
{
	struct in6_addr address = ip_map_ipv4(0);

	memcpy(address.s6_addr + sizeof(address) - record->address_size,
	       record->addresses + (size_t)index * record->address_size, record->address_size);
	return address;
}

/* In an array whose elements begin with an address. Its length if there is none. */
static unsigned find(GArray *array, const struct in6_addr *address)
{
	size_t stride = g_array_get_element_size(array);
	unsigned index = 0;

	while (index < array->len && memcmp(array->data + index * stride, address, 16) != 0)
		index++;
	return index;
}

static void set_source(struct interest *interest, struct in6_addr source, bool wanted)
{
	GArray *sources = interest->sources;
	unsigned index = find(sources, &source);

	if (!wanted && index < sources->len)
		g_array_remove_index_fast(sources, index);
	else if (wanted && index == SOURCES_MAX)
		interest->any_source = true;
	else if (wanted && index == sources->len)
		g_array_append_val(sources, source);
}

static void update(struct interest *interest, const struct record *record)
{
	if (record->type <= CHANGE_TO_EXCLUDE)
		interest->any_source =
			record->type == MODE_IS_EXCLUDE || record->type == CHANGE_TO_EXCLUDE;
	/* MODE_IS_INCLUDE may be split over several reports, so it only adds. */
	if (interest->any_source || record->type == CHANGE_TO_INCLUDE)
		g_array_set_size(interest->sources, 0);
	for (unsigned i = 1; i <= record->source_count && !interest->any_source; i++)
		set_source(interest, address_at(record, i), record->type != BLOCK_OLD_SOURCES);
}

static bool is_wanted(const struct interest *interest)
{
	return interest->any_source || interest->sources->len;
}

static void clear_interest(void *interest)
{
	g_array_unref(((struct interest *)interest)->sources);
}

/* Returns whether the group was over the limit. */
static bool add_interest(struct listeners *listeners, const struct record *record)
{
	struct interest interest = {
		.group = address_at(record, 0),
		.sources = g_array_new(false, false, sizeof(struct in6_addr)),
	};

	update(&interest, record);

	bool wanted = is_wanted(&interest);

	if (!wanted || listeners->interests->len == LISTENERS_GROUPS_MAX) {
		clear_interest(&interest);
		return wanted;
	}
	g_array_append_val(listeners->interests, interest);
	listeners->changed(listeners, &interest.group, true);
	return false;
}

static bool apply(struct listeners *listeners, const struct record *record)
{
	struct in6_addr group = address_at(record, 0);
	unsigned index = find(listeners->interests, &group);

	if (record->type < MODE_IS_INCLUDE || record->type > BLOCK_OLD_SOURCES ||
	    !inet_is_multicast(&group))
		return false;
	if (index == listeners->interests->len)
		return add_interest(listeners, record);

	struct interest *interest = &g_array_index(listeners->interests, struct interest, index);

	update(interest, record);
	if (!is_wanted(interest)) {
		g_array_remove_index_fast(listeners->interests, index);
		listeners->changed(listeners, &group, false);
	}
	return false;
}

/* 224.0.0.0/24, or an IPv6 scope no wider than the link. */
static bool stays_on_link(struct in6_addr group)
{
	if (IN6_IS_ADDR_V4MAPPED(&group))
		return be32toh(group.s6_addr32[3]) <= INADDR_MAX_LOCAL_GROUP;
	return IN6_IS_ADDR_MC_NODELOCAL(&group) || IN6_IS_ADDR_MC_LINKLOCAL(&group);
}

static void read_record(struct listeners *listeners, const struct record *record,
			struct report_tally *tally)
{
	tally->groups++;
	tally->on_link += stays_on_link(address_at(record, 0));
	tally->ignored += apply(listeners, record);
}

static unsigned address_size_in(const struct inet_packet *packet)
{
	return packet->is_ipv6 ? sizeof(struct in6_addr) : sizeof(be32_t);
}

/* The older versions know only "any source" and "none". */
static struct report_tally read_one_group(struct listeners *listeners,
					  const struct inet_packet *packet, enum record_type type)
{
	unsigned at = packet->transport + (packet->is_ipv6 ? MLD_GROUP_OFFSET : IGMP_GROUP_OFFSET);
	struct record record = { type, 0, address_size_in(packet), packet->bytes + at };
	struct report_tally tally = { 0 };

	if (at + record.address_size <= packet->size)
		read_record(listeners, &record, &tally);
	return tally;
}

static struct report_tally read_records(struct listeners *listeners,
					const struct inet_packet *packet)
{
	const struct report_header *report =
		(const struct report_header *)(packet->bytes + packet->transport);
	size_t at = packet->transport + sizeof(*report);
	struct report_tally tally = { 0 };

	for (unsigned left = be16toh(report->record_count);
	     left && at + sizeof(struct record_header) <= packet->size; left--) {
		const struct record_header *header =
			(const struct record_header *)(packet->bytes + at);
		struct record record = { header->type, be16toh(header->source_count),
					 address_size_in(packet), (const uint8_t *)(header + 1) };

		at += sizeof(*header) + (size_t)(1 + record.source_count) * record.address_size +
		      (size_t)4 * header->auxiliary_words;
		if (at <= packet->size)
			read_record(listeners, &record, &tally);
	}
	return tally;
}

static struct report_tally read_igmp(struct listeners *listeners, const struct inet_packet *packet)
{
	switch (packet->bytes[packet->transport]) {
	case IGMP_V1_REPORT:
	case IGMP_V2_REPORT:
		return read_one_group(listeners, packet, CHANGE_TO_EXCLUDE);
	case IGMP_V2_LEAVE:
		return read_one_group(listeners, packet, CHANGE_TO_INCLUDE);
	case IGMP_V3_REPORT:
		return read_records(listeners, packet);
	default:
		return (struct report_tally){ 0 };
	}
}

static struct report_tally read_mld(struct listeners *listeners, const struct inet_packet *packet)
{
	switch (packet->bytes[packet->transport]) {
	case MLD_V1_REPORT:
		return read_one_group(listeners, packet, CHANGE_TO_EXCLUDE);
	case MLD_V1_DONE:
		return read_one_group(listeners, packet, CHANGE_TO_INCLUDE);
	case MLD_V2_REPORT:
		return read_records(listeners, packet);
	default:
		return (struct report_tally){ 0 };
	}
}

struct report_tally listeners_snoop(struct listeners *listeners, const struct inet_packet *packet)
{
	if (packet->protocol != (packet->is_ipv6 ? IPPROTO_ICMPV6 : IPPROTO_IGMP) ||
	    packet->transport + sizeof(struct report_header) > packet->size)
		return (struct report_tally){ 0 };
	if (!listeners->interests) {
		listeners->interests = g_array_new(false, false, sizeof(struct interest));
		g_array_set_clear_func(listeners->interests, clear_interest);
	}
	return packet->is_ipv6 ? read_mld(listeners, packet) : read_igmp(listeners, packet);
}

void listeners_clear(struct listeners *listeners)
{
	g_clear_pointer(&listeners->interests, g_array_unref);
}
