/* Where a real cluster keeps a collection. */
#pragma once

#include "models/result.h"
#include "real/driver/local.h"
#include "real/driver/target.h"

/* A collection, and one thread's way to reach it. */
struct handle {
    const struct local_cluster *cluster; /* NULL on a cluster that is not ours */
    mongoc_client_t *router;
    const struct target_collection *names;
    const struct collection_spec *spec; /* with the shard key that it has now */
};

/* The routing table in key order; empty while the collection is unsharded. */
struct placement {
    struct result_chunk *chunks;
    size_t chunk_count;
    struct result_shard *shards; /* shard_total of them, with their sizes */
    int32_t pinned_to;           /* where moveCollection put an unsharded collection, or else -1 */
};

/* Adds to a filter on config.chunks that they are this collection's. An `unsplittable` collection
 * is unsharded, though it has one chunk there. */
bool placement_select_chunks(const struct handle *handle, bson_t *filter, bool *unsplittable,
                             struct error *error);

/* Only the chunks' bounds, owners and flags. Everything is made in the arena. */
bool placement_read_table(const struct handle *handle, struct arena *arena,
                          struct placement *placement, struct error *error);

/* Also counts each chunk on its owner, so that orphans stay out. That reads every document. It uses
 * the cluster's own connections, so only the main thread may call it. */
bool placement_read(const struct handle *handle, struct arena *arena, struct placement *placement,
                    struct error *error);

/* Appends the two bounds of a chunk under these names. */
void placement_encode_bounds(bson_t *out, const char *min_name, const char *max_name,
                             const struct key_pattern *key, const struct placement *placement,
                             size_t chunk);
