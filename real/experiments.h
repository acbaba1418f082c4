/* Measured results, grouped by scenario, and what the simulator predicts for them. */
#pragma once

#include "study/batch.h"
#include "study/hardware.h"

enum metric {
    METRIC_THROUGHPUT,
    METRIC_P50,
    METRIC_P99,
    /* A group's utilization over the throughput, which goes as its CPU time for an operation. */
    METRIC_CLIENT_WORK,
    METRIC_ROUTER_WORK,
    METRIC_SHARD_WORK,
    METRICS,
};

/* NAN if the phase of this result has no such figure. */
double metric_of(const json_t *result, size_t phase, enum metric metric);

struct observed {
    double median;
    double spread; /* half the runs' range, over their median; NAN for one run */
};

/* One scenario and its real runs, which may differ in their seeds. */
struct experiment {
    const char *name;
    struct draft draft;
    json_t *resolved;         /* the draft's, without its seed */
    struct hardware hardware; /* the scenario's, on the cores that the runs shared */
    json_t *runs;
    size_t phase_count;
};

/* Zeroed, it is empty. */
struct experiments {
    struct experiment *each;
    size_t count, capacity;
    struct inputs *inputs;
    struct arena arena;
};

bool result_is_measured(const json_t *result);

/* Adds a measured result, or each run of one with `runs`. `file` is where it came from. Runs may
 * share one `scenario` beside them, and NAME.observed.json may have it in NAME.scenario.json. */
bool experiments_add(struct experiments *experiments, const json_t *result, const char *file,
                     struct error *error);
void experiments_finish(struct experiments *experiments);

struct observed experiment_observed(const struct experiment *experiment, size_t phase,
                                    enum metric metric);

/* How many of the measured loads other work on the host disturbed. */
size_t experiments_disturbed(const struct experiments *experiments);

/* Whether a parameter is a cost, which a fit may change, rather than a size of the machines. */
bool hardware_is_cost(const struct param *param);
double *hardware_member(struct hardware *hardware, const struct param *param);

/* Simulates every experiment with the costs of each profile, or with its own if `profiles` is NULL.
 * The results come as one array, a profile's together. NULL on failure. */
json_t *experiments_simulate(const struct experiments *experiments, const struct hardware *profiles,
                             size_t profile_count, int jobs, struct error *error);
