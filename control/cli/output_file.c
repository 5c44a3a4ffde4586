#include "control/cli/output_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool output_file_check(const char *path, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);

	if (g_file_test(path, G_FILE_TEST_IS_DIR))
		return error_input(error, "%s is a folder; name a file", path);
	if (access(path, W_OK) == 0 || (errno == ENOENT && access(folder, W_OK | X_OK) == 0))
		return true;
	return error_unwritable(error, path);
}

bool output_file_is(const char *path, const char *other)
{
	struct stat one, two;

	if (!path || !other)
		return false;
	if (stat(path, &one) == 0 && stat(other, &two) == 0)
		return S_ISREG(one.st_mode) && one.st_dev == two.st_dev && one.st_ino == two.st_ino;

	g_autofree char *whole = g_canonicalize_filename(path, NULL);
	g_autofree char *other_whole = g_canonicalize_filename(other, NULL);

	return g_str_equal(whole, other_whole);
}

static bool write_in_place(const char *path, const char *text, GError **error)
{
	FILE *file = fopen(path, "we");
	bool is_written = file && fputs(text, file) >= 0;

	if (file && fclose(file) != 0)
		is_written = false;
	return is_written || error_unwritable(error, path);
}

bool output_file_write(const char *path, const char *text, GError **error)
{
	g_autofree char *target = realpath(path, NULL);
	g_autoptr(GError) cause = NULL;

	if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return write_in_place(path, text, error);
	if (g_file_set_contents(target ? target : path, text, -1, &cause))
		return true;

	/* The rest of GLib's message is about its temporary file. */
	const char *colon = strrchr(cause->message, ':');
	bool is_wrong_path =
		cause->code == G_FILE_ERROR_ACCES || cause->code == G_FILE_ERROR_PERM ||
		cause->code == G_FILE_ERROR_NOENT || cause->code == G_FILE_ERROR_NAMETOOLONG;

	return (is_wrong_path ? error_input : error_failed)(error, "cannot write %s: %s", path,
							    colon ? colon + 2 : cause->message);
}
