#include "control/supervisor/host_names.h"

#include "control/supervisor/ports.h"
#include "topo/names.h"

/* An address answers to HOST-INTERFACE, and one of the first rail to HOST or HOST-PARTITION too. */
static void list_names(GString *text, const char *host, const struct topo_interface *interface,
		       const char *suffix)
{
	if (interface->rail == 0 && !interface->partition)
		g_string_append_printf(text, " %s%s", host, suffix);
	else if (interface->rail == 0 && topo_check_name(interface->partition->name, NULL))
		g_string_append_printf(text, " %s-%s%s", host, interface->partition->name, suffix);
	g_string_append_printf(text, " %s-%s%s", host, interface->name, suffix);
}

/* Names that end in -ip6 give IPv6 alone. */
static void list_addresses(GString *text, const char *host, const struct topo_interface *interface,
			   bool prefers_ipv4)
{
	const struct address_texts addresses = interface_addresses(interface);

	g_string_append(text, addresses.ipv4);
	list_names(text, host, interface, "");
	g_string_append_printf(text, "\n%s", addresses.ipv6);
	if (prefers_ipv4)
		list_names(text, host, interface, "");
	list_names(text, host, interface, "-ip6");
	g_string_append_c(text, '\n');
}

char *host_names_list(const struct topo *topo, bool prefers_ipv4)
{
	GString *text = g_string_new(NULL);

	for (const struct topo_host *host = topo->hosts; host < topo->hosts + topo->host_count;
	     host++)
		for (unsigned i = 0; i < host->interface_count + host->child_count; i++)
			list_addresses(text, host->name, &host->interfaces[i], prefers_ipv4);
	return g_string_free(text, false);
}
