/* Load and ownership along one collection's key space over time. Its bins hold equal shares of the
 * documents that the run will insert, in the order of the shard key of the time. */
#pragma once

#include "models/collection/collection.h"

struct key_space {
    const struct collection *collection;
    const struct key_order *scale; /* that the bins were made from */
    shardsim_key bin_mins[KEY_SPACE_BINS];
    struct key_space_frame frames[KEY_SPACE_FRAMES_MAX]; /* the one after `count` is being filled */
    size_t count;
    int64_t step_ns;
    int64_t since_ns; /* when the shard key was last seen to change */
};

void key_space_init(struct key_space *space, const struct collection *collection);

/* Takes any collection's sampled keys. Returns about how many operations the hottest key had. */
double key_space_drain(struct key_space *space, struct collection *collection);

/* Closes the frame if it is long enough, or if it is the last. */
void key_space_advance(struct key_space *space, bool last);
