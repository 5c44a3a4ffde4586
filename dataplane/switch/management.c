#include "dataplane/switch/management.h"

enum drop switch_manage(struct ib_switch *sw, struct port *input, const struct pkt *pkt)
{
	return DROP_NO_QP;
}
