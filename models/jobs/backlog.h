/* Documents of one collection that are to be deleted or updated, queued at the shards that have
 * them. Each shard works through its own queue at its own pace.
 *
 * A queue has the numbers of documents, and nothing changes until one is served. So a document that
 * has moved meanwhile passes to its new shard, and one that has gone is skipped. Preloaded
 * documents that are too many to list come as a stretch. Each shard then owes its estimated part of
 * the work, and the whole stretch changes once all have done theirs. */
#pragma once

#include "models/traffic/traffic.h"

struct backlog_queue {
    int64_t pending;    /* the documents listed and owed */
    int64_t mismatches; /* that it must also examine */
    int64_t *documents;
    size_t first, end, capacity;
    struct debt *first_debt, *last_debt;
};

struct backlog {
    /* The caller sets these before backlog_init. */
    struct collection *collection;
    struct traffic *traffic;
    bool deletes;
    int32_t grow_bytes;
    bool indexed, sequential; /* as in `struct access` */

    struct backlog_queue *queues; /* one for each shard */
    int64_t pending;              /* in all of them */
    int64_t documents, bytes;     /* changed so far; the bytes that were deleted or added */
    int64_t oversized;            /* left as they were, as they would have grown too large */
};

void backlog_init(struct backlog *backlog);
void backlog_finish(struct backlog *backlog);

void backlog_add(struct backlog *backlog, const int64_t *documents, size_t count);

/* The living documents of the stretch that the matcher matches, or with NULL all of them. It is
 * judged by about `sample` of them, or with 0 by as many as the chunks call for. */
void backlog_add_stretch(struct backlog *backlog, struct stretch stretch,
                         const struct matcher *matcher, int64_t sample);

static inline bool backlog_has_work(const struct backlog *backlog, int32_t shard)
{
    return backlog->queues[shard].pending || backlog->queues[shard].mismatches;
}

/* The shard takes one turn at its queue, of at most `*allowance` documents, which it lowers.
 * Returns when it can take the next. */
int64_t backlog_work(struct backlog *backlog, int32_t shard, int64_t *allowance);
