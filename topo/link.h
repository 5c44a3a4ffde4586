/* What a cable runs at: its speed, width and MTU, and how people write them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* In order of data rate. */
enum topo_speed {
	TOPO_SDR,
	TOPO_DDR,
	TOPO_QDR,
	TOPO_FDR10,
	TOPO_FDR,
	TOPO_EDR,
	TOPO_HDR,
	TOPO_NDR,
	TOPO_XDR,
	TOPO_SPEED_COUNT,
};

struct topo_link {
	enum topo_speed speed;
	unsigned width;	    /* lanes: 1, 2, 4, 8 or 12 */
	unsigned mtu;	    /* bytes: 256, 512, 1024, 2048 or 4096 */
	uint32_t length_mm; /* 0 when not given */
	/* Follows from its ports, once a topology is finished. A bool would leave padding. */
	unsigned is_ethernet;
};

#define TOPO_DEFAULT_LINK ((struct topo_link){ .speed = TOPO_NDR, .width = 4, .mtu = 4096 })

const char *topo_speed_name(enum topo_speed speed);

/* What all lanes carry after line coding, in Mb/s: 400,000 for 4X NDR, 32,000 for 4X QDR. */
uint32_t topo_link_data_mbps(const struct topo_link *link);

/* Whether the two go by the same name. */
bool topo_link_same_rate(const struct topo_link *a, const struct topo_link *b);

/* Whether Ethernet has the link's rate. If not, the link gets its next lower one, or its lowest. */
bool topo_link_fit_ethernet(struct topo_link *link);

/*
 * Takes a name ("NDR"), or a rate ("400G"), which is that of all `link->width` lanes. One of
 * Ethernet's ("25GbE") sets the width too.
 */
bool topo_link_parse_speed(struct topo_link *link, const char *text, GError **error);
/* Takes "4" or "4X". */
bool topo_link_parse_width(struct topo_link *link, const char *text, GError **error);
/* Takes "4096" or "4K". */
bool topo_link_parse_mtu(struct topo_link *link, const char *text, GError **error);
/* Takes metres: "1.5" or "1.5m". */
bool topo_link_parse_length(struct topo_link *link, const char *text, GError **error);
