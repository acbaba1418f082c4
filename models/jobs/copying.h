/* What it takes to copy a collection's documents to other shards, and to index them there. */
#pragma once

#include "models/collection/collection.h"
#include "models/jobs/stage.h"

/* The documents that one shard is to store. */
struct consignment {
    int32_t shard;
    double documents, bytes;
};

struct copy_method {
    int32_t writers; /* threads on each recipient */
    /* Documents are read in storage order, and only _id is indexed meanwhile. Otherwise they are
     * read by _id, and written with every index in place. */
    bool builds_indexes_last;
};

/* Each recipient scans every donor, and keeps its own part. `next` has the copy's indexes. */
void copying_add_clone(struct stage *stage, const struct collection *collection,
                       const struct layout *next, const struct consignment *recipients,
                       int32_t recipient_count, struct copy_method method);

/* One scan of the documents, and a sort for each index. */
void copying_add_index_build(struct stage *stage, const struct cluster *cluster,
                             struct consignment stored, double indexes);

/* Makes the shard the owner of an unsharded collection, and drops the old copy. */
void copying_hand_over(struct collection *collection, int32_t recipient);
