/* Where on a shard its load falls, read from the operations that it has sampled.
 *
 * A key, or a range, that is asked for again and again is a segment of its own. The other samples
 * are put in key order and in groups of equal load, whose documents are counted through the index.
 * Neighbouring groups of about one density make a segment. Load counts only as far as it has stayed
 * in place, so the newest keys of a rising field have none. */
#pragma once

#include <shardsim/balancer.h>

enum { DENSITY_GROUPS = 8, DENSITY_HOT_KEYS = 4 };

struct segment {
    const struct shardsim_operation *samples; /* in key order */
    size_t count;
    int64_t documents;
    double share;   /* of the shard's operations on the collection */
    bool is_whole;  /* its samples all ask for the same keys, so no cut would share them out */
    bool is_wide;   /* most of them ask for a range */
    bool is_coarse; /* it can be cut only at sampled keys: it is wide, or they are few */
};

static inline double density_of(const struct segment *segment)
{
    return segment->share / (double)segment->documents;
}

struct density {
    struct shardsim_operation samples[SHARDSIM_OPERATIONS_MAX];
    struct segment segments[DENSITY_GROUPS + DENSITY_HOT_KEYS];
    size_t sample_count, segment_count;
};

/* How many samples a survey would have. */
size_t density_count_samples(const struct shardsim_cluster *cluster, int32_t shard,
                             int64_t since_ns);

void density_survey(struct density *density, const struct shardsim_cluster *cluster, int32_t shard,
                    int64_t since_ns);

/* The lowest key above all that the operation asks for, for a cut. */
shardsim_key operation_end(const struct shardsim_cluster *cluster,
                           const struct shardsim_operation *operation);
