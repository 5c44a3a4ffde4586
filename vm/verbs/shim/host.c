#include "vm/verbs/shim/host.h"

#include <pthread.h>
#include <sys/mman.h>

#include "vm/verbs/protocol.h"
#include "vm/verbs/shim/hook.h"

static struct host own;

static bool is_whole(const struct addresses *table, size_t size)
{
	return size >= sizeof(*table) &&
	       size == sizeof(*table) + table->count * sizeof(table->interfaces[0]);
}

static const struct addresses *map_addresses(const char *path)
{
	static const struct addresses none;
	const struct addresses *table = MAP_FAILED;
	int fd = next()->open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;

	if (fd < 0)
		return &none;
	if (next()->fstat(fd, &status) == 0)
		table = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	next()->close(fd);
	return table != MAP_FAILED && is_whole(table, (size_t)status.st_size) ? table : &none;
}

static void find_own_interfaces(void)
{
	for (uint32_t i = 0; i < own.addresses->count; i++) {
		const struct addresses_interface *interface = &own.addresses->interfaces[i];

		if (strcmp(interface->host, own.name) != 0)
			continue;
		own.interfaces = interface - interface->rail;
		own.number = interface->host_number;
		own.interface_count += interface->name[0] != '\0';
	}
}

static void read_environment(void)
{
	/* A copy, since a program may write its title over its environment. */
	static char folder[PATH_MAX];
	const char *given = getenv(VERBS_FOLDER_VARIABLE);
	const char *addresses = getenv(ADDRESSES_VARIABLE);
	int saved_errno = errno;

	if (!given || given[0] != '/' || strlen(given) >= sizeof(folder))
		return;
	own.folder = memcpy(folder, given, strlen(given) + 1);
	own.name = strrchr(folder, '/') + 1;
	if (addresses) {
		own.addresses = map_addresses(addresses);
		find_own_interfaces();
	}
	errno = saved_errno;
}

const struct host *host_get(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	/* A sanitizer's runtime starts before libc has an environment. */
	if (environ)
		pthread_once(&once, read_environment);
	return &own;
}

__attribute__((constructor)) static void start(void)
{
	host_get();
}

static bool has_address(const struct addresses_interface *interface, int family,
			const void *address)
{
	if (family == AF_INET)
		return memcmp(&interface->ipv4, address, sizeof(interface->ipv4)) == 0;
	return family == AF_INET6 &&
	       memcmp(&interface->ipv6, address, sizeof(interface->ipv6)) == 0;
}

const struct addresses_interface *host_find_address(const struct host *host, int family,
						    const void *address)
{
	for (uint32_t i = 0; i < host->addresses->count; i++) {
		const struct addresses_interface *interface = &host->addresses->interfaces[i];

		if (interface->name[0] && has_address(interface, family, address))
			return interface;
	}
	return NULL;
}

/* What follows `word` in `name`; NULL if it does not start so, or is NULL. */
static const char *after(const char *name, const char *word)
{
	return name && strncasecmp(name, word, strlen(word)) == 0 ? name + strlen(word) : NULL;
}

static bool has_name(const struct addresses_interface *interface, int family, const char *name)
{
	const char *suffix = family == AF_INET6 ? HOST_IPV6_SUFFIX : "";
	const char *after_host = after(name, interface->host);
	const char *after_both = after(after(after_host, "-"), interface->name);

	return (after_both && strcasecmp(after_both, suffix) == 0) ||
	       (after_host && interface->rail == 0 && strcasecmp(after_host, suffix) == 0);
}

const struct addresses_interface *host_find_name(const struct host *host, int family,
						 const char *name)
{
	for (uint32_t i = 0; i < host->addresses->count; i++) {
		const struct addresses_interface *interface = &host->addresses->interfaces[i];

		if (interface->name[0] && has_name(interface, family, name))
			return interface;
	}
	return NULL;
}

const struct addresses_interface *host_find_number(const struct host *host, unsigned number)
{
	for (uint32_t i = 0; i < host->addresses->count; i++)
		if (host->addresses->interfaces[i].host_number == number)
			return &host->addresses->interfaces[i];
	return NULL;
}
