/* What a real cluster says about a collection: its chunks and its indexes. Everything is made in
 * the arena. */
#pragma once

#include "base/memory.h"
#include "models/scenario.h"

struct exported_chunks {
    const struct initial_chunk *chunks; /* in key order, from MinKey */
    size_t chunk_count;
    const char *const *shard_names; /* the real names, sorted; a chunk's shard is an index here */
    size_t shard_count;
};

/* Reads an export of config.chunks, keeping the chunks whose bounds have the key's fields. */
bool catalog_read_chunks(const char *path, const struct key_pattern *shard_key, struct arena *arena,
                         struct exported_chunks *chunks, struct error *error);

struct exported_indexes {
    const struct key_pattern *indexes; /* without _id's, and without text and geospatial ones */
    size_t index_count;
};

/* Reads a dump's COLLECTION.metadata.json, or a saved getIndexes(). */
bool catalog_read_indexes(const char *path, struct arena *arena, struct exported_indexes *indexes,
                          struct error *error);

/* The metadata file beside a dump's .bson file; NULL if there is none. */
const char *catalog_metadata_path(const char *dump_path, struct arena *arena);
