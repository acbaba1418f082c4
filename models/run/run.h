/* Everything that one run is made of. simulate.c builds it and publishes its result, phases.c and
 * settle.c are its back end for models/control, findings.c explains the outcome, and
 * invariants.c checks it. */
#pragma once

#include "models/control/phases.h"
#include "models/monitor/monitor.h"
#include "models/simulate.h"
#include "models/traffic/traffic.h"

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
    struct cluster cluster;
    struct catalog catalog;
    struct executor executor;
    struct balancer balancer;
    struct splitter splitter;
    struct traffic traffic;
    struct monitor *monitor;

    struct ending *endings; /* one for each phase, members included */

    size_t phase;       /* the scenario's own that is running */
    struct task *tasks; /* for it, and then for its members */
    struct timer alarm;
    bool awake; /* the alarm has rung, or a command has ended */
};

/* Runs the phase that `run->phase` names. False if the run must end with its error. */
bool run_phase(struct run *run);

/* What is left to do for a settle that began then. It is also noted as the phase's ending. */
struct outlook settle_look(struct run *run, size_t phase, int64_t start_ns);

void run_explain(struct run *run);

/* False, with a system error, if the model has contradicted itself. */
bool run_check_invariants(struct run *run);
