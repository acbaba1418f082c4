/* Dotted paths, such as "address.city". */
#pragma once

#include "models/values/value.h"

#include <stdbool.h>
#include <string.h>

/* Whether `path` is `outer` itself or lies inside it. */
static inline bool path_within(const char *path, const char *outer)
{
    size_t length = strlen(outer);
    return !strncmp(path, outer, length) && (!path[length] || path[length] == '.');
}

static inline bool paths_overlap(const char *a, const char *b)
{
    return path_within(a, b) || path_within(b, a);
}

/* The part of a value that `rest` names, which is "" or as ".a.b". NULL if there is none. */
static inline const struct value *value_inside(const struct value *value, const char *rest)
{
    for (size_t i = 0; *rest && value->type == VALUE_OBJECT && i < value->length; i++) {
        const struct member *member = &value->members[i];
        if (path_within(rest + 1, member->name)) {
            return value_inside(&member->value, rest + 1 + strlen(member->name));
        }
    }
    return *rest ? NULL : value;
}
