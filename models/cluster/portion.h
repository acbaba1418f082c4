/* What one shard stores of one collection. */
#pragma once

#include "base/numbers.h"

#include <stdbool.h>

enum { INDEX_ENTRY_BYTES = 24 };

struct portion {
    /* When it next serves reads, and writes. A request that comes sooner is refused, which is how
     * critical sections work. */
    int64_t open_ns[2];
    int64_t documents, bytes;    /* orphans included */
    int64_t index_bytes_each;    /* of a document */
    int64_t operations, inserts; /* since the run began */
    int64_t file_bytes;          /* the most that it has needed on disk */
    struct tree *trees;          /* what the cache knows of its documents and indexes */
    double indexed;              /* documents whose index entries the cache has seen change */
    bool migrating;
    bool receiving; /* a new copy of the collection, which keeps a draining shard in use */
};

/* The mean document, as the server's split and jumbo rules take it. */
static inline int64_t portion_mean_bytes(const struct portion *portion)
{
    return portion->documents > 0 ? max64(1, portion->bytes / portion->documents) : 1;
}

static inline int64_t portion_index_bytes(const struct portion *portion)
{
    return portion->documents * portion->index_bytes_each;
}

static inline void portion_block(struct portion *portion, bool writes, int64_t until_ns)
{
    portion->open_ns[writes] = max64(portion->open_ns[writes], until_ns);
}
