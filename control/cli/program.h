/* The user's own program, as exec, shell and run start it. */
#pragma once

#include "dataplane/base/error.h"

/* Becomes the program, or says why not and exits as a shell would. */
_Noreturn void program_become(char *const *words);

/* The exit status that a shell gives for a result of waitpid(). */
int program_exit_status(int wait_status);

/* Runs the program, passing on signals meant to end it, and returns its exit status. */
int program_run(char *const *words, GError **error);
