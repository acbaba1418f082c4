/* The sampled operations that one chunk has seen within the balancer's window: running totals at
 * the start of each thirtieth of the window, and the keys of the latest operations. It is brought
 * up to date only when it is touched, so idle time costs nothing. */
#pragma once

#include <shardsim/balancer.h>

enum { LOAD_BUCKETS = 30, LOAD_RING = 32 };

struct chunk_load {
    double total;
    int64_t bucket_end_ns;
    uint64_t sample_count; /* ever taken; the ring keeps the latest */
    size_t sample_capacity;
    struct shardsim_sample *samples; /* a ring, once it has grown to SHARDSIM_SAMPLES_MAX */
    double total_at[LOAD_RING];
};

/* A NULL load is that of a chunk that has seen nothing. */
void chunk_load_add(struct chunk_load **load, int64_t bucket_ns, int64_t now_ns, shardsim_key key,
                    double weight);
void chunk_load_destroy(struct chunk_load *load);

/* Operations a second over about the span. Time before `since_ns`, when counting began, is left
 * out. */
double chunk_load_rate(const struct chunk_load *load, int64_t bucket_ns, int64_t since_ns,
                       int64_t now_ns, int64_t span_ns);

/* Writes the samples taken from `since_ns` on, oldest first. */
size_t chunk_load_samples(const struct chunk_load *load, int64_t since_ns,
                          struct shardsim_sample samples[SHARDSIM_SAMPLES_MAX]);

/* Returns the load of the keys from `key` up, and leaves the rest. The samples decide the shares;
 * `upper_share`, that of the documents, counts as one more. */
struct chunk_load *chunk_load_cut(struct chunk_load *load, shardsim_key key, double upper_share);

/* Returns the sum, and uses both up. */
struct chunk_load *chunk_load_join(struct chunk_load *lower, struct chunk_load *upper,
                                   int64_t bucket_ns, int64_t now_ns);
