/* Why a real cluster is uneven. Each collection's excess, which is what its fuller shards hold
 * above an even share, is put down to the cause that keeps the balancer from moving it. */
#pragma once

#include "data/snapshot/snapshot.h"

#include <jansson.h>

enum cause_kind {
    CAUSE_UNSHARDED,
    CAUSE_SMALL,
    CAUSE_JUMBO,
    CAUSE_EMPTY,
    CAUSE_ZONES,
    CAUSE_NO_BALANCE,
    CAUSE_WINDOW,
    CAUSE_DRAINING,
    CAUSE_HOT_RANGE,
    /* Unless they have an excess to answer for, these rank last, and in this order. */
    CAUSE_ORPHANS,
    CAUSE_RISING,
    CAUSE_UNDER_WAY,
    CAUSE_STOPPED,
    CAUSE_KINDS,
};

struct cause {
    enum cause_kind kind;
    bool named;      /* it is large enough to tell the user of */
    double bytes;    /* its size: the excess, or the orphans, or a rising key's collections */
    double weight;   /* by which it ranks; 0 if it passes by itself or does no harm yet */
    int64_t count;   /* of jumbo or empty chunks, or of orphans */
    double *held;    /* the bytes of its collections, or its orphans, on each shard */
    int32_t shard;   /* that has the most of those */
    json_t *members; /* its collections, as keys */
    const struct seen_collection *largest;
    double largest_bytes;
};

struct causes {
    struct snapshot *snapshot;
    struct cause each[CAUSE_KINDS];
    double *held; /* of all collections, on each shard */
    double total_bytes;
    size_t serving; /* shards that are not draining */
};

/* All but a hot range, which takes a log. */
void causes_find(struct causes *causes, struct snapshot *snapshot);
void causes_finish(struct causes *causes);

void cause_add(struct causes *causes, enum cause_kind kind,
               const struct seen_collection *collection, double bytes);

/* Of the shards that are not draining. */
int32_t fullest_shard(const struct snapshot *snapshot, const double *amounts);
int32_t emptiest_shard(const struct snapshot *snapshot, const double *amounts);
double excess_of(const struct snapshot *snapshot, const double *amounts);

double chunk_bytes(const struct census_collection *census, size_t chunk);

/* Above this a donor refuses a chunk. */
double move_limit_bytes(const struct snapshot *snapshot, const struct seen_collection *collection);

/* A zone of the collection that has this shard but not all shards; NULL if there is none. */
const char *confining_zone(const struct snapshot *snapshot,
                           const struct seen_collection *collection, int32_t shard);
bool shard_has_zone(const struct seen_shard *shard, const char *zone);
