/* Watches a local cluster during a load or a together: what each shard serves, and each process's
 * CPU time. */
#pragma once

#include "real/driver/census.h"

struct watch {
    const struct census *census;
    const struct phase_spec *phase;
    struct result_phase *result; /* NULL unless it is watching */
    int64_t start_ns;
    int64_t sample_ns;   /* since the start: the end of this monitor interval */
    struct served *last; /* for each shard */
    double idle_ns;      /* of the host, at the start */
    double weighted_imbalance, weight;
};

/* The result has its shards and collections. */
bool watch_start(struct watch *watch, const struct census *census, const struct phase_spec *phase,
                 struct result_phase *result, struct error *error);

/* Ends a monitor interval if that is due, and lowers `next_ns` to when the next one ends. */
bool watch_follow(struct watch *watch, int64_t *next_ns, struct error *error);

/* Call it once, at the end. It sets the utilizations, and returns the share of the host's cores
 * that other programs and the kernel's own threads took, or NAN. */
double watch_read_cpu(struct watch *watch);

/* Call it once the result has its duration. */
bool watch_end(struct watch *watch, struct error *error);

/* The cores that this process and its servers may use. */
int host_cores(void);
