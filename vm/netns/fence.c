#include "vm/netns/fence.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "vm/verbs/addresses.h"

/* All are little-endian, so an argument's low half comes first. */
#if defined(__x86_64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#elif defined(__powerpc64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_PPC64LE
#elif defined(__riscv)
#define OWN_ARCHITECTURE AUDIT_ARCH_RISCV64
#else
#error "no seccomp architecture is known for this processor"
#endif

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define SKIP_IF(value, if_equal, otherwise) \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, if_equal, otherwise)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)

/* It guards against mistakes; it is no sandbox. */
static struct sock_filter rules[] = {
	LOAD(arch),
	SKIP_IF(OWN_ARCHITECTURE, 0, 8),
	LOAD(nr),
	SKIP_IF(SYS_socket, 0, 6),
	LOAD(args[3]),
	SKIP_IF(ADDRESSES_SOCKET_PASS, 4, 0),
	LOAD(args[0]),
	SKIP_IF(AF_INET, 1, 0),
	SKIP_IF(AF_INET6, 0, 1),
	RETURN(SECCOMP_RET_ERRNO | ENETUNREACH),
	RETURN(SECCOMP_RET_ALLOW),
};

static bool install(void)
{
	struct sock_fprog program = { G_N_ELEMENTS(rules), rules };

	return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
		       &program) == 0;
}

bool netns_fence_self(GError **error)
{
	return install() || (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && install()) ||
	       error_errno(error, "cannot keep the program off the machine's network: seccomp");
}
