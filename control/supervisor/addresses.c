#include "control/supervisor/addresses.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "dataplane/ipoib/ipoib.h"
#include "topo/lookup.h"
#include "vm/verbs/addresses.h"

/* The first block has 127.0.0.1, and the last has the broadcast address. */
enum {
	FIRST_BLOCK = 1,
	LAST_BLOCK = (1 << (IN_CLASSA_NSHIFT - ADDRESSES_BLOCK_BITS)) - 2,
};

/* An abstract name has the reach of loopback itself: every user of this network namespace. */
static bool claim_block(int fd, unsigned number)
{
	struct sockaddr_un name = { .sun_family = AF_UNIX };
	int length =
		g_snprintf(name.sun_path + 1, sizeof(name.sun_path) - 1, "ibemu-block-%u", number);

	return bind(fd, (struct sockaddr *)&name, sizeof(name.sun_family) + 1 + length) == 0;
}

/* Returns its first address, or 0. */
static uint32_t claim_free_block(int fd, GError **error)
{
	for (unsigned number = FIRST_BLOCK; number <= LAST_BLOCK; number++) {
		if (claim_block(fd, number))
			return (uint32_t)IN_LOOPBACKNET << IN_CLASSA_NSHIFT |
			       number << ADDRESSES_BLOCK_BITS;
		if (errno != EADDRINUSE)
			return error_errno(error, "cannot claim a range of loopback addresses");
	}
	return error_failed(error, "%d fabrics without namespaces are running; stop one first",
			    LAST_BLOCK);
}

static void describe(struct addresses_interface *entry, const struct topo *topo,
		     const struct topo_interface *interface)
{
	uint64_t guid = topo_port_at(topo, interface->end)->guid;

	g_strlcpy(entry->name, interface->name, sizeof(entry->name));
	entry->rail = interface->rail;
	entry->mtu = IPOIB_MTU_MAX;
	entry->ipv4.s_addr = htobe32(interface->ipv4);
	entry->ipv4_prefix_bits = interface->ipv4_prefix;
	entry->ipv6_prefix_bits = interface->ipv6_prefix;
	memcpy(&entry->ipv6, interface->ipv6, sizeof(entry->ipv6));
	memcpy(entry->mac, ipoib_mac_for_guid(guid).bytes, sizeof(entry->mac));
}

static void list_host(GByteArray *file, const struct topo *topo, uint32_t index)
{
	const struct topo_host *host = &topo->hosts[index];

	for (unsigned rail = 0; rail < MAX(host->interface_count, 1); rail++) {
		struct addresses_interface entry = { .host_number = host->number };

		g_strlcpy(entry.host, host->name, sizeof(entry.host));
		if (host->interface_count)
			describe(&entry, topo, &host->interfaces[rail]);
		g_byte_array_append(file, (const uint8_t *)&entry, sizeof(entry));
		((struct addresses *)file->data)->count++;
	}
}

bool addresses_publish(const struct topo *topo, uint32_t block, const char *path, GError **error)
{
	const struct addresses header = { .block = block };
	g_autoptr(GByteArray) file = g_byte_array_new();
	g_autoptr(GError) cause = NULL;

	g_byte_array_append(file, (const uint8_t *)&header, sizeof(header));
	for (uint32_t i = 0; i < topo->host_count; i++)
		list_host(file, topo, i);
	return g_file_set_contents_full(path, (const char *)file->data, file->len,
					G_FILE_SET_CONTENTS_CONSISTENT, 0644, &cause) ||
	       error_failed(error, "cannot write the hosts' addresses: %s", cause->message);
}

bool addresses_claim(uint32_t *block, GError **error)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	*block = claim_free_block(fd, error);
	if (!*block && fd >= 0)
		close(fd);
	return *block != 0;
}
