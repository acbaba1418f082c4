/* Load and ownership along the key space over time, and where in the data a key lies. The scale is
 * a sample of the keys of all the documents that the run will insert. */
#pragma once

#include "models/cluster/cluster.h"
#include "models/workload/key_order.h"

struct key_space {
    struct key_order scale;
    shardsim_key bin_mins[KEY_SPACE_BINS];
    struct key_space_frame frames[KEY_SPACE_FRAMES_MAX]; /* the one after `count` is being filled */
    size_t count;
    int64_t step_ns;
};

void key_space_init(struct key_space *space, const struct cluster *cluster);
void key_space_finish(struct key_space *space);

/* Takes the cluster's sampled keys. Returns about how many operations the hottest key had. */
double key_space_drain(struct key_space *space, struct cluster *cluster);

/* Closes the frame if it is long enough, or if it is the last. */
void key_space_advance(struct key_space *space, const struct cluster *cluster, bool last);

/* The share of the documents whose keys are lower. */
double key_space_position(const struct key_space *space, shardsim_key key);
