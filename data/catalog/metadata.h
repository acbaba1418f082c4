/* A real collection's indexes and options. Everything is made in the arena. */
#pragma once

#include "models/key_rules.h"

enum { INDEXES_MAX = 64 }; /* as on a server */

struct exported_indexes {
    const struct key_pattern *indexes; /* as ordinary_indexes() gives them */
    size_t index_count;
    struct collection_traits traits;
    const char *collection;       /* its name, or NULL */
    int64_t expire_after_seconds; /* of a time series; negative if it keeps everything */
    bool lists_indexes;
    bool lists_options; /* so it would show a capped collection or a time series */
};

/* Reads a dump's COLLECTION.metadata.json, or what getIndexes() and getCollectionInfos() returned
 * for one collection. */
bool catalog_read_indexes(const char *path, struct arena *arena, struct exported_indexes *indexes,
                          struct error *error);
