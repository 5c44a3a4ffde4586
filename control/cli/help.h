/* The command table as text for people: --help here, and the man page in manual.c. */
#pragma once

#include <stdio.h>

#include "control/cli/command.h"

void help_print_group(const char *group);
void help_print_overview(FILE *out);
void help_print_command(const struct command *command);

/* "ibemu trace [FLAGS] SRC DST" and "-w, --write FILE". The caller frees them. */
char *help_synopsis(const struct command *command);
char *help_flag_label(const struct flag *flag);
