/* A topology's layout as a picture that stands alone, with a heading and a legend. */
#pragma once

#include "topo/model.h"

/* `title` may hold any bytes. */
char *topo_draw_svg(const struct topo *topo, const char *title);
