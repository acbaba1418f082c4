/* Many keys in little memory: buckets of neighbouring keys, each with its two ends and its count.
 *
 * Every document is counted, so a rank is in doubt only within a few buckets, however many there
 * are. Inside a bucket, keys are taken to lie evenly. A common key gets a bucket to itself. */
#pragma once

#include "models/chunks/key_select.h"
#include "models/chunks/key_store.h"

struct key_bucket {
    shardsim_key lowest, highest;
    int64_t count, weight;
};

/* Leaves the bucket its keys below `key`, which is above its lowest, and returns the rest. */
struct key_bucket key_bucket_cut(struct key_bucket *bucket, shardsim_key key);

/* Scales the buckets' weights to this total. */
void key_buckets_reweigh(struct key_bucket *buckets, size_t count, int64_t weight);

/* Zeroed, it is empty. Its buckets are in order, and are released with free(). */
struct key_summary {
    struct key_bucket *buckets;
    size_t bucket_count;
    int64_t count;
};

/* Empties the bag into the summary, and brings the buckets to about the store's size. */
void key_summary_absorb(struct key_summary *summary, struct key_store *store, struct bag *bag);

/* The summary is not empty. Returns the weight that it lost. */
int64_t key_summary_remove(struct key_summary *summary, shardsim_key key, int64_t weight);

/* The rank is below the count. The two agree: `first` of a run is what lies below its key. */
struct key_run key_summary_at(const struct key_summary *summary, int64_t rank);
int64_t key_summary_below(const struct key_summary *summary, shardsim_key key);

int64_t key_summary_weight(const struct key_summary *summary);

/* Takes out the keys from `key` up, and returns them. */
struct key_summary key_summary_cut(struct key_summary *summary, shardsim_key key);

/* Adds a bucket above all that it has. */
void key_summary_append(struct key_summary *summary, struct key_bucket bucket);

/* Turns every `from` documents into `to`, over one summary after another. */
struct rescaling {
    shardsim_key lowest, highest; /* of the keys that it applies to */
    int64_t from, to;
    uint64_t remainder; /* below `from` */
    int64_t weight;     /* gained so far */
};

void key_summary_rescale(struct key_summary *summary, const struct key_store *store,
                         struct rescaling *rescaling);
