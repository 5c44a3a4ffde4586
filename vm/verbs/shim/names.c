/* On a host that has no namespaces: its own name, and what /etc/hosts would say of the others. */
#include <arpa/inet.h>

#include "vm/verbs/shim/hook.h"
#include "vm/verbs/shim/host.h"

HOOK(int, gethostname, char *name, size_t size)
{
	const struct host *host = host_without_namespaces();

	if (!host)
		return next()->gethostname(name, size);
	return (size_t)snprintf(name, size, "%s", host->name) < size ? 0 : fail_with(ENAMETOOLONG);
}

HOOK(int, __gethostname_chk, char *name, size_t size, size_t room)
{
	if (size > room)
		fail_fortified();
	return hook_gethostname(name, size);
}

HOOK(int, uname, struct utsname *names)
{
	const struct host *host = host_without_namespaces();
	int result = next()->uname(names);

	if (host && result == 0)
		snprintf(names->nodename, sizeof(names->nodename), "%s", host->name);
	return result;
}

static const struct addresses_interface *find_name(int family, const char *name)
{
	const struct host *host = host_without_namespaces();

	return host && name ? host_find_name(host, family, name) : NULL;
}

static const struct addresses_interface *find_address(int family, const void *address, size_t size)
{
	const struct host *host = host_without_namespaces();
	size_t needed = family == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr);

	return host && size >= needed ? host_find_address(host, family, address) : NULL;
}

/* libc looks up an address in digits without asking anyone, and builds the result. */
struct digits {
	char text[INET6_ADDRSTRLEN];
};

static struct digits digits_of(const struct addresses_interface *interface, int family)
{
	struct digits digits;

	if (family == AF_INET6)
		inet_ntop(AF_INET6, &interface->ipv6, digits.text, sizeof(digits.text));
	else
		inet_ntop(AF_INET, &interface->ipv4, digits.text, sizeof(digits.text));
	return digits;
}

HOOK(int, getaddrinfo, const char *name, const char *service, const struct addrinfo *given,
     struct addrinfo **results)
{
	if (!host_without_namespaces())
		return next()->getaddrinfo(name, service, given, results);

	struct addrinfo hints = given ? *given : (struct addrinfo){ .ai_flags = AI_V4MAPPED };
	int family = find_name(AF_INET6, name) ? AF_INET6 : AF_INET;
	const struct addresses_interface *interface =
		hints.ai_flags & AI_NUMERICHOST ? NULL : find_name(family, name);

	/* A host has addresses of both families, whatever the machine has. */
	hints.ai_flags &= ~AI_ADDRCONFIG;
	if (!interface)
		return next()->getaddrinfo(name, service, &hints, results);

	struct digits digits = digits_of(interface, family);
	int error = next()->getaddrinfo(digits.text, service, &hints, results);

	if (!error && (*results)->ai_canonname) {
		free((*results)->ai_canonname);
		(*results)->ai_canonname = strdup(name);
	}
	return error;
}

static const struct addresses_interface *find_socket_address(const struct sockaddr *address,
							     socklen_t size)
{
	const struct sockaddr_in *ipv4 = (const void *)address;
	const struct sockaddr_in6 *ipv6 = (const void *)address;

	if (size >= sizeof(*ipv4) && address->sa_family == AF_INET)
		return find_address(AF_INET, &ipv4->sin_addr, sizeof(ipv4->sin_addr));
	if (size >= sizeof(*ipv6) && address->sa_family == AF_INET6)
		return find_address(AF_INET6, &ipv6->sin6_addr, sizeof(ipv6->sin6_addr));
	return NULL;
}

HOOK(int, getnameinfo, const struct sockaddr *address, socklen_t size, char *name,
     socklen_t name_size, char *service, socklen_t service_size, int flags)
{
	const struct addresses_interface *interface =
		address && name && name_size && !(flags & NI_NUMERICHOST)
			? find_socket_address(address, size)
			: NULL;

	if (!interface)
		return next()->getnameinfo(address, size, name, name_size, service, service_size,
					   flags);
	if ((size_t)snprintf(name, name_size, "%s%s%s%s", interface->host,
			     interface->rail ? "-" : "", interface->rail ? interface->name : "",
			     address->sa_family == AF_INET6 ? HOST_IPV6_SUFFIX : "") >= name_size)
		return EAI_OVERFLOW;
	return service ? next()->getnameinfo(address, size, NULL, 0, service, service_size,
					     flags & ~NI_NAMEREQD)
		       : 0;
}

static struct hostent *entry_for(const struct addresses_interface *interface, int family)
{
	struct digits digits = digits_of(interface, family);
	struct hostent *entry = next()->gethostbyname2(digits.text, family);

	if (entry)
		entry->h_name = (char *)interface->host;
	return entry;
}

HOOK(struct hostent *, gethostbyname, const char *name)
{
	const struct addresses_interface *interface = find_name(AF_INET, name);

	return interface ? entry_for(interface, AF_INET) : next()->gethostbyname(name);
}

HOOK(struct hostent *, gethostbyname2, const char *name, int family)
{
	const struct addresses_interface *interface = find_name(family, name);

	return interface ? entry_for(interface, family) : next()->gethostbyname2(name, family);
}

HOOK(struct hostent *, gethostbyaddr, const void *address, socklen_t size, int family)
{
	const struct addresses_interface *interface = find_address(family, address, size);

	return interface ? entry_for(interface, family)
			 : next()->gethostbyaddr(address, size, family);
}

static int fill_entry(const struct addresses_interface *interface, int family,
		      struct hostent *entry, char *buffer, size_t room, struct hostent **result,
		      int *cause)
{
	struct digits digits = digits_of(interface, family);
	int error =
		next()->gethostbyname2_r(digits.text, family, entry, buffer, room, result, cause);

	if (!error && *result)
		entry->h_name = (char *)interface->host;
	return error;
}

HOOK(int, gethostbyname_r, const char *name, struct hostent *entry, char *buffer, size_t room,
     struct hostent **result, int *cause)
{
	const struct addresses_interface *interface = find_name(AF_INET, name);

	return interface ? fill_entry(interface, AF_INET, entry, buffer, room, result, cause)
			 : next()->gethostbyname_r(name, entry, buffer, room, result, cause);
}

HOOK(int, gethostbyname2_r, const char *name, int family, struct hostent *entry, char *buffer,
     size_t room, struct hostent **result, int *cause)
{
	const struct addresses_interface *interface = find_name(family, name);

	return interface ? fill_entry(interface, family, entry, buffer, room, result, cause)
			 : next()->gethostbyname2_r(name, family, entry, buffer, room, result,
						    cause);
}

HOOK(int, gethostbyaddr_r, const void *address, socklen_t size, int family, struct hostent *entry,
     char *buffer, size_t room, struct hostent **result, int *cause)
{
	const struct addresses_interface *interface = find_address(family, address, size);

	return interface ? fill_entry(interface, family, entry, buffer, room, result, cause)
			 : next()->gethostbyaddr_r(address, size, family, entry, buffer, room,
						   result, cause);
}
