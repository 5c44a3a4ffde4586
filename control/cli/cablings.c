#include "control/cli/cablings.h"

#include "control/cli/output_file.h"
#include "dataplane/base/error.h"
#include "topo/end_mark.h"
#include "topo/names.h"

#define SUFFIX ".yaml"

static char *folder_path(void)
{
	return g_build_filename(g_get_user_data_dir(), "ibemu", "cablings", NULL);
}

static bool is_path(const char *name)
{
	return strpbrk(name, "/.") != NULL;
}

static char *path_of(const char *name, GError **error)
{
	g_autofree char *folder = folder_path();

	if (is_path(name))
		return g_strdup(name);
	return topo_check_name(name, error) ? g_strconcat(folder, "/", name, SUFFIX, NULL) : NULL;
}

static int compare_names(const void *a, const void *b)
{
	return topo_compare_names(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *saved_names(void)
{
	g_autofree char *path = folder_path();
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
	GPtrArray *names = g_ptr_array_new_null_terminated(1, g_free, true);

	for (const char *file; folder && (file = g_dir_read_name(folder));)
		if (g_str_has_suffix(file, SUFFIX))
			g_ptr_array_add(names, g_strndup(file, strlen(file) - strlen(SUFFIX)));
	g_ptr_array_sort(names, compare_names);
	return names;
}

json_t *cablings_list(void)
{
	g_autoptr(GPtrArray) names = saved_names();
	json_t *list = json_array();

	for (unsigned i = 0; i < names->len; i++)
		json_array_append_new(list, channel_text(names->pdata[i]));
	return list;
}

char *cablings_save(const char *name, const char *text, bool may_replace, GError **error)
{
	g_autofree char *path = path_of(name, error), *folder = folder_path();
	g_autofree char *marked = topo_mark_end(text);

	if (!path)
		return NULL;
	if (!may_replace && g_file_test(path, G_FILE_TEST_IS_REGULAR))
		error_input(error, "%s exists; choose another name, or replace it with --force",
			    path);
	else if (!is_path(name) && g_mkdir_with_parents(folder, 0700) < 0)
		error_errno(error, "cannot make %s", folder);
	else if (output_file_check(path, error) && output_file_write(path, marked, error))
		return g_steal_pointer(&path);
	return NULL;
}

char *cablings_find(const char *name, GError **error)
{
	g_autofree char *path = path_of(name, error);

	if (!path || is_path(name) || g_file_test(path, G_FILE_TEST_EXISTS))
		return g_steal_pointer(&path);

	g_autoptr(GPtrArray) names = saved_names();
	const char *nearest = topo_nearest_name(name, (const char *const *)names->pdata);

	if (nearest)
		error_input(error, "no cabling is saved as '%s'; did you mean '%s'?", name,
			    nearest);
	else
		error_input(
			error,
			"no cabling is saved as '%s'; `ibemu patch list` shows those that are, and ./%s is a file",
			name, name);
	return NULL;
}
