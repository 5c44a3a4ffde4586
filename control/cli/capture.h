/* The flags of the capture command that `sim` takes too. */
#pragma once

#include "control/cli/command.h"

extern const struct flag flag_write, flag_filter, flag_snaplen, flag_once, flag_link_packets;
