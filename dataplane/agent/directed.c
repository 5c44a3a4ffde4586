#include "dataplane/agent/directed.h"

static const struct directed_step discard = { .way = DIRECTED_DISCARD };
static const struct directed_step here = { .way = DIRECTED_HERE };

static bool is_returning(const struct umad_smp *smp)
{
	return be16toh(smp->status) & UMAD_SMP_DIRECTION;
}

static struct directed_step by_port(uint8_t port)
{
	return (struct directed_step){ DIRECTED_BY_PORT, port, IB_LID_PERMISSIVE };
}

static struct directed_step by_lid(uint16_t lid)
{
	if (lid == IB_LID_PERMISSIVE)
		return here;
	return lid_is_multicast(lid) ? discard : (struct directed_step){ DIRECTED_BY_LID, 0, lid };
}

/* The pointer runs from 0, before the directed part, to one more than the hop count, after it. */
static struct directed_step step_out(struct umad_smp *smp, uint8_t port)
{
	if (smp->hop_ptr > smp->hop_cnt)
		return here;
	if (smp->hop_ptr)
		smp->return_path[smp->hop_ptr] = port;
	if (++smp->hop_ptr > smp->hop_cnt)
		return by_lid(be16toh(smp->dr_dlid));
	return by_port(smp->initial_path[smp->hop_ptr]);
}

static struct directed_step step_back(struct umad_smp *smp)
{
	if (!smp->hop_ptr)
		return here;
	if (!--smp->hop_ptr)
		return by_lid(be16toh(smp->dr_slid));
	return by_port(smp->return_path[smp->hop_ptr]);
}

struct directed_step directed_arrive(struct umad_smp *smp, uint8_t port)
{
	if (smp->hop_cnt >= UMAD_SMP_MAX_HOPS || smp->hop_ptr > smp->hop_cnt + 1)
		return discard;
	return is_returning(smp) ? step_back(smp) : step_out(smp, port);
}

struct directed_step directed_depart(struct umad_smp *smp, uint16_t dlid)
{
	uint16_t own_lid = be16toh(is_returning(smp) ? smp->dr_dlid : smp->dr_slid);

	if (smp->hop_ptr != (is_returning(smp) ? smp->hop_cnt + 1 : 0))
		return discard;
	if (own_lid != IB_LID_PERMISSIVE && dlid != IB_LID_PERMISSIVE)
		return by_lid(dlid);
	return directed_arrive(smp, 0);
}
