/* Runs one scenario. A run is a value: any number may go on at once, on as many threads. */
#pragma once

#include "base/error.h"
#include "models/result.h"
#include "models/scenario.h"

struct progress {
    /* Called every few milliseconds of work. `done` is the share of the phase, or NAN. */
    void (*report)(void *context, size_t phase, double done, int64_t now_ns);
    void *context;
};

/* `progress` may be NULL. The result starts zeroed, and the caller finishes its arena whatever the
 * outcome. It may borrow from the scenario. An error's path leads into the scenario. */
bool simulate(const struct scenario *scenario, const struct progress *progress,
              struct result *result, struct error *error);
