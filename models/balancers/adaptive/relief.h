/* Takes load off a shard. A transfer is a range of keys that is cut out once, and then goes to one
 * recipient over as many rounds as it takes. */
#pragma once

#include "models/balancers/adaptive/gauges.h"

/* What a move takes besides copying, for weighing a few hot keys against a hot stretch. */
#define MOVE_OVERHEAD_NS 1e8

struct transfer {
    shardsim_key min, max; /* what is left of it; none if they are equal */
    int32_t recipient;
    double document_share; /* of all operations, for each document */
    bool is_wide;          /* reads span it, so it must not be left half done */
    const char *why;
};

struct relief_terms {
    double level; /* the load to bring the donor down to */
    double grain; /* a smaller difference of load is not worth a move */
    double size_limit;
    double most_bytes; /* in one transfer, where its keys allow a cut */
    int64_t since_ns;  /* older samples do not count */
    /* A transfer must be so quick for its load that the donor's whole load would go in this time,
     * and must itself take no longer than `budget_ns`. */
    double patience_ns, budget_ns;
};

static inline bool transfer_is_open(const struct transfer *transfer)
{
    return transfer->min < transfer->max;
}

/* Chooses the keys with the most load for their bytes, and cuts them out. The transfer is not open
 * if nothing is worth moving. */
struct transfer relief_choose(struct shardsim_cluster *cluster, const struct gauges *gauges,
                              int32_t donor, struct relief_terms terms);

/* Asks for the transfer's next moves, or closes it if there are none. */
void relief_continue(struct shardsim_cluster *cluster, int32_t donor, struct transfer *transfer);

/* What the last round's moves took to the recipient. It is then no longer part of the transfer. */
struct shardsim_chunk relief_collect(const struct shardsim_cluster *cluster,
                                     struct transfer *transfer, int64_t since_ns);
