/* A real cluster's routing table. Everything is made in the arena. */
#pragma once

#include "base/memory.h"
#include "models/scenario.h"

struct exported_chunks {
    const struct initial_chunk *chunks; /* in key order, from MinKey */
    size_t chunk_count;
    const char *const *shard_names; /* the real names, sorted; a chunk's shard is an index here */
    size_t shard_count;
};

/* Reads an export of config.chunks, keeping the chunks whose bounds have the key's fields. Among
 * several such collections, it takes the one that `source_path` (may be NULL) is an export of. */
bool catalog_read_chunks_of(const char *path, const char *source_path,
                            const struct key_pattern *shard_key, struct arena *arena,
                            struct exported_chunks *chunks, struct error *error);
