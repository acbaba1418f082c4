/* Tells a shard's cache how popular the documents and index entries are that an operation reads. */
#pragma once

#include "models/collection/collection.h"
#include "models/workload/operation.h"

struct touches {
    struct touch index, documents;
};

/* Also counts the shard's part of the operation among those that choose their documents alike. */
struct touches popularity_of(struct collection *collection, int32_t shard,
                             const struct operation *operation, const struct search *search);
