/* What the documents say about a key, without simulating it. */
#pragma once

#include "study/advise/subject.h"

enum { COMMON_VALUES = 5 };

struct common_value {
    int64_t document; /* one that has it */
    int64_t frequency;
};

struct key_traits {
    /* In the file, as analyzeShardKey finds them. */
    int64_t distinct;
    struct common_value common[COMMON_VALUES]; /* commonest first; unused ones have no frequency */
    double correlation; /* of the documents' numbers with their order by key; NAN if unknown */

    /* At the judged size. A jumbo chunk is one value that holds more than the chunk size. */
    double grown_distinct; /* a lower bound once it is past some thousands */
    double jumbo_chunks;
    double largest_share;     /* of the documents that have one value */
    double first_jumbo_bytes; /* the collection's size then; INFINITY if past the horizon */
};

/* The source has every field of the key. */
struct key_traits traits_of(const struct subject *subject, const struct key_pattern *key);
