/* Counting every packet in the fabric, to get back the buffers that died with a process. */
#pragma once

#include "control/supervisor/fabric.h"

/* Does nothing unless buffers may be lost. While a process does not answer, they stay so. */
void census_recover(struct fabric *fabric);

/* Whether it is sure that no packet is anywhere. */
bool census_finds_nothing(struct fabric *fabric);
