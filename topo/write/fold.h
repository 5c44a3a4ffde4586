/* The reverse of topo/range.h: from h1, h2, h3 to h[1-3]. Expanding gives the same order again. */
#pragma once

#include <glib.h>

enum topo_folding {
	TOPO_FOLD_ANY,	  /* leaf[1-4]:[1-2] */
	TOPO_FOLD_ENDING, /* only a number that ends a name, which every version of Slurm reads */
};

struct topo_term {
	char *text;
	unsigned count; /* of the names that it stands for */
};

/* Returns an array of struct topo_term. Each is short enough for a YAML key and for one range. */
GArray *topo_fold(char *const *names, unsigned count, enum topo_folding folding);

/* The terms of all `names`, with commas between them. */
char *topo_fold_list(const GPtrArray *names, enum topo_folding folding);
