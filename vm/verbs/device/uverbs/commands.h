/* The commands that libibverbs writes to a uverbs file, and the objects that they make. */
#pragma once

#include "vm/verbs/device/uverbs/context.h"

/* A command whose sizes have been checked. Its responses reach the program if it succeeds. */
struct uverbs_call {
	struct uverbs_context *context;
	struct device_call *system_call;
	const char *verb;
	/* The kernel's structure for the command, whole, and then the provider's. */
	const void *request;
	void *response, *provider_response; /* zeroed */
	uint64_t response_address;
	unsigned response_size; /* an extended command may have room for only the start */
};

/* A handler's result when it has changed nothing, and will be run again. */
#define UVERBS_LATER 1

/* Returns 0, a negative errno or UVERBS_LATER. */
typedef int uverbs_handler(struct uverbs_call *call);

device_handler uverbs_write;

/* Each logs why the verb failed, and returns the negative errno. */
int uverbs_refuse(const struct uverbs_call *call, int error_number, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
int uverbs_pass_on(const struct uverbs_call *call, const GError *error);
/* False, with the reason in the log, if the field `name` asks for more than `limit`. */
bool uverbs_is_within(const struct uverbs_call *call, const char *name, uint32_t value,
		      uint32_t limit);

/* locate.c: fills in the LID of a RoCE peer. If false, the handler returns UVERBS_LATER. */
bool uverbs_locate(const struct uverbs_call *call, struct ibv_ah_attr *address);
void uverbs_end_search(struct uverbs_context *context);

/* objects.c */

/* Each returns NULL, with the reason in the log; that is EINVAL, and ENOMEM for a new one. */
void *uverbs_find(const struct uverbs_call *call, enum object_kind kind, uint32_t handle);
void *uverbs_new(const struct uverbs_call *call, enum object_kind kind, size_t size);
/* For a new object that could not be set up. Returns `result`. */
int uverbs_abandon(struct uverbs_object *object, int result);
/* Whether it is there and may be destroyed: 0, or a negative errno with the reason in the log. */
int uverbs_check_unused(const struct uverbs_call *call, enum object_kind kind, uint32_t handle);
/* Checks, and frees. `events_read` is optional: libibverbs waits until those are acknowledged. */
int uverbs_destroy(const struct uverbs_call *call, enum object_kind kind, uint32_t handle,
		   uint32_t *events_read);
/* Whoever uses it. */
void uverbs_free(struct uverbs_object *object);

/* Each undoes the setting up of one kind of object. */
typedef void uverbs_clearer(struct uverbs_object *object);
uverbs_clearer uverbs_clear_ah, uverbs_clear_region, uverbs_clear_qp, uverbs_clear_srq,
	uverbs_clear_cq;

/* context.c and attributes.c */
uverbs_handler uverbs_get_context, uverbs_query_device, uverbs_query_device_ex, uverbs_query_port;
/* domain.c */
uverbs_handler uverbs_alloc_pd, uverbs_dealloc_pd, uverbs_create_ah, uverbs_destroy_ah;
uverbs_handler uverbs_reg_mr, uverbs_rereg_mr, uverbs_dereg_mr, uverbs_alloc_mw, uverbs_dealloc_mw;
/* cq.c */
uverbs_handler uverbs_create_comp_channel, uverbs_create_cq, uverbs_create_cq_ex, uverbs_resize_cq;
uverbs_handler uverbs_req_notify_cq, uverbs_destroy_cq;
/* srq.c */
uverbs_handler uverbs_create_srq, uverbs_modify_srq, uverbs_query_srq, uverbs_destroy_srq;
/* qp.c */
uverbs_handler uverbs_create_qp, uverbs_create_qp_ex, uverbs_destroy_qp, uverbs_post_send;
uverbs_handler uverbs_attach_mcast, uverbs_detach_mcast;
/* qp_attributes.c */
uverbs_handler uverbs_modify_qp, uverbs_modify_qp_ex, uverbs_query_qp;
