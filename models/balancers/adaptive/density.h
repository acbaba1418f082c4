/* Where in a chunk its load falls, read from its sampled keys.
 *
 * The chunk is divided wherever the samples are too uneven to be chance. That finds the edges of a
 * hot spot and single hot keys. Within a segment the load is taken to be even, so a slice can be
 * measured out in documents, far more exactly than its few samples would allow. */
#pragma once

#include "models/balancers/plan.h"

struct segment {
    struct piece *piece; /* the one that held it when it was found */
    shardsim_key min, max;
    int64_t documents;
    double load;
    bool is_one_key;
};

struct segments {
    struct segment *items;
    size_t count, capacity;
};

/* The operations that count: recent ones, on keys that have been there for all of that time. */
struct sample_filter {
    int64_t since_ns;
    shardsim_key below;
};

struct sampled_rate {
    double all, below; /* operations a second: on any key, and on those that pass the filter */
};

struct sampled_rate density_rate(const struct shardsim_cluster *cluster,
                                 const struct shardsim_chunk *chunk, struct sample_filter filter);

/* Appends the segments of the piece, which share its load; just one unless `in_detail`. */
void density_map(struct segments *segments, const struct shardsim_cluster *cluster,
                 struct piece *piece, struct sample_filter filter, bool in_detail);
