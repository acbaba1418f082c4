/* A plugin for two shards that uses each kind of request. It cuts the collection above its middle
 * document, and moves all that lies above to the second shard. If `restless`, it then sends the
 * last chunk to and fro for ever. */
#include <shardsim/balancer.h>

struct scripted {
    bool restless, mistaken;
    shardsim_key middle;
};

static void cut(struct scripted *self, struct shardsim_cluster *cluster)
{
    const struct shardsim_chunk *chunk = shardsim_next_chunk(cluster, NULL);
    shardsim_key key = shardsim_key_at(cluster, chunk, chunk->documents / 2) + 1;
    if (shardsim_split(cluster, chunk, self->mistaken ? chunk->min : key, "the middle")) {
        self->middle = key;
        key = shardsim_key_at(cluster, chunk, 10);
        if (shardsim_documents_below(cluster, chunk, key) == 10 &&
            shardsim_split(cluster, chunk, key, "ten documents")) {
            shardsim_merge(cluster, chunk, "joined again");
        }
    }
}

static void plan(void *state, struct shardsim_cluster *cluster)
{
    struct scripted *self = state;
    if (!self->middle) {
        cut(self, cluster);
    }
    const struct shardsim_chunk *chunk = shardsim_chunk_at(cluster, self->middle), *last = NULL;
    for (; self->middle && chunk; last = chunk, chunk = shardsim_next_chunk(cluster, chunk)) {
        if (chunk->shard == 0 && !chunk->jumbo) {
            shardsim_move(cluster, chunk, 1, "the upper half");
            return;
        }
    }
    if (self->restless && last) {
        shardsim_move(cluster, last, 0, "restless");
    }
}

SHARDSIM_API const struct shardsim_policy shardsim_policy = {
    .abi_version = SHARDSIM_ABI_VERSION,
    .name = "scripted",
    .help = "Moves the upper half of the documents.",
    .state_size = sizeof(struct scripted),
    .params =
        (const struct shardsim_param[]){
            {"restless", SHARDSIM_FLAG, offsetof(struct scripted, restless), "false",
             .help = "Never stop moving."},
            {"mistaken", SHARDSIM_FLAG, offsetof(struct scripted, mistaken), "false",
             .help = "Ask for an impossible cut."},
            {0},
        },
    .round = "200ms",
    .pause = "10ms",
    .plan = plan,
};
