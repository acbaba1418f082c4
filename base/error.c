#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

__attribute__((format(printf, 3, 0))) static void start(struct error *error, enum error_kind kind,
                                                        const char *format, va_list arguments)
{
    /* Built aside, so that an argument may be the old message. */
    struct error fresh = {.kind = kind};
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    *error = fresh;
}

bool error_input(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    start(error, ERROR_INPUT, format, arguments);
    va_end(arguments);
    return false;
}

bool error_system(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    start(error, ERROR_SYSTEM, format, arguments);
    va_end(arguments);
    return false;
}

bool error_prepend_key(struct error *error, const char *key)
{
    if (!error->file[0]) {
        char joined[2 * sizeof error->path];
        const char *dot = error->path[0] && error->path[0] != '[' ? "." : "";
        snprintf(joined, sizeof joined, "%.100s%s%s", key, dot, error->path);
        snprintf(error->path, sizeof error->path, "%.*s", (int)sizeof error->path - 1, joined);
    }
    return false;
}

bool error_prepend_index(struct error *error, size_t index)
{
    char key[32];
    snprintf(key, sizeof key, "[%zu]", index);
    return error_prepend_key(error, key);
}

bool error_in_file(struct error *error, const char *file)
{
    if (!error->file[0]) {
        snprintf(error->file, sizeof error->file, "%s", file);
    }
    return false;
}
