/* Suggests what a mistyped name should have been. */
#pragma once

#include "base/error.h"

/* Set `typed`, zero the rest, and offer every name that would have been right. */
struct nearest {
    const char *typed;
    const char *best;
    size_t distance;
    char offered[640];
};

void nearest_offer(struct nearest *nearest, const char *name);

/* Reports `unknown WHAT "typed"` with the nearest name, or with all of them if none is near. */
bool nearest_fail(const struct nearest *nearest, const char *what, struct error *error);
