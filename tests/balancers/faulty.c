/* A plugin that makes the mistake that its parameter names. Built with FAULT_ABI, FAULT_NO_PLAN or
 * FAULT_OFFSET, its declaration is wrong instead. */
#include <shardsim/balancer.h>

struct faulty {
    int64_t fault;
};

static void plan(void *state, struct shardsim_cluster *cluster)
{
    const struct shardsim_chunk *chunk = shardsim_next_chunk(cluster, NULL);
    struct shardsim_chunk copy = *chunk;
    int32_t other = (chunk->shard + 1) % cluster->shard_count;
    switch (((const struct faulty *)state)->fault) {
    case 1:
        shardsim_move(cluster, chunk, chunk->shard, "to its owner");
        break;
    case 2:
        shardsim_move(cluster, chunk, cluster->shard_count, "to no shard");
        break;
    case 3:
        shardsim_move_range(cluster, chunk, -1, "to no shard");
        break;
    case 4:
        shardsim_move(cluster, &copy, other, "not in the table");
        break;
    case 5:
        shardsim_move(cluster, NULL, other, "no chunk");
        break;
    case 6:
        shardsim_split(cluster, chunk, chunk->max, "outside the chunk");
        break;
    case 7:
        shardsim_merge(cluster, chunk, "across shards");
        break;
    default:
        break;
    }
}

#ifndef FAULT_ABI
#define FAULT_ABI 0
#endif
#ifndef FAULT_NO_PLAN
#define FAULT_NO_PLAN 0
#endif
#ifndef FAULT_OFFSET
#define FAULT_OFFSET 0
#endif

SHARDSIM_API const struct shardsim_policy shardsim_policy = {
    .abi_version = SHARDSIM_ABI_VERSION + FAULT_ABI,
    .name = "faulty",
    .help = "Makes a mistake.",
    .state_size = sizeof(struct faulty),
    .params =
        (const struct shardsim_param[]){
            {"fault", SHARDSIM_COUNT, FAULT_OFFSET, "0", "0", "7", "Which one."}, {0}},
    .plan = FAULT_NO_PLAN ? NULL : plan,
};
