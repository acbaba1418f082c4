#include "study/json/nearest.h"

#include "base/numbers.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { COMPARED_MAX = 48 };

/* Insertions, deletions, changes and swaps of neighbours; letter case is free. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, COMPARED_MAX);
    size_t columns = strnlen(b, COMPARED_MAX);
    int64_t cost[COMPARED_MAX + 1][COMPARED_MAX + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = (int64_t)(i + j);
                continue;
            }
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            cost[i][j] =
                min64(min64(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                cost[i][j] = min64(cost[i][j], cost[i - 2][j - 2] + 1);
            }
        }
    }
    return (size_t)cost[rows][columns];
}

void nearest_offer(struct nearest *nearest, const char *name)
{
    size_t used = strlen(nearest->offered);
    if (used + strlen(name) + sizeof ", , ..." <= sizeof nearest->offered) {
        snprintf(nearest->offered + used, sizeof nearest->offered - used, "%s%s", used ? ", " : "",
                 name);
    } else if (!strstr(nearest->offered, ", ...")) {
        snprintf(nearest->offered + used, sizeof nearest->offered - used, ", ...");
    }

    size_t length = strlen(nearest->typed);
    size_t distance = edit_distance(nearest->typed, name);
    bool part_of_name = length >= 3 && strcasestr(name, nearest->typed);
    bool near = distance <= (length + 1) / 3 || part_of_name;
    if (near && (!nearest->best || distance < nearest->distance)) {
        nearest->best = name;
        nearest->distance = distance;
    }
}

bool nearest_fail(const struct nearest *nearest, const char *what, struct error *error)
{
    if (nearest->best) {
        return error_input(error, "unknown %s \"%.100s\"; did you mean \"%s\"?", what,
                           nearest->typed, nearest->best);
    }
    if (!nearest->offered[0]) {
        return error_input(error, "unknown %s \"%.100s\"; there is none here", what,
                           nearest->typed);
    }
    return error_input(error, "unknown %s \"%.100s\"; use one of: %s", what, nearest->typed,
                       nearest->offered);
}
