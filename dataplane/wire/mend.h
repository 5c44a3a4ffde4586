/* Making hand-made or edited bytes into a packet that a link accepts. */
#pragma once

#include <glib.h>

/*
 * `packet` runs from the LRH through the VCRC. This pads the payload to a whole word, and rewrites
 * the LRH's and any GRH's length, and both CRCs. It leaves alone what is too short for a BTH.
 */
void mend_packet(GByteArray *packet);
