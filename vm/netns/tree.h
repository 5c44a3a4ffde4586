/* Removes what a fabric has made on disk. */
#pragma once

/* A file, or a folder with all that is in it. It follows no link, and crosses no mount. */
void netns_remove_tree(const char *path);
