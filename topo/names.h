/* Names as people see them: which are safe, how they sort, and which one a typo meant. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define TOPO_DIGITS "0123456789"
#define TOPO_NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z TOPO_DIGITS "-_."

/* The entry of the NULL-ended `names` that `typo` most likely means, or NULL if none is close. */
const char *topo_nearest_name(const char *typo, const char *const *names);

/* Like strcmp(), but runs of digits compare as numbers: h2 comes before h10. */
int topo_compare_names(const char *a, const char *b);

/* Accepts what is safe as a host name, in /etc/hosts, as a file name and as an argument. */
bool topo_check_name(const char *name, GError **error);

/* Turns each run of what a name cannot hold into one '-'. The result may still be no name. */
char *topo_name_from_text(const char *text);

/* Letter case does not tell names apart, as in the resolver. */
gboolean topo_same_name(const void *a, const void *b);

/* A table keyed by names, which it does not own. */
GHashTable *topo_name_table_new(void);
