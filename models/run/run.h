/* Everything that one run is made of. simulate.c builds it and publishes its result, phases.c takes
 * it through the scenario, findings.c explains the outcome, and invariants.c checks it. */
#pragma once

#include "models/monitor/monitor.h"
#include "models/simulate.h"
#include "models/traffic/traffic.h"

struct run {
    const struct scenario *scenario;
    const struct progress *progress;
    struct result *result;
    struct arena arena;
    struct shard_key shard_key;
    struct workload workload;
    struct cluster cluster;
    struct executor executor;
    struct balancer balancer;
    struct splitter splitter;
    struct traffic traffic;
    struct monitor *monitor;

    struct log_entry
        *stalls; /* for each settle phase, the move that was stalled at its end, if any */

    size_t phase;
    struct timer phase_timer;
    bool phase_over;
};

/* Runs the phase that `run->phase` names. False if the run must end with its error. */
bool run_phase(struct run *run);

void run_explain(struct run *run);

/* False, with a system error, if the model has contradicted itself. */
bool run_check_invariants(struct run *run);
