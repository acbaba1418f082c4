/* Equality of scenarios and their parts. */
#pragma once

#include "base/memory.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

/* Unlike json_equal(), it minds the order of keys, which makes a shard key or an index what it is.
 * NULL is the same as NULL. */
static inline bool json_same(const json_t *a, const json_t *b)
{
    if (!json_equal(a, b)) {
        return a == b;
    }
    char *first = memory_checked(json_dumps(a, JSON_ENCODE_ANY));
    char *second = memory_checked(json_dumps(b, JSON_ENCODE_ANY));
    bool same = strcmp(first, second) == 0;
    free(first);
    free(second);
    return same;
}
