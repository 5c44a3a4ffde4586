/* The commands that look inside a running fabric. */
#pragma once

#include "control/cli/call.h"

extern const struct command command_queues, command_why, command_pause, command_step, command_break,
	command_resume, command_top, command_wireshark;
