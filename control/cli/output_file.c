#include "control/cli/output_file.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

bool output_file_check(const char *path, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);

	if (g_file_test(path, G_FILE_TEST_IS_DIR))
		return error_input(error, "%s is a folder; name a file", path);
	if (access(path, W_OK) == 0 || (errno == ENOENT && access(folder, W_OK | X_OK) == 0))
		return true;
	return error_input(error, "cannot write to %s: %s", path, g_strerror(errno));
}

static bool write_in_place(const char *path, const char *text, GError **error)
{
	FILE *file = fopen(path, "we");
	bool is_written = file && fputs(text, file) >= 0;

	if (file && fclose(file) != 0)
		is_written = false;
	return is_written || error_errno(error, "cannot write to %s", path);
}

bool output_file_write(const char *path, const char *text, GError **error)
{
	g_autoptr(GError) cause = NULL;

	if (g_file_test(path, G_FILE_TEST_IS_SYMLINK) ||
	    (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)))
		return write_in_place(path, text, error);
	return g_file_set_contents(path, text, -1, &cause) ||
	       error_failed(error, "cannot write to %s: %s", path, cause->message);
}
