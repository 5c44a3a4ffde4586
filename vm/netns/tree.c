#include "vm/netns/tree.h"

#include <ftw.h>
#include <stdio.h>

enum {
	OPEN_FOLDERS_MAX = 16
};

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	remove(path);
	return 0;
}

void netns_remove_tree(const char *path)
{
	nftw(path, remove_entry, OPEN_FOLDERS_MAX, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
