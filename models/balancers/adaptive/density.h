/* Where on a shard its load falls, read from the operations that it has sampled.
 *
 * A key, or a range, that is asked for again and again is a segment of its own. The other samples
 * are put in key order and in groups of equal load, whose documents are counted through the index.
 * A group at the edge of a hot stretch is halved, to find that edge. Neighbouring groups of about
 * one density are joined, and their longest unbroken stretch of keys is a segment. Load counts only
 * as far as it has stayed in place; the keys that it is entering are a segment of their own. */
#pragma once

#include "models/balancers/adaptive/front.h"

enum { DENSITY_GROUPS = 14, DENSITY_HOT_KEYS = 5 };

struct density {
    struct shardsim_operation samples[SHARDSIM_OPERATIONS_MAX];
    struct segment segments[DENSITY_GROUPS + DENSITY_HOT_KEYS + 1];
    size_t sample_count, segment_count;
    double turnover_ns; /* in which the load travels on to other keys; infinite if it stays */
};

/* Which samples tell of a shard's load. */
struct evidence {
    int32_t witness; /* the shard that took them: itself, or the last owner of most of its load */
    double share;    /* of its load, which they cover */
    int64_t since_ns;
    size_t most; /* of the latest */
};

/* How many samples a survey would have, were there no limit. */
size_t density_count_samples(const struct shardsim_cluster *cluster, int32_t shard,
                             struct evidence evidence);

/* It may find a new front. */
void density_survey(struct density *density, const struct shardsim_cluster *cluster, int32_t shard,
                    struct evidence evidence, struct front *front);
