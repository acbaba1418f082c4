/* Where the keys of very many documents lie, found without looking at each.
 *
 * A sample shows which values are common and how large the documents are. Its counts would be off
 * by chance, enough for a balancer to see gaps between shards that are level. So the counts come
 * from what is known: a field gives the share of any range of its values, and the hashes of rare
 * values lie evenly. Under a common value of one field, the same is done for the next field.
 * Where the sample contradicts a field's shares, as when two fields depend on each other or deletes
 * have fallen unevenly, the sample's counts are used. */
#pragma once

#include "models/chunks/key_summary.h"
#include "models/documents/selection.h"

/* The buckets are in order, weigh in bytes, and are released with free(). */
struct survey {
    struct key_bucket *buckets;
    size_t bucket_count;
    int64_t documents;
};

struct survey survey_make(const struct selection *selection, int64_t sample_size);
