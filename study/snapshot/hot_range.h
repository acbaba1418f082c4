/* Where the operations of a real log fall on a twin. */
#pragma once

#include "study/snapshot/cures.h"
#include "study/snapshot/trial.h"

/* Fills in the cause CAUSE_HOT_RANGE and, if that is named, its cure. `log` is an absolute path. */
bool hot_range_find(struct causes *causes, const struct twin_place *place, const char *log,
                    struct cure *cure, struct error *error);
