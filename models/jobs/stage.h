/* Work that several shards do in step, such as a copy from many to many. It goes in slices that
 * queue for the cores and the disks as clients do, so the slowest shard sets the pace.
 *
 * Where clients are sparse, one slice stands for a run of them that all take as long as it did. So
 * a copy of terabytes costs events by its clients, and not by its size. */
#pragma once

#include "models/jobs/workspace.h"

/* All that one group of threads on one shard has to do. */
struct effort {
    int32_t shard;
    int32_t threads;
    double work_ns;
    double page_reads, streamed_bytes; /* from disk */
    double written_bytes, sent_bytes;
    double kept_bytes;     /* on disk, until the command ends */
    int64_t requests_seen; /* of clients, at the last slice */
};

/* Zeroed, it has nothing to do. */
struct stage {
    struct effort *efforts;
    size_t count, capacity;
    int64_t since_ns; /* negative until the first slice */
    double left;      /* the share of the work that is not done */
    double stride;    /* the slices that one stands for */
};

/* Adding to a stage that is done begins a new one. */
void stage_add(struct stage *stage, struct effort effort);
void stage_finish(struct stage *stage);

static inline bool stage_is_done(const struct stage *stage)
{
    return stage->left <= 0;
}

/* Does the next slice, or waits for a shard that has no primary. Returns when that is over. */
int64_t stage_advance(struct stage *stage, struct cluster *cluster, struct workspace *workspace);

/* The longest that a job goes without looking around. It grows once the job has run for hours, so
 * that a wait of years does not take billions of steps. */
int64_t longest_step_ns(const struct cluster *cluster, int64_t since_ns);
