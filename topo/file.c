#include "topo/file.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "topo/error.h"

enum {
	FIRST_ROOM = 65536
};

static void *fail_errno(GError **error)
{
	topo_fail(error, "cannot read it: %s", g_strerror(errno));
	return NULL;
}

/* Stops at one byte beyond `limit`. A pipe has no size to ask for, so `room` may have to grow. */
static char *read_up_to(FILE *file, size_t room, size_t limit, size_t *size)
{
	g_autofree char *bytes = NULL;

	for (*size = 0; *size <= limit && !feof(file); room = MIN(2 * room, limit + 1)) {
		char *larger = g_try_realloc(bytes, room + 1);

		if (!larger)
			return NULL;
		bytes = larger;
		*size += fread(bytes + *size, 1, room - *size, file);
		if (ferror(file))
			return NULL;
	}
	return g_steal_pointer(&bytes);
}

static char *read_stream(FILE *file, const char *what, unsigned max_mib, size_t *size,
			 GError **error)
{
	size_t limit = (size_t)max_mib << 20;
	g_autofree char *bytes = NULL;
	struct stat status;

	if (fstat(fileno(file), &status) < 0)
		return fail_errno(error);
	*size = S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
	if (*size <= limit && !(bytes = read_up_to(file, MAX(*size + 1, FIRST_ROOM), limit, size)))
		return fail_errno(error);
	if (*size <= limit)
		return g_steal_pointer(&bytes);
	topo_fail(error, "it is larger than %u MiB, the limit for %s; is this the right file?",
		  max_mib, what);
	return NULL;
}

char *topo_read_file(const char *path, const char *what, unsigned max_mib, size_t *size,
		     GError **error)
{
	FILE *file = fopen(path, "re");
	char *bytes;

	if (!file)
		return fail_errno(error);
	bytes = read_stream(file, what, max_mib, size, error);
	fclose(file);
	return bytes;
}
