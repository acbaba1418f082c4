/* An error says where, what was wrong, and what would work. The function that finds it writes the
 * message; each caller adds the part of the place that it knows. Only the CLI prints one, as
 *     FILE: PATH: MESSAGE
 * Every function here returns false, so that `return error_input(...)` reports a failure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The values are the program's exit statuses. */
enum error_kind { ERROR_NONE = 0, ERROR_INPUT = 2, ERROR_SYSTEM = 3 };

struct error {
    enum error_kind kind;
    char file[1024];
    char path[256]; /* a JSON path, or a place such as "line 12" */
    char message[1024];
};

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* These two start a new error, with no file and no path. */
PRINTF_LIKE(2) bool error_input(struct error *error, const char *format, ...);
PRINTF_LIKE(2) bool error_system(struct error *error, const char *format, ...);

/* These three do nothing once the file is known, as the place is then complete. */
bool error_prepend_key(struct error *error, const char *key);
bool error_prepend_index(struct error *error, size_t index);
bool error_in_file(struct error *error, const char *file);
