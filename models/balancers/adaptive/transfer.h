/* A transfer is a range of a donor's keys that is cut out, and goes to one recipient within one
 * round, in as few moves as MongoDB allows. */
#pragma once

#include "models/balancers/adaptive/survey.h"

/* The most moves of a transfer. One that reads span must not be left half done, and gets more. */
enum { MOVES_MAX = 8, WIDE_MOVES_MAX = 128 };

struct transfer {
    enum segment_kind kind;
    shardsim_key min, max; /* none if they are equal */
    int32_t donor, recipient;
    int64_t documents;     /* about */
    double document_share; /* of the donor's operations, for each document */
    bool is_wide;          /* reads span it */
};

struct delivery {
    int64_t documents, bytes, ended_ns;
    int32_t moves;
};

static inline bool transfer_is_open(const struct transfer *transfer)
{
    return transfer->min < transfer->max;
}

/* The donor counts documents against its limit, so bytes need a margin. */
static inline double largest_move_bytes(const struct shardsim_cluster *cluster)
{
    return 0.9 * (double)cluster->move_limit_bytes;
}

/* Whether a move of the chunk to the shard would go through at once. */
bool may_take(const struct shardsim_cluster *cluster, int32_t shard,
              const struct shardsim_chunk *chunk);

/* Asks for its cuts and moves. It then ends where those do, and is not open if there are none. */
void transfer_start(struct shardsim_cluster *cluster, struct transfer *transfer);

/* What has reached the recipient since `since_ns`. */
struct delivery transfer_collect(const struct shardsim_cluster *cluster,
                                 const struct transfer *transfer, int64_t since_ns);
