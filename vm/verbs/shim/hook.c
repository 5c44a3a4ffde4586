#include "vm/verbs/shim/hook.h"

#include <dlfcn.h>

struct hook_next hook_next;
atomic_bool hook_is_ready;

/* All at once and at the start, since dlsym() must not first run in a signal handler. */
__attribute__((constructor)) void hook_find_next(void)
{
	if (hook_is_ready)
		return;
#define FIND(name) hook_next.name = dlsym(RTLD_NEXT, #name);
	HOOK_HIDDEN_FUNCTIONS(FIND)
#undef FIND
	hook_is_ready = true;
}

/* AddressSanitizer refuses to start behind a preloaded library, for fear that it hides malloc. */
HOOK(const char *, __asan_default_options, void)
{
	return "verify_asan_link_order=0";
}
