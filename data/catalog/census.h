/* The census of a twin: a document for each row, those of one collection together and in key order.
 *     {"collection": "shop.orders", "min": {"user": 5}, "shard": "rs0", "documents": 9, "bytes":
 * 90} A row with a `shard` starts a chunk, which may be `jumbo`; one without goes on with that
 * chunk. */
#pragma once

#include "data/values.h"
#include "models/scenario.h"

struct census_chunk {
    size_t row;
    const char *shard;
    bool jumbo;
};

struct census_collection {
    const char *namespace;
    struct key_pattern key; /* as the rows show it, so nothing is hashed */
    struct census_row *rows;
    size_t row_count;
    struct census_chunk *chunks;
    size_t chunk_count;
};

struct census_file {
    struct census_collection *collections; /* by name */
    size_t count;
};

/* It is made in the arena. NULL, with an error, on failure. */
const struct census_file *census_file_read(const char *path, struct arena *arena,
                                           struct error *error);

/* NULL if the file has no such collection. */
const struct census_collection *census_file_find(const struct census_file *file,
                                                 const char *namespace);

void census_collection_write(const struct census_collection *collection, FILE *out);
