/* Where a real cluster keeps the collection. */
#pragma once

#include "models/result.h"
#include "real/driver/local.h"

/* The routing table in key order; empty while the collection is unsharded. */
struct placement {
    struct result_chunk *chunks;
    size_t chunk_count;
    struct result_shard *shards; /* one for each shard added, with its sizes */
};

/* Only the chunks' bounds, owners and flags. Everything is made in the arena. */
bool placement_read_table(struct local_cluster *cluster, struct arena *arena,
                          struct placement *placement, struct error *error);

/* Also counts each chunk on its owner, so that orphans stay out. That reads every document. */
bool placement_read(struct local_cluster *cluster, struct arena *arena, struct placement *placement,
                    struct error *error);

/* Appends the two bounds of a chunk under these names. */
void placement_encode_bounds(bson_t *out, const char *min_name, const char *max_name,
                             const struct key_pattern *key, const struct placement *placement,
                             size_t chunk);
