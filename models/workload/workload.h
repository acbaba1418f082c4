/* The stream of operations of a scenario's load phases. Operation k of a phase depends on the seed
 * and on k, and on the clock only where a hot spot moves in a closed loop, so every policy and the
 * real cluster meet the same workload. Operations are made a block at a time. Not thread-safe. */
#pragma once

#include "models/workload/operation.h"

enum { WORKLOAD_BLOCK = 128 };

struct workload {
    const struct operation *block, *next, *end;
    const struct documents *documents;
    const struct shard_key *shard_key;
    int64_t inserted; /* documents numbered so far; exact between phases */
    struct workload_state *state;
};

void workload_init(struct workload *workload, const struct scenario *scenario,
                   const struct documents *documents, const struct shard_key *shard_key);
void workload_finish(struct workload *workload);

void workload_start_phase(struct workload *workload, size_t phase);

/* Takes back what was made ahead but not handed out. */
void workload_end_phase(struct workload *workload);

bool workload_refill(struct workload *workload, int64_t elapsed_ns);

/* The next operation, valid until the following call; NULL once the phase's total is reached or
 * the next one would be due after its duration. `elapsed_ns` is the time since the phase began:
 * callers stop asking when that reaches the duration. */
static inline const struct operation *workload_next(struct workload *workload, int64_t elapsed_ns)
{
    if (workload->next == workload->end && !workload_refill(workload, elapsed_ns)) {
        return NULL;
    }
    return workload->next++;
}
