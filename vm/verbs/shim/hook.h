/* How the shim takes the place of libc's functions, and reaches the ones that it hides. */
#pragma once

#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/utsname.h>
#include <sys/xattr.h>
#include <unistd.h>

static_assert(sizeof(long) == 8, "each of libc's *64 functions is taken to be the plain one");

#define HOOK_VISIBLE __attribute__((visibility("default")))

/*
 * Starts the definition of the exported symbol `name`. Its name in C is hook_NAME, because libc's
 * headers rename and inline some of these functions.
 */
#define HOOK(type, name, ...) \
	HOOK_VISIBLE type hook_##name(__VA_ARGS__) __asm__(#name); \
	type hook_##name(__VA_ARGS__)

#define HOOK_ALIAS(other, name) \
	HOOK_VISIBLE extern typeof(hook_##name) hook_##other __asm__(#other) \
		__attribute__((alias(#name)))

/* clang-format off */
#define HOOK_HIDDEN_FUNCTIONS(X) \
	X(accept) X(accept4) X(access) X(bind) X(chdir) X(close) X(close_range) X(closefrom) \
	X(connect) X(dup) X(dup2) X(dup3) X(euidaccess) X(faccessat) X(fcntl) X(fopen) X(fstat) \
	X(fstatat) X(getaddrinfo) X(gethostbyaddr) X(gethostbyaddr_r) X(gethostbyname) \
	X(gethostbyname2) X(gethostbyname2_r) X(gethostbyname_r) X(gethostname) X(getifaddrs) \
	X(getnameinfo) X(getpeername) X(getsockname) X(getxattr) X(glob) X(if_indextoname) \
	X(if_nameindex) X(if_nametoindex) X(ioctl) X(lgetxattr) X(listxattr) X(llistxattr) \
	X(lstat) X(open) X(openat) X(opendir) X(read) X(readlink) X(readlinkat) X(realpath) \
	X(recvfrom) X(recvmsg) X(scandir) X(sendmmsg) X(sendmsg) X(sendto) X(socket) X(stat) \
	X(statfs) X(statx) X(uname) X(write)
/* clang-format on */

struct hook_next {
#define HOOK_MEMBER(name) typeof(name) *(name);
	HOOK_HIDDEN_FUNCTIONS(HOOK_MEMBER)
#undef HOOK_MEMBER
};

extern struct hook_next hook_next;
extern atomic_bool hook_is_ready;

void hook_find_next(void);

/* Another library's constructor may call a hook before the shim's own has run. */
static inline const struct hook_next *next(void)
{
	if (__builtin_expect(!atomic_load_explicit(&hook_is_ready, memory_order_acquire), 0))
		hook_find_next();
	return &hook_next;
}

/* Fails as a system call does. */
static inline int fail_with(int error)
{
	errno = error;
	return -1;
}

/* From a result that may be a negative errno, to a system call's. */
static inline long as_system_call(long result)
{
	return result < 0 ? fail_with((int)-result) : result;
}

/* What a fortified function calls when a buffer is too small. */
_Noreturn void fail_fortified(void) __asm__("__chk_fail");
