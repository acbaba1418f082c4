/* The operations that a shard has sampled for the balancer. They are all that a policy learns of
 * where the load falls. */
#pragma once

#include <shardsim/balancer.h>

struct chunk;
struct chunk_table;

struct sampled {
    struct shardsim_operation *operations; /* a ring, once it has SHARDSIM_OPERATIONS_MAX */
    size_t capacity;
    uint64_t count;         /* ever taken */
    double most_per_second; /* the policy's own limit */
    double passed_weight;   /* of those passed over for it since the last one */
    int64_t turn_ns;        /* when the last one was due; a new limit counts from then */
};

/* Whether the policy's limit allows a sample now. If so, `weight` grows by that of those passed
 * over. */
bool sampled_admits(struct sampled *sampled, int64_t now_ns, double *weight);

/* Records the operation for the chunk's shard, and adds it to the load of that shard's chunks in
 * its range, of which `chunk` is the lowest. */
void chunks_sample(struct chunk_table *table, struct chunk *chunk,
                   struct shardsim_operation operation);

/* Writes those taken from `since_ns` on, oldest first. */
size_t sampled_since(const struct sampled *sampled, int64_t since_ns,
                     struct shardsim_operation operations[SHARDSIM_OPERATIONS_MAX]);
