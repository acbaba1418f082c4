/* One move, step by step: prepare, wait for orphans, copy and catch up, block writes, commit.
 * The donor serves the range until the commit, and the copy competes with clients on both shards.
 *
 * The recipient copies the range in batches, and then repeats the writes made meanwhile one by one,
 * which is slower. The donor blocks writes once none are left to repeat, which an unbroken stream
 * of them can put off for hours. From 4.2 on it also does once they are few beside the chunk size,
 * and writes then wait until the recipient has repeated those. */
#pragma once

#include "models/placement/executor.h"

struct move {
    shardsim_key min, max; /* of the chunk, when the move was asked for */
    struct collection *collection;
    int32_t donor, recipient;
    bool cuts_range; /* it takes only the chunk's lowest keys, up to the first cut */
    bool manual;     /* a refusal then changes nothing */
    char why[96];
    struct grounds grounds;
};

enum move_outcome { MOVE_COMMITTED, MOVE_TOO_BIG, MOVE_FAILED };

typedef void move_callback(void *context, const struct move *move, enum move_outcome outcome);

/* Returns false, having logged why, if it cannot even start. Otherwise `done`, which may be NULL,
 * is called from a later event. */
bool migration_start(struct executor *executor, const struct move *move, move_callback *done,
                     void *context);

/* The most documents that this shard will agree to move at once. */
int64_t migration_document_limit(const struct collection *collection, int64_t mean_bytes);

/* The log's entry for a move that is stalled now; NULL if none is. */
const struct log_entry *migration_stall(const struct executor *executor);

/* Forbids the collection's migrations, which aborts those under way, or allows them again. */
void migrations_freeze(struct executor *executor, struct collection *collection, bool frozen);
