/* How a shard's collections share a cache that is too small for all of them. It evicts what was
 * used least recently, so a collection's part follows how much of it is read, and an idle one has
 * none. */
#pragma once

#include "models/cluster/portion.h"

#include <stddef.h>

struct cache {
    int64_t bytes;
    int64_t wanted_bytes;     /* all that the shard stores, with the indexes */
    struct portion *portions; /* the first; the next is `portion_stride` further on */
    size_t portion_count, portion_stride;
    double newcomer_bytes; /* the part of a portion that was idle when the cache was last shared */
    size_t reads;          /* since then */
};

/* Notes that so many bytes of the portion are read, and returns its part of the cache. */
double cache_use(struct cache *cache, struct portion *portion, double bytes);
