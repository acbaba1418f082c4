/* Splitting as chunks grow, up to 5.0. Writes are counted for each chunk; past a fifth of the
 * target size, a background check scans the chunk's keys and cuts it if the rule finds enough cuts.
 * A cut at an end of a ranged key space is moved to the very last key, and the policy may move that
 * chunk. */
#pragma once

#include "models/placement/balancer.h"

struct splitter {
    struct balancer *balancer;
    struct cluster *cluster;
    bool enabled;
    int64_t notice_bytes;       /* no counter below this can start a check */
    size_t router_stride;       /* 1 if each router has its own counters, otherwise 0 */
    struct split_check *checks; /* under way */
    struct random random;
};

void auto_split_init(struct splitter *splitter, struct balancer *balancer);
void auto_split_finish(struct splitter *splitter);

/* Call this too when the collection has become sharded. */
void auto_split_enable(struct splitter *splitter, bool enabled);

void auto_split_consider(struct splitter *splitter, struct chunk *chunk, size_t counter);

static inline void auto_split_count(struct splitter *splitter, struct chunk *chunk, size_t router,
                                    int64_t bytes)
{
    size_t counter = router * splitter->router_stride;
    chunk->written_bytes[counter] += bytes;
    if (RARELY(chunk->written_bytes[counter] > splitter->notice_bytes) && !chunk->checking) {
        auto_split_consider(splitter, chunk, counter);
    }
}
