/* A real collection's indexes. Everything is made in the arena. */
#pragma once

#include "base/memory.h"
#include "models/scenario.h"

struct exported_indexes {
    const struct key_pattern *indexes; /* without _id's, and without text and geospatial ones */
    size_t index_count;
};

/* Reads a dump's COLLECTION.metadata.json, or a saved getIndexes(). */
bool catalog_read_indexes(const char *path, struct arena *arena, struct exported_indexes *indexes,
                          struct error *error);

/* The metadata file beside a dump's .bson file; NULL if there is none. */
const char *catalog_metadata_path(const char *dump_path, struct arena *arena);
