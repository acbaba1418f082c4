/* Runs a sweep, or one part of it, into a store. */
#pragma once

#include "study/batch.h"
#include "study/sweep/stamp.h"
#include "study/sweep/store.h"
#include "study/sweep/sweep.h"

/* Part `index` of `count`, from 1, has every count-th run, so that parts take equally long. */
struct part {
    size_t index, count;
};

static inline size_t part_of_run(size_t run, size_t parts)
{
    return run % parts + 1;
}

struct runner {
    struct sweep sweep;
    struct inputs *inputs;
    struct store store;
    struct stamp stamp;
    struct stamp *scenarios; /* of each combination, as it was at the start */
    int jobs;
    size_t *pending; /* the part's runs that are not saved yet */
    size_t pending_count, saved_count;
};

/* Checks every combination. Runs that are to outlive the process need `stamped`. */
bool runner_init(struct runner *runner, const struct draft *draft, int jobs, bool stamped,
                 struct error *error);
/* Finds what is left to do of the part. `*folder` is NULL to keep the runs in a temporary file. */
bool runner_plan(struct runner *runner, const char *const *folder, struct part part,
                 struct error *error);
bool runner_run(struct runner *runner, bool brief, struct amendment amendment,
                void (*progress)(const struct batch_progress *progress), struct error *error);
void runner_finish(struct runner *runner);
