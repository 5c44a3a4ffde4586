#include "topo/end_mark.h"

#include <glib.h>
#include <string.h>

#define END_MARK "# End of topology"
#define ANNOUNCEMENT "# Written by ibemu, down to the line 'End of topology'"

char *topo_mark_end(const char *text)
{
	return g_strconcat(ANNOUNCEMENT "\n", text, END_MARK "\n", NULL);
}

bool topo_lacks_end_mark(const char *text)
{
	const char *announcement = strstr(text, ANNOUNCEMENT);

	return announcement && !strstr(announcement, END_MARK);
}
