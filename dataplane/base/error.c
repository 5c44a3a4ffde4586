#include "dataplane/base/error.h"

#include <errno.h>

GQuark ibemu_error_quark(void)
{
	return g_quark_from_static_string("ibemu-error");
}

bool error_failed(GError **error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_propagate_error(error, g_error_new_valist(IBEMU_ERROR, IBEMU_ERROR_FAILED, format, args));
	va_end(args);
	return false;
}

bool error_input(GError **error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_propagate_error(error, g_error_new_valist(IBEMU_ERROR, IBEMU_ERROR_INPUT, format, args));
	va_end(args);
	return false;
}

bool error_errno(GError **error, const char *format, ...)
{
	const char *cause = g_strerror(errno);
	g_autofree char *what = NULL;
	va_list args;

	va_start(args, format);
	what = g_strdup_vprintf(format, args);
	va_end(args);
	return error_failed(error, "%s: %s", what, cause);
}

bool error_unwritable(GError **error, const char *path)
{
	switch (errno) {
	case EACCES:
	case EISDIR:
	case ELOOP:
	case ENAMETOOLONG:
	case ENOENT:
	case ENOTDIR:
	case ENXIO:
	case EPERM:
	case EROFS:
	case ETXTBSY:
		return error_input(error, "cannot write %s: %s", path, g_strerror(errno));
	default:
		return error_errno(error, "cannot write %s", path);
	}
}
