/* The sim command: workloads and the acceptance checklist, in virtual time. */
#pragma once

#include "control/cli/command.h"

extern const struct command command_sim;
