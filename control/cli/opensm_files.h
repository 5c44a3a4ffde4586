/* The files that OpenSM is started with, so that it reads and writes none of the machine's. */
#pragma once

#include "control/supervisor/supervisor.h"

#define OPENSM_FOLDER "opensm"
#define OPENSM_SETTINGS_FILE "opensm.conf"
#define OPENSM_LOG_FILE "opensm.log"

/* Makes the folder too. */
bool opensm_write_files(const struct supervisor_options *options, uint32_t subnet,
			const char *folder, GError **error);
