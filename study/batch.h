/* Simulates many scenarios on several threads. Nothing but the order of the callbacks depends on
 * how many threads there are. */
#pragma once

#include "study/load/load.h"

struct batch_progress {
    size_t runs_done, run_count;
    /* Of the run that reports: */
    size_t phase, phase_count;
    const char *phase_name;
    double phase_done; /* a share, or NAN */
    int64_t now_ns;
};

/* What a command adds to each run's result. It is applied on any thread, and may be zeroed. */
struct amendment {
    void (*apply)(const void *context, json_t *result);
    const void *context;
};

struct batch {
    size_t count;
    int jobs;              /* 0 for one on each core */
    struct inputs *inputs; /* may be NULL */
    bool brief; /* briefs will do, which saves time and memory: see result_json_brief() */
    struct amendment amendment;
    void *context;

    /* The next three are called on any thread, several at once. */

    /* Makes the draft of a run, which the batch finishes. */
    bool (*draft)(void *context, size_t run, struct draft *draft, struct error *error);
    /* Optional. Lends a run's scenario once it has loaded. */
    bool (*checked)(void *context, size_t run, const struct loaded_scenario *loaded,
                    struct error *error);
    /* Lends a run's result as soon as it is there. */
    bool (*finished)(void *context, size_t run, json_t *result, struct error *error);
    /* Optional. Called often, by one thread at a time. */
    void (*progress)(const struct batch_progress *progress);
};

/* Loads every draft before it simulates any, so that a mistake shows at once. It stops at a
 * failure; the error is that of the earliest failed run, whose number goes to `failed_run`. */
bool batch_run(const struct batch *batch, size_t *failed_run, struct error *error);

/* Its two halves. */
bool batch_check(const struct batch *batch, size_t *failed_run, struct error *error);
bool batch_simulate(const struct batch *batch, size_t *failed_run, struct error *error);

struct batch_options {
    int jobs;
    struct inputs *inputs;
    bool trim; /* see result_json_trim(); a whole result may take megabytes */
    void (*progress)(const struct batch_progress *progress);
};

/* The results of these drafts as an array, in their order; NULL on failure. */
json_t *batch_results(const struct draft *drafts, size_t count, const struct batch_options *options,
                      struct error *error);
