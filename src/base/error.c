#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define FORMAT_INTO(out, size, format)                                                             \
    do {                                                                                           \
        va_list args;                                                                              \
        va_start(args, format);                                                                    \
        vsnprintf(out, size, format, args);                                                        \
        va_end(args);                                                                              \
    } while (0)

bool error_set(struct lade_error *err, enum lade_code code, const char *format, ...)
{
    /* Built aside, since an argument may be the old cause. */
    struct lade_error fresh = { .code = code };

    FORMAT_INTO(fresh.cause, sizeof fresh.cause, format);
    *err = fresh;
    return false;
}

bool error_errno(struct lade_error *err, const char *format, ...)
{
    int number = errno;
    char action[sizeof err->cause], reason[128];

    FORMAT_INTO(action, sizeof action, format);
    return error_set(err, number == ENOENT ? ERROR_NOT_FOUND : ERROR_IO, "%s: %s", action,
                     strerror_r(number, reason, sizeof reason));
}

bool error_at(struct lade_error *err, struct location at, const char *format, ...)
{
    char cause[sizeof err->cause];

    FORMAT_INTO(cause, sizeof cause, format);
    error_set(err, ERROR_REFUSED, "%s", cause);
    return error_locate(err, at);
}

bool error_hint(struct lade_error *err, const char *format, ...)
{
    FORMAT_INTO(err->hint, sizeof err->hint, format);
    return false;
}

bool error_add_place(struct lade_error *err, const char *format, ...)
{
    size_t used = strlen(err->place);

    if (used && used + sizeof "; " < sizeof err->place)
        used += (size_t)sprintf(err->place + used, "; ");
    FORMAT_INTO(err->place + used, sizeof err->place - used, format);
    return false;
}

bool error_locate(struct lade_error *err, struct location at)
{
    char script[sizeof err->place];

    if (!at.file)
        return false;
    snprintf(script, sizeof script, "%s:", at.file);
    if (!strstr(err->place, script))
        error_add_place(err, "%s:%u:%u", at.file, at.line, at.column);
    return false;
}

bool error_is_transient(const struct lade_error *err)
{
    return err->code == ERROR_UNAVAILABLE || err->code == ERROR_ABORTED;
}
