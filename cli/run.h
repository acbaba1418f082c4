/* What `run` does with a draft, for the commands that write their own. */
#pragma once

#include "cli/options.h"
#include "study/load/load.h"

/* All its members may be NULL. */
struct run_extras {
    struct inputs *inputs;
    void (*amend)(const void *context, json_t *result); /* of a lone run, before it is shown */
    const void *context;
};

/* Simulates and publishes the draft, and returns the exit status. */
int run_draft(const struct options *options, const struct draft *draft, struct run_extras extras);
