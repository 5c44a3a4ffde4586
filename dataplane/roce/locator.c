#include "dataplane/roce/locator.h"

#include "dataplane/roce/internal.h"

void roce_locator_cancel(struct roce_locator *locator)
{
	ipoib_lookup_cancel(&locator->lookup);
	if (locator->mad.port)
		mad_client_close(&locator->mad);
	locator->mad.port = NULL;
}

static void finish(struct roce_locator *locator, uint16_t lid)
{
	roce_locator_cancel(locator);
	locator->done(locator, lid);
}

static void path_found(struct sa_query *query, enum sa_outcome outcome,
		       const struct sa_destination *answer)
{
	finish(owner_of(query, struct roce_locator, query), answer ? answer->lid : 0);
}

static void looked_up(struct ipoib_lookup *lookup, const union ib_gid *gid)
{
	struct roce_locator *locator = owner_of(lookup, struct roce_locator, lookup);

	if (gid)
		sa_find_path(&locator->mad, &locator->query, gid, locator->pkey);
	else
		finish(locator, 0);
}

bool roce_locator_start(struct roce_locator *locator, struct port *port, const union ib_gid *gid)
{
	struct ipoib *ipoib = ipoib_at(port);
	const union ib_gid own = port_gid(port);
	const struct in6_addr ip = ip_of_gid(*gid);

	if (!ipoib || !gid->guid || gids_equal(gid, &own) || inet_is_multicast(&ip))
		return false;
	mad_client_open(&locator->mad, port);
	locator->pkey = port->settings.pkeys[ipoib_config(ipoib)->pkey_index];
	locator->lookup.done = looked_up;
	locator->query.done = path_found;
	ipoib_lookup_start(ipoib, &locator->lookup, &ip);
	return true;
}
