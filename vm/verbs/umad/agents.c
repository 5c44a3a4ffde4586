/* The ioctls of a umad file, which register and unregister its agents. */
#include "vm/verbs/umad/internal.h"

void umad_agent_free(struct umad_agent *agent)
{
	umad_cancel_requests(agent);
	mad_client_close(&agent->client);
	agent->file->agents[agent->id] = NULL;
	g_free(agent);
}

static bool is_subnet_class(uint8_t class)
{
	return class == UMAD_CLASS_SUBN_LID_ROUTED || class == UMAD_CLASS_SUBN_DIRECTED_ROUTE;
}

/* An agent of class 0 only sends, and may do so in any class. */
static const char *find_fault(const struct ib_user_mad_reg_req2 *wanted)
{
	uint8_t class = wanted->mgmt_class;

	if (wanted->qpn > IB_QPN_GSI)
		return "its queue pair must be 0 or 1";
	if (wanted->rmpp_version > UMAD_RMPP_VERSION)
		return "RMPP has only version 1";
	if (!class)
		return NULL;
	if (is_subnet_class(class) != (wanted->qpn == IB_QPN_SMI))
		return "QP0 is for subnet management, and QP1 for every other class";
	if (wanted->rmpp_version && !rmpp_header_size(class))
		return "that class has no RMPP";
	if (mad_class_has_oui(class) && (!wanted->oui || wanted->oui > IB_24_BITS))
		return "that class needs an OUI of 24 bits";
	return NULL;
}

static bool listen_as_asked(struct umad_agent *agent, const struct ib_user_mad_reg_req2 *wanted)
{
	const struct mad_interest interest = {
		.class = wanted->mgmt_class,
		.class_version = wanted->mgmt_class_version,
		.oui = mad_class_has_oui(wanted->mgmt_class) ? wanted->oui : 0,
		.methods = { wanted->method_mask[0], wanted->method_mask[1] },
		.receive = umad_queue_message,
	};

	return !interest.class || mad_client_listen(&agent->client, &interest);
}

static struct umad_agent *add_agent(struct umad_file *file)
{
	for (uint32_t id = 0; id < UMAD_FILE_AGENTS; id++) {
		if (file->agents[id])
			continue;
		file->agents[id] = g_new(struct umad_agent, 1);
		*file->agents[id] = (struct umad_agent){ .file = file, .id = id };
		mad_client_open(&file->agents[id]->client, file->port);
		return file->agents[id];
	}
	return NULL;
}

/* Both forms of the request start with the id. */
static int register_agent(struct umad_file *file, struct device_call *call,
			  const struct ib_user_mad_reg_req2 *wanted)
{
	bool lacks_qp = port_is_ethernet(file->port) && wanted->qpn == IB_QPN_SMI;
	const char *fault = lacks_qp ? "the port is on Ethernet, which has no subnet management"
				     : find_fault(wanted);

	if (fault)
		return device_call_refuse(call, EINVAL, "cannot register for MAD class 0x%02x: %s",
					  wanted->mgmt_class, fault);

	struct umad_agent *agent = add_agent(file);

	if (!agent)
		return device_call_refuse(call, ENOMEM, "a umad file has at most %d agents",
					  UMAD_FILE_AGENTS);
	if (!listen_as_asked(agent, wanted)) {
		umad_agent_free(agent);
		return device_call_refuse(
			call, EINVAL,
			"a subnet manager or another server on this port already answers MAD class 0x%02x; use another host",
			wanted->mgmt_class);
	}
	agent->client.uses_rmpp = wanted->rmpp_version && !(wanted->flags & IB_USER_MAD_USER_RMPP);
	file->has_had_agents = true;
	device_call_store(call, call->address, &agent->id, sizeof(agent->id));
	return 0;
}

static int register_first_form(struct umad_file *file, struct device_call *call)
{
	const struct ib_user_mad_reg_req *request = call->data;
	struct ib_user_mad_reg_req2 wanted = {
		.qpn = request->qpn,
		.mgmt_class = request->mgmt_class,
		.mgmt_class_version = request->mgmt_class_version,
		.oui = be24_get(request->oui),
		.rmpp_version = request->rmpp_version,
	};

	memcpy(wanted.method_mask, request->method_mask, sizeof(wanted.method_mask));
	return register_agent(file, call, &wanted);
}

/* A program learns which flags there are by asking for others. */
static int register_second_form(struct umad_file *file, struct device_call *call)
{
	const struct ib_user_mad_reg_req2 *wanted = call->data;
	const uint32_t known_flags = IB_USER_MAD_REG_FLAGS_CAP;
	bool is_first = !file->has_had_agents;

	if (wanted->flags & ~known_flags) {
		device_call_store(call,
				  call->address + offsetof(struct ib_user_mad_reg_req2, flags),
				  &known_flags, sizeof(known_flags));
		return -EINVAL;
	}

	int result = register_agent(file, call, wanted);

	if (result == 0 && is_first)
		file->header_size = sizeof(struct ib_user_mad_hdr);
	return result;
}

static int unregister_agent(struct umad_file *file, const uint32_t *id)
{
	struct umad_agent *agent = umad_find_agent(file, *id);

	if (!agent)
		return -EINVAL;
	umad_agent_free(agent);
	return 0;
}

static int enable_pkey(struct umad_file *file)
{
	if (file->has_had_agents)
		return -EINVAL;
	file->header_size = sizeof(struct ib_user_mad_hdr);
	return 0;
}

int64_t umad_file_ioctl(struct device_file *device, struct device_call *call)
{
	struct umad_file *file = umad_file_of(device);

	if (call->data_size < _IOC_SIZE(call->argument))
		return -EFAULT;
	switch (call->argument) {
	case IB_USER_MAD_REGISTER_AGENT:
		return register_first_form(file, call);
	case IB_USER_MAD_REGISTER_AGENT2:
		return register_second_form(file, call);
	case IB_USER_MAD_UNREGISTER_AGENT:
		return unregister_agent(file, call->data);
	case IB_USER_MAD_ENABLE_PKEY:
		return enable_pkey(file);
	default:
		return -ENOTTY;
	}
}
