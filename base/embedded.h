/* Files of the source tree that are compiled into the program, so that it runs from anywhere.
 * scripts/embed makes a table of them; the table ends with a zeroed entry. */
#pragma once

#include <stddef.h>

struct embedded_file {
    const char *name; /* without its folder */
    const char *text; /* followed by a zero byte */
    size_t size;
};

/* NULL if the table has no such file. */
const struct embedded_file *embedded_find(const struct embedded_file *table, const char *name);
