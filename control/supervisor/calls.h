/* The API's calls, which server.c lists, and the checks on their arguments. */
#pragma once

#include "control/api/member.h"
#include "control/supervisor/server.h"

api_handler api_start, api_status, api_summary, api_enter, api_counters, api_qps;
api_handler api_managers, api_sm_start, api_sm_stop;
api_handler api_map;
api_handler api_routes, api_verify, api_trace, api_traffic;
api_handler api_fault_add, api_fault_list, api_fault_clear, api_inject;
api_handler api_link_down, api_link_up, api_link_set, api_link_flap;
api_handler api_node_kill, api_node_start, api_audit, api_apply;
api_handler api_patch_list, api_patch_connect, api_patch_disconnect, api_patch_swap;
api_handler api_patch_save, api_patch_load, api_patch_mirror, api_patch_unmirror;
api_handler api_capture, api_capture_wait, api_capture_stop;
api_handler api_events, api_events_next, api_http_start, api_http_find, api_http_stop;
api_handler api_guest_plan, api_guest_start, api_guest_attach, api_guest_stop, api_guest_run;

/* A row of "links" in the status, by the last refresh of the ports. */
json_t *status_describe_link(const struct fabric *fabric, uint32_t index);
const char *status_node_state(const struct fabric *fabric, uint32_t node);

static inline bool api_has(const struct api_call *call, const char *key)
{
	const json_t *value = json_object_get(call->request, key);

	return value && !json_is_null(value);
}

static inline bool api_flag(const struct api_call *call, const char *key)
{
	return member_is_true(call->request, key);
}

/* NULL if it is absent. */
static inline const char *api_optional_text(const struct api_call *call, const char *key)
{
	return member_optional_text(call->request, key);
}

/* Each leaves `value` alone if the argument is absent. */
bool api_integer(const struct api_call *call, const char *key, uint64_t min, uint64_t max,
		 uint64_t *value, GError **error);
bool api_seconds(const struct api_call *call, const char *key, ps_t *value, GError **error);

/* The rest need the argument. */
const char *api_text(const struct api_call *call, const char *key, GError **error);
/* With a LID replaced by its owner's name. */
char *api_node_name(const struct api_call *call, const char *key, GError **error);
bool api_host(const struct api_call *call, const char *key, uint32_t *host, GError **error);
bool api_port(const struct api_call *call, const char *key, struct topo_end *end, GError **error);
/* A port, and the other end of its cable. */
bool api_cable(const struct api_call *call, const char *key, struct topo_end ends[2],
	       GError **error);
/* The cabled ports of a node, or one port, as struct topo_end. */
GArray *api_ports(const struct api_call *call, const char *key, GError **error);
