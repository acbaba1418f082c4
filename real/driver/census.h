/* Where a local cluster keeps all its collections, counted between phases. */
#pragma once

#include "real/driver/placement.h"

struct census_entry {
    struct handle handle; /* the main thread's */
    struct placement placement;
    int64_t changes; /* history_count() before it was read; -1 once that is out of date */
};

struct census {
    struct local_cluster *cluster;
    struct arena *arena;
    struct census_entry *each; /* for each collection */
    size_t count;
    int64_t expired; /* as last counted */
};

void census_init(struct census *census, struct local_cluster *cluster, const struct target *target,
                 struct arena *arena);

/* Valid until the routers are next restarted. */
const struct handle *census_handle(struct census *census, size_t collection);

/* Notes the collections whose documents or home this phase may have changed. */
void census_note_phase(struct census *census, const struct phase_spec *phase);

/* Counting reads every document, so a collection is skipped while nothing has changed in it. */
bool census_update(struct census *census, struct error *error);

/* How many documents the shards' TTL monitors have deleted since the last call. */
bool census_count_expired(struct census *census, int64_t *documents, struct error *error);

/* Brings the sizes of a phase's shards and collections up to the last count. */
void census_describe(const struct census *census, struct result_phase *result);

/* One that has been drained no longer counts in an imbalance. */
static inline bool shard_is_in_use(const struct result_shard *shard)
{
    return !shard->draining || shard->chunks || shard->documents;
}
