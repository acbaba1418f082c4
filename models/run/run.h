/* Everything that one run is made of. simulate.c builds it and publishes its result, phases.c takes
 * it through the scenario with the help of settle.c, findings.c explains the outcome, and
 * invariants.c checks it. */
#pragma once

#include "models/monitor/monitor.h"
#include "models/simulate.h"
#include "models/traffic/traffic.h"

enum work_left {
    WORK_NONE,
    WORK_MOVES,   /* some are under way, or the policy asks for them */
    WORK_ORPHANS, /* the policy holds moves back until orphans are deleted */
    WORK_UNKNOWN, /* the policy asks for nothing now, but may later */
    WORK_STOPPED, /* the balancer has work, but is stopped */
    WORK_STUCK,   /* a drain or a zone needs moves that the policy will never ask for */
};

/* How a phase ended, as far as its figures do not tell. */
struct ending {
    enum work_left left;      /* of a settle */
    bool at_limit;            /* of a settle */
    struct log_entry setback; /* the stall or refusal that kept it from its aim; else zeroed */
    struct refusals refusals; /* of a load */
};

struct run {
    const struct scenario *scenario;
    const struct progress *progress;
    struct result *result;
    struct arena arena;
    struct shard_key shard_key;
    struct population population;
    struct cluster cluster;
    struct executor executor;
    struct balancer balancer;
    struct splitter splitter;
    struct traffic traffic;
    struct monitor *monitor;

    struct ending *endings; /* one for each phase */

    size_t phase;
    struct timer phase_timer;
    bool phase_over;
};

/* Runs the phase that `run->phase` names. False if the run must end with its error. */
bool run_phase(struct run *run);

/* The phase timer's callback during a settle. It ends the phase, or sets the timer again. */
void settle_look(void *owner);

void run_explain(struct run *run);

/* False, with a system error, if the model has contradicted itself. */
bool run_check_invariants(struct run *run);
