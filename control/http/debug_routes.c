/* The routes that look inside a running fabric, and stop its packets. */
#include "control/http/route.h"

#define TOTALS(key, text) LIST(key, INTEGER, text)

static const struct field result_load[] = {
	NEEDED("time_us", INTEGER, "Fabric time, which stands still in a pause"),
	NEEDED("cabling", INTEGER, "Changes when the order of the ports does"),
	NEEDED("slowdown", NUMBER, "0 if links are not paced"),
	FIELD("ports", STRING, FIELD_LIST, "The two ends of each cable, in the order of the rest"),
	TOTALS("xmit_bytes", NULL),
	TOTALS("xmit_packets", NULL),
	TOTALS("wait_us", "With a packet but no credit"),
	TOTALS("queued_bytes", NULL),
	TOTALS("mbps", "The link's rate, or 0 unless the port is active"),
	{ 0 },
};

static const struct field queue[] = {
	NEEDED("port", STRING, NULL),
	NEEDED("peer", STRING, NULL),
	NEEDED("vl", INTEGER, NULL),
	NEEDED("packets", INTEGER, "That wait to be sent"),
	NULLABLE("credit_blocks", INTEGER, "What the peer has granted; VL15 has none"),
	NEEDED("held_blocks", INTEGER, "Of the port's input buffer"),
	NEEDED("starved", BOOLEAN, "Whether its first packet lacks credit"),
	{ 0 },
};

static const struct field stop[] = {
	NEEDED("node", STRING, NULL),
	NEEDED("packet", STRING, "As a capture shows it"),
	NEEDED("fate", STRING, "queued, delivered, dropped or lost"),
	LIST("text", STRING, "The decision, in sentences"),
	{ 0 },
};

static const struct field breakpoint[] = {
	NEEDED("id", INTEGER, NULL),
	NEEDED("filter", STRING, NULL),
	NEEDED("hits", INTEGER, NULL),
	{ 0 },
};

static const struct field result_state[] = {
	NEEDED("paused", BOOLEAN, NULL),
	NEEDED("held", BOOLEAN, "Whether a step can move the packet further"),
	ROWS("breakpoints", breakpoint),
	ROWS("journey", stop),
	{ 0 },
};

static const struct field finding[] = {
	NEEDED("kind", STRING, NULL),
	NEEDED("text", STRING, NULL),
	LIST("ports", STRING, NULL),
	LIST("nodes", STRING, NULL),
	{ 0 },
};

const struct http_route http_debug_routes[] = {
	{ "GET", "/v1/load", "Running totals for every cabled port, cheap enough to poll",
	  FIELDS(OPTIONAL("names", BOOLEAN, "Name the ports too")), result_load, .call = "load" },
	{ "GET", "/v1/queues", "Queues and credits for each VL",
	  FIELDS(OPTIONAL("node", STRING, "Only this node or port, and its idle queues too")),
	  FIELDS(ROWS("queues", queue)), .call = "queues" },
	{ "GET", "/v1/why", "What is wrong or slow",
	  FIELDS(OPTIONAL("duration_s", NUMBER, "How long to watch")),
	  FIELDS(NEEDED("ok", BOOLEAN, NULL), ROWS("findings", finding)), .call = "why" },
	{ "GET", "/v1/debugger", "Whether it is paused, the breakpoints and the held packet", NULL,
	  result_state, .call = "debugger" },
	{ "POST", "/v1/pause", "Stop fabric time",
	  FIELDS(OPTIONAL("node", STRING, "Hold the oldest packet of this node or port")),
	  result_state, .call = "pause" },
	{ "POST", "/v1/step", "Move the held packet one hop",
	  FIELDS(OPTIONAL("port", INTEGER, "The copy of a multicast packet to follow")),
	  result_state, .call = "step" },
	{ "POST", "/v1/resume", "Let fabric time run on", NULL, result_state, .call = "resume" },
	{ "POST", "/v1/break/add", "Pause when a packet that matches arrives",
	  FIELDS(NEEDED("filter", STRING, "As for a capture"),
		 OPTIONAL("node", STRING, "Only at this node")),
	  result_state, .call = "break-add" },
	{ "POST", "/v1/break/clear", "Clear breakpoints",
	  FIELDS(OPTIONAL("id", INTEGER, "Only this one")), result_state, .call = "break-clear" },
	{ 0 },
};
