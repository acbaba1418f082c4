/* What `run` does with a draft, for the commands that write their own. */
#pragma once

#include "cli/options.h"
#include "study/batch.h"

/* Either member may be zeroed. */
struct run_extras {
    struct inputs *inputs;
    struct amendment amendment;
};

/* Simulates and publishes the draft, and returns the exit status. */
int run_draft(const struct options *options, const struct draft *draft, struct run_extras extras);
