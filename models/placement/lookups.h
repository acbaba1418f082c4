/* What a policy's lookups in the shards' indexes cost. The policy has its answers at once. The
 * shards do the work afterwards, one lookup at a time, and the round's moves wait for it. */
#pragma once

#include "models/cluster/cluster.h"

struct lookup {
    int32_t shard;
    double cost_ns;
};

/* A job that lasts as long as the run. */
struct lookups {
    struct job job;
    struct lookup *waiting;
    size_t next, count, capacity;
    int64_t done_ns; /* when the last will be, if none has to queue */
};

struct lookups *lookups_create(struct cluster *cluster);

/* One lookup, whose answer lies so many keys into its chunk. */
void lookups_add(struct lookups *lookups, int32_t shard, int64_t keys);
