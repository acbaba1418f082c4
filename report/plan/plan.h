/* The net splits and moves of a run on a twin, as a script for mongosh. Users' text and keys enter
 * the script only as JSON data. */
#pragma once

#include "base/output.h"

#include <jansson.h>

#define PLAN_NAME "plan.js"

struct plan_size {
    size_t collections, splits, moves;
    size_t without_values; /* collections that moved, but whose keys the twin leaves out */
};

/* Adds the script if the run changed a twin's routing table, and otherwise retires an earlier one.
 */
struct plan_size plan_add(struct output *output, const json_t *result);
