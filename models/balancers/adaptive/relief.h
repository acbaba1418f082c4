/* Takes load off a shard. A transfer is a range of keys that is cut out, and goes to one recipient
 * within one round. */
#pragma once

#include "models/balancers/adaptive/gauges.h"

struct transfer {
    shardsim_key min, max; /* none if they are equal */
    int32_t recipient;
    double document_share; /* of all operations, for each document */
    bool is_one_key;
};

/* How long a donor's moves take. */
struct pace {
    double overhead_ns, ns_per_byte;
};

struct relief_terms {
    double grain; /* a smaller difference of load is not worth a move */
    double size_limit;
    bool is_trial; /* only a little of the best offer is to move, to learn the pace and the toll */
    int64_t since_ns; /* older samples do not count */
    size_t most_samples;
    struct pace pace;
    /* A transfer must be so quick for its load that the donor's whole load would go in this time,
     * and must itself take no longer than `budget_ns`. */
    double patience_ns, budget_ns;
    double copying_ns;    /* at most, where the keys allow a cut */
    double chasing_share; /* of the time that may go to following a load that travels */
};

struct delivery {
    int64_t documents, bytes, ended_ns;
    int32_t moves;
};

static inline bool transfer_is_open(const struct transfer *transfer)
{
    return transfer->min < transfer->max;
}

/* Chooses the keys with the most load for the time that they take to move, cuts them out and asks
 * for their moves. The transfer is not open if nothing is worth moving. */
struct transfer relief_give(struct shardsim_cluster *cluster, const struct gauges *gauges,
                            int32_t donor, struct relief_terms terms);

/* What has reached the transfer's recipient since `since_ns`. */
struct delivery relief_collect(const struct shardsim_cluster *cluster,
                               const struct transfer *transfer, int64_t since_ns);
