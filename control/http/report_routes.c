/* The routes that look at a fabric, or send packets through it. */
#include "control/http/results.h"
#include "control/http/route.h"

#define SL OPTIONAL("sl", INTEGER, "The service level; the default is the partition's")
#define PARTITION OPTIONAL("partition", STRING, "A name or a P_Key")

static const struct field counted[] = {
	OPTIONAL("node", STRING, "Only this node or port"),
	{ 0 },
};

static const struct field path[] = {
	NEEDED("src", STRING, "A host, a switch or a port"),
	NEEDED("dst", STRING, "Another"),
	SL,
	PARTITION,
	{ 0 },
};

static const struct field traffic[] = {
	OPTIONAL("pattern", STRING, "As for the command; the default is from src to dst"),
	OPTIONAL("src", STRING, "The sender of a single flow"),
	OPTIONAL("dst", STRING, "Its receiver, or that of incast"),
	OPTIONAL("hosts", STRING, "The hosts, pods or rails that take part"),
	OPTIONAL("transport", STRING, "ud or rc; the default is ud, where the pattern has it"),
	OPTIONAL("size", INTEGER, "Bytes of each message; over RC, of a rank's whole buffer"),
	OPTIONAL("count", INTEGER, "Messages in each flow"),
	OPTIONAL("duration_s", NUMBER, "For datagrams; the default is 1, unless there is a count"),
	OPTIONAL("seed", INTEGER, "Of a permutation"),
	OPTIONAL("shift", INTEGER, "Of a shift"),
	SL,
	PARTITION,
	{ 0 },
};

static const struct field capture[] = {
	FIELD("ports", STRING, FIELD_LIST, "The links of these nodes and ports, or one monitor"),
	FIELD("path", STRING, FIELD_LIST, "The links between two nodes"),
	OPTIONAL("all", BOOLEAN, "Every link"),
	OPTIONAL("format", STRING,
		 "pcapng, the default; pcap; or a line a packet, as text or json"),
	OPTIONAL("filter", STRING, "Only the packets that match"),
	OPTIONAL("count", INTEGER, "End after this many packets"),
	OPTIONAL("duration_s", NUMBER, "End after this long"),
	OPTIONAL("snaplen", INTEGER, "Keep only this many bytes of each packet"),
	OPTIONAL("once", BOOLEAN, "One copy of each packet, not one for each hop"),
	OPTIONAL("lossless", BOOLEAN, "Stall the fabric rather than lose records to a slow reader"),
	OPTIONAL("link_packets", BOOLEAN, "Include flow-control packets"),
	{ 0 },
};

const struct http_route http_report_routes[] = {
	{ "GET", "/v1/status", "Nodes, addresses, links and managers", NULL, result_status,
	  .call = "status" },
	{ "GET", "/v1/counters", "Port counters", counted, result_counters, .call = "counters" },
	{ "POST", "/v1/counters/reset", "Read the counters, and set them to zero", counted,
	  result_counters, .call = "counters", .flag = "reset" },
	{ "GET", "/v1/qps", "The queue pairs of verbs programs",
	  FIELDS(OPTIONAL("host", STRING, "Only this host")), result_qps, .call = "qps" },
	{ "GET", "/v1/routes", "Forwarding tables",
	  FIELDS(OPTIONAL("switch", STRING, "Only this switch")), result_routes, .call = "routes" },
	{ "GET", "/v1/routes/verify", "Judge reachability, credit loops and balance", NULL,
	  result_verdict, .call = "verify" },
	{ "GET", "/v1/trace", "A path, hop by hop", path, result_trace, .call = "trace" },
	{ "POST", "/v1/trace", "A path, confirmed with a packet", path, result_trace,
	  .call = "trace", .flag = "send" },
	{ "POST", "/v1/traffic", "Send built-in load, until it ends or the client hangs up",
	  traffic, result_traffic, .call = "traffic" },
	{ "POST", "/v1/capture", "Stream packets, until a limit or the client hangs up", capture,
	  .call = "capture", .handle = http_capture, .media_type = "application/octet-stream" },
	{ "POST", "/v1/audit", "Stop all nodes for a moment, and count buffers and credits", NULL,
	  result_audit, .call = "audit" },
	{ "GET", "/v1/events", "Server-sent events; the schema is that of each one's data", NULL,
	  result_event, .handle = http_events, .media_type = "text/event-stream" },
	{ "GET", "/v1/metrics", "Metrics for Prometheus", .handle = http_metrics,
	  .media_type = "text/plain; version=0.0.4" },
	{ "GET", "/v1/openapi.json", "This document", .handle = http_openapi, .is_public = true },
	{ 0 },
};
