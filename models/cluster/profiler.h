/* A shard's profiler, which samples operations for a balancer that counts load. It keeps one of
 * every `stride`, at random, and sets the stride anew each second. */
#pragma once

#include "models/cluster/cost.h"
#include "sim/random.h"

struct profiler {
    int64_t skip; /* operations up to the next one that is kept */
    int64_t review_ns;
    int64_t stride;
    int64_t drawn, rest; /* what `skip` started from, and how much of the stride lies beyond it */
    int64_t seen, kept;  /* since the last review */
    struct random random;
};

/* The shard logs the operation, stores an entry of about a kibibyte, and returns that later. On 8.0
 * this was measured to cost as much as a simple query by key. It does not grow with the planning or
 * the work of the operation itself. */
static inline double cost_profile_entry(const struct hardware *hardware)
{
    const double requests = 1.6;
    return requests * hardware->read_request_ns + cost_write_documents(hardware, 1, 1024, 0);
}

/* Counts an operation. Returns whether `profiler_keep` has to look at it. */
static inline bool profiler_is_due(struct profiler *profiler, int64_t now_ns)
{
    return --profiler->skip <= 0 || now_ns >= profiler->review_ns;
}

/* The operations that this one stands for; 0 if it is not kept. */
int64_t profiler_keep(struct profiler *profiler, int64_t now_ns, double samples_per_second);
