/* A shuffled sample of a log, so that a short replay stands for all of it. */
#pragma once

#include "base/memory.h"
#include "models/workload/key_filter.h"

struct log_sample {
    double insert_share; /* inserted documents among the operations; negative for the log's */
    bool refusals;       /* false lets the writes through that MongoDB would refuse */
    bool ordered;        /* false sends every batch unordered */
};

/* About `total` operations, counting each inserted document as one, at the log's mean pace. If the
 * log has no inserts, single ones are made up. The sample is made in the arena and borrows from the
 * log, which must have other operations unless the share is 1. */
struct replay log_sample_take(const struct keyed_log *keyed, struct log_sample sample,
                              int64_t total, struct arena *arena);
