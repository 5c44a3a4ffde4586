#include "pcap/source.h"

#include <inttypes.h>
#include <pcap/pcap.h>

#include "pcap/erf.h"
#include "pcap/internal.h"

enum {
	BARE_INFINIBAND_LINK_TYPE = 247
};

struct capture_source {
	pcap_t *pcap;
	char *label;
	uint64_t records;
};

static bool check_link_type(pcap_t *pcap, const char *label, GError **error)
{
	int type = pcap_datalink(pcap);

	return type == ERF_LINK_TYPE || type == BARE_INFINIBAND_LINK_TYPE ||
	       error_input(error, "%s holds %s, not InfiniBand packets", label,
			   pcap_datalink_val_to_description_or_dlt(type));
}

struct capture_source *capture_source_open(FILE *file, const char *label, GError **error)
{
	char reason[PCAP_ERRBUF_SIZE] = "";
	pcap_t *pcap =
		pcap_fopen_offline_with_tstamp_precision(file, PCAP_TSTAMP_PRECISION_NANO, reason);

	if (!pcap) {
		error_input(error, "%s is no pcap or pcapng file: %s", label, reason);
		fclose(file);
		return NULL;
	}
	if (!check_link_type(pcap, label, error)) {
		pcap_close(pcap);
		return NULL;
	}

	const struct capture_source source = { .pcap = pcap, .label = g_strdup(label) };

	return g_memdup2(&source, sizeof(source));
}

void capture_source_close(struct capture_source *source)
{
	pcap_close(source->pcap);
	g_free(source->label);
	g_free(source);
}

enum record_kind {
	RECORD_PACKET,
	RECORD_OTHER,
	RECORD_DAMAGED,
};

/* A record may be padded beyond its packet. */
static enum record_kind unwrap_erf(struct source_packet *packet)
{
	const struct erf_header *header = (const struct erf_header *)packet->bytes;
	size_t offset = sizeof(*header);

	if (packet->size < offset)
		return RECORD_DAMAGED;
	for (bool has_more = header->type & ERF_MORE_HEADERS; has_more;
	     offset += ERF_EXTENSION_SIZE) {
		if (packet->size < offset + ERF_EXTENSION_SIZE)
			return RECORD_DAMAGED;
		has_more = packet->bytes[offset] & ERF_MORE_HEADERS;
	}
	packet->bytes += offset;
	packet->wire_size = be16toh(header->wire_length);
	packet->size = MIN(packet->size - offset, packet->wire_size);
	return (header->type & ~ERF_MORE_HEADERS) == ERF_TYPE_INFINIBAND ? RECORD_PACKET
									 : RECORD_OTHER;
}

static bool fail_at_record(const struct capture_source *source, const char *reason, GError **error)
{
	return error_input(error, "%s is damaged at packet %" PRIu64 ": %s", source->label,
			   source->records, reason);
}

bool capture_source_next(struct capture_source *source, struct source_packet *packet,
			 GError **error)
{
	enum record_kind kind = RECORD_OTHER;

	while (kind == RECORD_OTHER) {
		struct pcap_pkthdr *header;
		const u_char *bytes;
		int status = pcap_next_ex(source->pcap, &header, &bytes);

		if (status == PCAP_ERROR_BREAK)
			return false;
		source->records++;
		if (status != 1)
			return fail_at_record(source, pcap_geterr(source->pcap), error);
		*packet = (struct source_packet){
			.number = source->records,
			.unix_ns = (uint64_t)header->ts.tv_sec * NS_PER_S +
				   (uint64_t)header->ts.tv_usec,
			.bytes = bytes,
			.size = header->caplen,
			.wire_size = MAX(header->len, header->caplen),
		};
		kind = pcap_datalink(source->pcap) == ERF_LINK_TYPE ? unwrap_erf(packet)
								    : RECORD_PACKET;
	}
	return kind == RECORD_PACKET ||
	       fail_at_record(source, "its ERF header is cut short", error);
}
