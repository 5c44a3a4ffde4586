/* The routes that break, mend and recable a fabric, and those that list what they did. */
#include "control/http/results.h"
#include "control/http/route.h"

#define PORT NEEDED("port", STRING, "Either end of a cable, such as leaf1:3 or h1")
#define NO_WAIT OPTIONAL("no_wait", BOOLEAN, "Answer before the subnet manager has caught up")
#define DRY_RUN OPTIONAL("dry_run", BOOLEAN, "Only show what would change")
#define RATE \
	OPTIONAL("speed", STRING, "SDR to XDR, or a rate such as 100G"), \
		OPTIONAL("width", STRING, "1X, 2X, 4X, 8X or 12X")
#define ENDS NEEDED("a", STRING, "A port"), NEEDED("b", STRING, "Another")
#define HOST NEEDED("host", STRING, NULL)
#define MONITOR NEEDED("monitor", STRING, "A name of your choice, which a capture takes as a port")

static const struct field one_link[] = { PORT, NO_WAIT, { 0 } };
static const struct field node[] = { NEEDED("node", STRING, "A switch or a host"), NO_WAIT, { 0 } };
static const struct field faulty[] = {
	OPTIONAL("port", STRING, "Only on this cable"),
	OPTIONAL("id", INTEGER, "Only this fault"),
	{ 0 },
};

static const struct field flap[] = {
	PORT,
	OPTIONAL("down_s", NUMBER, "How long it stays down; the default is 1"),
	OPTIONAL("up_s", NUMBER, "How long it stays up; the default is 1"),
	OPTIONAL("count", INTEGER, "How often it goes down; the default has no end"),
	{ 0 },
};

static const struct field fault[] = {
	PORT,
	NEEDED("kind", STRING, "drop, corrupt, duplicate, delay, bit-errors or stall"),
	OPTIONAL("filter", STRING, "Only the packets that match"),
	OPTIONAL("direction", STRING, "in, out or both, as seen from the port"),
	OPTIONAL("management", BOOLEAN, "VL15 too"),
	OPTIONAL("nth", INTEGER, "Only this one of them, or with a count from this one on"),
	OPTIONAL("count", INTEGER, "Of hits in each direction, at most"),
	OPTIONAL("delay_s", NUMBER, "For delay"),
	OPTIONAL("rate", NUMBER, "For bit-errors: the share of bits that flip"),
	OPTIONAL("vl", INTEGER, "For stall: only this VL"),
	OPTIONAL("share", NUMBER, "Of the packets, up to 1, which is the default"),
	OPTIONAL("seed", INTEGER, "Chooses that share"),
	{ 0 },
};

static const struct field injection[] = {
	PORT,
	LIST("packets", STRING, "Each in hexadecimal, from the LRH through the VCRC"),
	OPTIONAL("direction", STRING, "in, which is the default, or out"),
	OPTIONAL("mend", BOOLEAN, "Rewrite lengths and CRCs"),
	{ 0 },
};

static const struct field topology[] = {
	NEEDED("topology", STRING, "A generator's spec, or the text of a file that names no other"),
	DRY_RUN,
	NO_WAIT,
	{ 0 },
};

const struct http_route http_change_routes[] = {
	{ "GET", "/v1/sm", "The subnet managers", NULL, result_managers, .call = "managers" },
	{ "POST", "/v1/sm/start", "Start a built-in subnet manager",
	  FIELDS(HOST, OPTIONAL("priority", INTEGER, "From 0, the default, to 15")),
	  result_managers, .call = "sm-start" },
	{ "POST", "/v1/sm/stop", "End one, as a crash would", FIELDS(HOST), result_managers,
	  .call = "sm-stop" },
	{ "GET", "/v1/faults", "The faults", faulty, result_faults, .call = "fault-list" },
	{ "POST", "/v1/faults", "Add a fault", fault, result_faults, .call = "fault-add" },
	{ "DELETE", "/v1/faults", "Clear faults", faulty, result_faults, .call = "fault-clear" },
	{ "POST", "/v1/inject", "Send packets into a port", injection, result_injection,
	  .call = "inject" },
	{ "POST", "/v1/link/down", "Pull a cable", one_link, result_link, .call = "link-down" },
	{ "POST", "/v1/link/up", "Put a cable back", one_link, result_link, .call = "link-up" },
	{ "POST", "/v1/link/set", "Train a link at a lower rate, or at its own",
	  FIELDS(PORT, RATE, NO_WAIT), result_link, .call = "link-set" },
	{ "POST", "/v1/link/flap", "Take a link down and up, again and again", flap, result_link,
	  .call = "link-flap" },
	{ "POST", "/v1/node/kill", "Kill a switch, or a host's adapters", node, result_node,
	  .call = "node-kill" },
	{ "POST", "/v1/node/start", "Bring a node back", node, result_node, .call = "node-start" },
	{ "GET", "/v1/patch", "The cables and the monitor ports", NULL, result_patch,
	  .call = "patch-list" },
	{ "POST", "/v1/patch/connect", "Lay a cable between two free ports",
	  FIELDS(ENDS, RATE, DRY_RUN, NO_WAIT), result_plan, .call = "patch-connect" },
	{ "POST", "/v1/patch/disconnect", "Take a cable out", FIELDS(PORT, DRY_RUN, NO_WAIT),
	  result_plan, .call = "patch-disconnect" },
	{ "POST", "/v1/patch/swap", "Exchange the cables in two ports",
	  FIELDS(ENDS, DRY_RUN, NO_WAIT), result_plan, .call = "patch-swap" },
	{ "POST", "/v1/patch/mirror", "Copy a cable to a monitor port", FIELDS(PORT, MONITOR),
	  result_monitors, .call = "patch-mirror" },
	{ "POST", "/v1/patch/unmirror", "Remove a monitor port", FIELDS(MONITOR), result_monitors,
	  .call = "patch-unmirror" },
	{ "POST", "/v1/patch/load", "Lay the cables of a topology, and leave the nodes as they are",
	  topology, result_plan, .call = "patch-load" },
	{ "GET", "/v1/topology", "The nodes and cables, as text for apply or patch/load", NULL,
	  result_topology, .call = "patch-save" },
	{ "POST", "/v1/apply", "Change the fabric into another", topology, result_plan,
	  .call = "apply" },
	{ "POST", "/v1/down", "End the fabric, and this server", .call = "down" },
	{ 0 },
};
