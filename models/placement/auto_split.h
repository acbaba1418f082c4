/* Splitting as chunks grow, up to 5.0. Writes are counted for each chunk; past a fifth of the
 * target size, a background check scans the chunk's keys and cuts it if the rule finds enough cuts.
 * A cut at an end of a ranged key space is moved to the very last key, and the policy may move that
 * chunk. */
#pragma once

#include "models/placement/balancer.h"

struct splitter {
    struct balancer *balancer;
    bool enabled;
    size_t router_stride; /* 1 if each router has its own counters, otherwise 0 */
    struct random random;
};

void auto_split_init(struct splitter *splitter, struct balancer *balancer);
void auto_split_enable(struct splitter *splitter, bool enabled);

/* For a collection that has become sharded, or has a new layout. */
void auto_split_review(const struct splitter *splitter, struct collection *collection);

/* Ends the collection's checks that are under way. */
void auto_split_cancel(struct collection *collection);

void auto_split_consider(struct splitter *splitter, struct collection *collection,
                         struct chunk *chunk, size_t counter);

static inline void auto_split_count(struct splitter *splitter, struct collection *collection,
                                    struct chunk *chunk, size_t router, int64_t bytes)
{
    size_t counter = router * splitter->router_stride;
    chunk->written_bytes[counter] += bytes;
    if (RARELY(chunk->written_bytes[counter] > collection->split_notice_bytes) &&
        !chunk->checking) {
        auto_split_consider(splitter, collection, chunk, counter);
    }
}
