/* What each collection holds at the end of a run, for the summary, the plots and the page. */
#pragma once

#include "report/reading.h"

/* One collection, or the sum of the small ones that are sharded, or of those that are not. */
struct holding {
    const char *name;
    const json_t *shard_key; /* NULL for a sum */
    bool sharded;
    size_t collections;
    double documents, bytes, chunks, migrations; /* the last over the whole run */
    double *shard_bytes;
};

struct holdings {
    struct holding *each; /* the largest first, and the sums last */
    size_t count;
    size_t collections;
    const json_t *shards;    /* the last phase's totals */
    double *unsharded_bytes; /* on each of those */
};

/* At most `count_max` of them; none for a scenario with one `collection`. */
struct holdings holdings_of(struct arena *arena, const json_t *run, size_t count_max);

/* For a chart of stacked bars: {"layers": [names], "shards": [{"name", "bytes": [by layer]}],
 * "title"}. NULL unless there are several collections, and data in them. */
json_t *holdings_stacks(const json_t *run);
