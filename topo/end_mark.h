/* A file that is cut between two lines may be sound, so those that we write say how they end. */
#pragma once

#include <stdbool.h>

/* `text` between two comments, of which the first announces the second. */
char *topo_mark_end(const char *text);

/* Whether `text` has the first comment without the second. Lines may have been added anywhere. */
bool topo_lacks_end_mark(const char *text);
