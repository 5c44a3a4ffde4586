#include "control/http/results.h"

#define TEXT(key) NEEDED(key, STRING, NULL)
#define COUNT(key) NEEDED(key, INTEGER, NULL)
#define SILENT FIELD("silent", STRING, FIELD_LIST, "Nodes left out, being dead or unresponsive")
#define SETTLED NEEDED("settled", BOOLEAN, "Whether the subnet manager has caught up")
#define MANAGEMENT \
	NULLABLE("routing", STRING, "The engine that made the tables"), \
		LIST("sm", STRING, "The host of each subnet's master"), \
		LIST("standby", STRING, NULL), ROWS("managers", manager)

static const struct field manager[] = {
	TEXT("host"),
	TEXT("port"),
	COUNT("subnet"),
	TEXT("state"),
	COUNT("priority"),
	NULLABLE("master", STRING, "The host that a standby watches"),
	NEEDED("up", BOOLEAN, "Whether its last sweep made every port active"),
	NEEDED("sweeping", BOOLEAN, NULL),
	COUNT("sweeps"),
	{ 0 },
};

static const struct field port[] = {
	TEXT("name"),
	TEXT("guid"),
	NEEDED("lid", INTEGER, "0 until it has one"),
	NULLABLE("ip", STRING, NULL),
	NULLABLE("ipv6", STRING, NULL),
	NULLABLE("interface", STRING, NULL),
	NEEDED("state", STRING, "active, init or down"),
	{ 0 },
};

static const struct field node[] = {
	TEXT("name"),	     NEEDED("type", STRING, "switch or host"),
	COUNT("pid"),	     NEEDED("state", STRING, "running, unresponsive or dead"),
	ROWS("ports", port), { 0 },
};

#define NO_LINK OPTIONAL("reason", STRING, "Why it stays down: its ends have no speed in common")

static const struct field one_link[] = {
	TEXT("a"),     TEXT("b"), NEEDED("state", STRING, "active, init or down"),
	TEXT("speed"), NO_LINK,	  { 0 },
};

static const struct field cable[] = { TEXT("a"), TEXT("b"), TEXT("speed"), NO_LINK, { 0 } };
static const struct field monitor[] = { TEXT("monitor"), TEXT("port"), { 0 } };

static const struct field network[] = {
	TEXT("subnet"),
	NEEDED("link_layer", STRING, "infiniband or ethernet"),
	COUNT("switches"),
	COUNT("hosts"),
	LIST("ipv4", STRING, "An IP subnet for each rail"),
	LIST("ipv6", STRING, NULL),
	{ 0 },
};

const struct field result_status[] = {
	TEXT("name"),
	TEXT("topology"),
	COUNT("supervisor_pid"),
	MANAGEMENT,
	ROWS("nodes", node),
	ROWS("links", one_link),
	ROWS("by_subnet", network),
	ROWS("gateways", FIELDS(TEXT("gateway"), LIST("subnets", STRING, NULL))),
	{ 0 },
};

const struct field result_managers[] = { MANAGEMENT, { 0 } };

static const struct field port_counters[] = {
	TEXT("node"),
	COUNT("port"),
	TEXT("name"),
	COUNT("xmit_packets"),
	COUNT("rcv_packets"),
	COUNT("xmit_bytes"),
	COUNT("rcv_bytes"),
	NEEDED("xmit_wait", INTEGER, "Ticks of 4 ns with a packet but no credit"),
	COUNT("xmit_discards"),
	COUNT("rcv_errors"),
	COUNT("link_downed"),
	NEEDED("drops", OBJECT, "A count for each kind of drop that has happened"),
	{ 0 },
};

const struct field result_counters[] = {
	ROWS("ports", port_counters),
	ROWS("interfaces", FIELDS(TEXT("node"), TEXT("interface"))),
	SILENT,
	{ 0 },
};

static const struct field queue_pair[] = {
	TEXT("host"),
	TEXT("device"),
	COUNT("qpn"),
	TEXT("type"),
	TEXT("state"),
	COUNT("pid"),
	NULLABLE("peer", STRING, NULL),
	NULLABLE("peer_qpn", INTEGER, NULL),
	COUNT("send_psn"),
	COUNT("receive_psn"),
	COUNT("sent_bytes"),
	COUNT("received_bytes"),
	COUNT("retries"),
	{ 0 },
};

const struct field result_qps[] = { ROWS("qps", queue_pair), SILENT, { 0 } };

static const struct field tables[] = {
	TEXT("name"),
	COUNT("lid"),
	ROWS("routes", FIELDS(COUNT("lid"), COUNT("port"), NULLABLE("destination", STRING, NULL))),
	ROWS("multicast", FIELDS(COUNT("lid"), LIST("ports", INTEGER, NULL))),
	{ 0 },
};

const struct field result_routes[] = { ROWS("switches", tables), SILENT, { 0 } };

const struct field result_verdict[] = {
	NEEDED("ok", BOOLEAN, "Whether every pair is reachable, without a credit loop"),
	COUNT("pairs"),
	COUNT("unreachable"),
	ROWS("broken", FIELDS(TEXT("src"), TEXT("dst"), TEXT("reason"))),
	LIST("credit_loop", STRING, "The ports of one"),
	COUNT("max_link_load"),
	COUNT("min_link_load"),
	COUNT("max_hops"),
	{ 0 },
};

const struct field result_trace[] = {
	NEEDED("delivered", BOOLEAN, NULL),
	TEXT("src"),
	TEXT("dst"),
	COUNT("slid"),
	COUNT("dlid"),
	COUNT("sl"),
	NULLABLE("reason", STRING, "Why not"),
	OPTIONAL("confirmed", BOOLEAN, "Whether the packet that was sent arrived"),
	ROWS("hops", FIELDS(TEXT("switch"), COUNT("in_port"), COUNT("out_port"), COUNT("vl"),
			    TEXT("next"))),
	ROWS("gateways", FIELDS(TEXT("gateway"), TEXT("in"), TEXT("out"), TEXT("from"), TEXT("to"),
				COUNT("hops_before"))),
	{ 0 },
};

const struct field result_event[] = {
	NEEDED("id", INTEGER, "Counts up by one; a gap means that events were missed"),
	NEEDED("time", NUMBER, "Seconds since 1970"),
	NEEDED("type", STRING, "link, node, sweep or fault"),
	NEEDED("state", STRING, "That of the link, node or manager; added for a fault; or removed"),
	OPTIONAL("a", STRING, "One end of a link"),
	OPTIONAL("b", STRING, "The other"),
	OPTIONAL("speed", STRING, "Of a link"),
	OPTIONAL("node", STRING, "A node's name"),
	OPTIONAL("host", STRING, "Of the manager that swept"),
	OPTIONAL("subnet", INTEGER, "That it swept"),
	OPTIONAL("sweeps", INTEGER, "That it has ended so far"),
	OPTIONAL("up", BOOLEAN, "Whether the sweep made every port active"),
	OPTIONAL("fault", INTEGER, "A fault's id"),
	OPTIONAL("port", STRING, "Of a fault"),
	OPTIONAL("kind", STRING, "Of a fault"),
	{ 0 },
};

const struct field result_traffic[] = {
	NEEDED("sent", INTEGER, "Packets, as are the next counts"),
	COUNT("received"),
	COUNT("corrupt"),
	COUNT("reordered"),
	COUNT("lost"),
	COUNT("stuck"),
	NEEDED("deadlock", BOOLEAN, "Whether they are stuck in a credit loop"),
	NEEDED("stalled", BOOLEAN, "Whether they are stuck for another reason"),
	COUNT("flows"),
	NEEDED("seconds", NUMBER, NULL),
	NEEDED("gbps", NUMBER, NULL),
	OPTIONAL("failure", STRING, "What went wrong, in a stall or over RC"),
	{ 0 },
};

static const struct field fault[] = {
	COUNT("id"),
	TEXT("port"),
	TEXT("peer"),
	TEXT("kind"),
	TEXT("direction"),
	NEEDED("share", NUMBER, NULL),
	COUNT("seed"),
	OPTIONAL("filter", STRING, NULL),
	OPTIONAL("management", BOOLEAN, NULL),
	OPTIONAL("nth", INTEGER, NULL),
	OPTIONAL("count", INTEGER, NULL),
	OPTIONAL("delay_s", NUMBER, NULL),
	OPTIONAL("rate", NUMBER, NULL),
	OPTIONAL("vl", INTEGER, NULL),
	NEEDED("packets", INTEGER, "That it has matched"),
	NEEDED("hits", INTEGER, "That it has struck"),
	{ 0 },
};

const struct field result_injection[] = {
	TEXT("from"),
	TEXT("to"),
	NEEDED("taken", INTEGER, "How many of the first packets had room; offer the rest again"),
	NEEDED("waiting", INTEGER, "Injected packets that have yet to leave the port"),
	{ 0 },
};

const struct field result_faults[] = { ROWS("faults", fault), { 0 } };
const struct field result_link[] = { ROWS("links", one_link), SETTLED, { 0 } };
const struct field result_node[] = { TEXT("node"), TEXT("state"), COUNT("pid"), SETTLED, { 0 } };

const struct field result_plan[] = {
	LIST("added", STRING, NULL),
	LIST("removed", STRING, NULL),
	LIST("replaced", STRING, NULL),
	ROWS("connected", cable),
	ROWS("disconnected", cable),
	NEEDED("dry_run", BOOLEAN, NULL),
	OPTIONAL("settled", BOOLEAN, "Whether the subnet manager has caught up"),
	{ 0 },
};

const struct field result_patch[] = { ROWS("cables", cable), ROWS("monitors", monitor), { 0 } };
const struct field result_monitors[] = { ROWS("monitors", monitor), { 0 } };

const struct field result_topology[] = {
	NEEDED("topology", STRING, "YAML"),
	COUNT("cables"),
	{ 0 },
};

const struct field result_audit[] = {
	NEEDED("packets", INTEGER, "In queues and on cables"),
	COUNT("spent_credit_blocks"),
	NEEDED("lost_buffers", INTEGER, "Always 0 in a sound fabric"),
	{ 0 },
};
