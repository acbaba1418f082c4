/* A shard's profiler, which samples operations for a balancer that counts load. It keeps one of
 * every `stride`, at random, and sets the stride anew each second. */
#pragma once

#include "sim/random.h"

#include <stdbool.h>

struct profiler {
    int64_t skip; /* operations up to the next one that is kept */
    int64_t review_ns;
    int64_t stride;
    int64_t drawn, rest; /* what `skip` started from, and how much of the stride lies beyond it */
    int64_t seen, kept;  /* since the last review */
    struct random random;
};

/* Counts an operation. Returns whether `profiler_keep` has to look at it. */
static inline bool profiler_is_due(struct profiler *profiler, int64_t now_ns)
{
    return --profiler->skip <= 0 || now_ns >= profiler->review_ns;
}

/* The operations that this one stands for; 0 if it is not kept. */
int64_t profiler_keep(struct profiler *profiler, int64_t now_ns, double samples_per_second);
