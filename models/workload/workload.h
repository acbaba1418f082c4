/* The stream of operations of one load. Operation k depends on the seed and on k, so every policy
 * and the real cluster meet the same workload. The clock matters only where a hot spot moves in a
 * closed loop, or where loads that run together change one collection. Operations are made a block
 * at a time. Not thread-safe, and neither are two workloads that share a population. */
#pragma once

#include "models/workload/operation.h"
#include "models/workload/population.h"

enum { WORKLOAD_GROUP_MAX = 1024 }; /* operations on one collection in a block */
enum { UNNUMBERED = -2 };           /* as an operation's document; see workload_send */

struct workload {
    const struct operation *block, *next, *end;
    size_t block_size; /* the most that it holds */
    /* The keys of the block's operations, and their places in it, in a group for each collection.
     * One more start ends the last group. */
    const shardsim_key *keys;
    const uint16_t *places;
    const uint16_t *group_starts;
    size_t group_count;
    size_t source_count; /* its kinds of operation; none if it replays a log */
    struct workload_state *state;
};

/* `populations` has one for each collection of the scenario. */
void workload_init(struct workload *workload, const struct scenario *scenario,
                   const struct phase_spec *phase, struct population *populations);

/* Takes back what was made ahead but not handed out. */
void workload_finish(struct workload *workload);

/* What the operations of one source have in common. They are `alike` if they differ only in their
 * documents, keys, times and coldness, and are numbered in advance. */
const struct operation *workload_model(const struct workload *workload, size_t source, bool *alike);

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

void workload_number(struct workload *workload, struct operation *operation, int64_t now_ns);

/* To be called on a copy of each operation as it is sent, with the time since the run began. An
 * insert into a collection that has a history gets its documents only now; the result says so. */
static inline bool workload_send(struct workload *workload, struct operation *operation,
                                 int64_t now_ns)
{
    if (RARELY(operation->document == UNNUMBERED)) {
        workload_number(workload, operation, now_ns);
        return true;
    }
    return false;
}

/* The collection's population has a new shard key. Each of its operations that has been handed out,
 * and is still in use, must then go through the second function. */
void workload_rekey(struct workload *workload, size_t collection);
void workload_rekey_operation(struct workload *workload, struct operation *operation);
