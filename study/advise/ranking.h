/* Puts keys in order: by their flaws, then by simulated throughput, and among keys whose throughput
 * cannot be told apart, by what else they cost. docs/advise.md gives the reasons. */
#pragma once

#include "study/advise/candidate.h"

/* Throughputs within this factor tie, as that is the model's median error. */
#define TIE_FACTOR 1.1

enum burden {
    BURDEN_NEW,        /* the collection is sharded on another key */
    BURDEN_CHANGES,    /* writes change the key */
    BURDEN_HOT_SHARD,  /* inserts crowd together */
    BURDEN_FAN_OUT,    /* operations ask several shards */
    BURDEN_LOOSE,      /* they will, once a value of the first field has many chunks */
    BURDEN_JUMBO,      /* a value outgrows a chunk past the judged size */
    BURDEN_MIGRATIONS, /* the balancer moves data */
    BURDEN_ID,         /* _id is unique only within a shard */
    BURDEN_INDEX,      /* an index must be built */
    BURDEN_FIELDS,     /* the key is long */
    BURDENS,
};

/* Sorts the concluded candidates, and sets their `rank` and `cost`. */
void ranking_sort(struct candidate *candidates, size_t count, const struct subject *subject);

/* What most sets a key behind another with which it ties; BURDENS if nothing does. */
enum burden ranking_reason(const struct candidate *ahead, const struct candidate *behind,
                           const struct subject *subject);

/* The worst flaw in which two keys differ; FINDINGS if there is none. */
enum finding ranking_flaw(const struct candidate *a, const struct candidate *b);
