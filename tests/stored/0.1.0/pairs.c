/* A balancer plugin: the hottest shard gives the coldest one a chunk each round.
 *
 *     cc -shared -fPIC -O2 -Iinclude -o pairs.so examples/pairs.c
 *     shardsim league --add ./pairs.so
 *
 * It drains shards and respects zones, and balances by size while there is no load. Under load it
 * does not keep shards from filling unevenly. */
#include <shardsim/balancer.h>

struct pairs {
    double threshold;
};

static double weight(const struct shardsim_cluster *cluster, const struct shardsim_chunk *chunk)
{
    /* A gibibyte counts as one operation a second, so bytes decide only when nothing else does. */
    return shardsim_load(cluster, chunk, cluster->window_ns) + (double)chunk->bytes / (1 << 30);
}

static double shard_weight(const struct shardsim_cluster *cluster, int32_t shard)
{
    double sum = 0;
    for (const struct shardsim_chunk *chunk = NULL;
         (chunk = shardsim_next_chunk_on(cluster, shard, chunk));) {
        sum += weight(cluster, chunk);
    }
    return sum;
}

/* The lightest shard that would take the chunk without delay, or -1. */
static int32_t lightest_taker(const struct shardsim_cluster *cluster,
                              const struct shardsim_chunk *chunk)
{
    int32_t lightest = -1;
    double least = 0;
    for (int32_t shard = 0; shard < cluster->shard_count; shard++) {
        if (shardsim_accepts(cluster, shard, chunk) &&
            !shardsim_has_orphans(cluster, shard, chunk)) {
            double sum = shard_weight(cluster, shard);
            if (lightest < 0 || sum < least) {
                lightest = shard;
                least = sum;
            }
        }
    }
    return lightest;
}

/* Moves a chunk that is on a draining shard or outside its zone. Returns whether it found one. */
static bool evict(struct shardsim_cluster *cluster)
{
    for (const struct shardsim_chunk *chunk = NULL;
         (chunk = shardsim_next_chunk(cluster, chunk));) {
        const struct shardsim_shard *owner = &cluster->shards[chunk->shard];
        bool in_zone = chunk->zone == SHARDSIM_NO_ZONE || (owner->zones >> chunk->zone & 1);
        int32_t recipient = owner->draining || !in_zone ? lightest_taker(cluster, chunk) : -1;
        if (recipient >= 0 && !chunk->jumbo) {
            shardsim_move_range(cluster, chunk, recipient, "it may not stay");
            return true;
        }
    }
    return false;
}

/* The heaviest chunk of the heaviest shard, or NULL. */
static const struct shardsim_chunk *heaviest_chunk(const struct shardsim_cluster *cluster)
{
    int32_t donor = 0;
    double most = 0;
    for (int32_t shard = 0; shard < cluster->shard_count; shard++) {
        double sum = shard_weight(cluster, shard);
        if (sum > most) {
            donor = shard;
            most = sum;
        }
    }
    const struct shardsim_chunk *heaviest = NULL;
    for (const struct shardsim_chunk *chunk = NULL;
         (chunk = shardsim_next_chunk_on(cluster, donor, chunk));) {
        if (!chunk->jumbo && (!heaviest || weight(cluster, chunk) > weight(cluster, heaviest))) {
            heaviest = chunk;
        }
    }
    return heaviest;
}

static void plan(void *state, struct shardsim_cluster *cluster)
{
    const struct pairs *self = state;
    const struct shardsim_chunk *chunk = evict(cluster) ? NULL : heaviest_chunk(cluster);
    int32_t recipient = chunk ? lightest_taker(cluster, chunk) : -1;
    if (recipient < 0) {
        return;
    }
    double high = shard_weight(cluster, chunk->shard), low = shard_weight(cluster, recipient);
    if (high <= (1 + self->threshold) * low) {
        return;
    }
    /* Halve the chunk until its move would not overshoot, and keep to the heavier half. */
    while (weight(cluster, chunk) > (high - low) / 2) {
        shardsim_key middle = shardsim_key_at(cluster, chunk, chunk->documents / 2);
        const struct shardsim_chunk *upper = NULL;
        if (middle > shardsim_key_at(cluster, chunk, 0)) {
            upper = shardsim_split(cluster, chunk, middle, "too heavy to help");
        }
        if (!upper) {
            return;
        }
        chunk = weight(cluster, upper) > weight(cluster, chunk) ? upper : chunk;
    }
    shardsim_move_range(cluster, chunk, recipient, "heaviest to lightest");
}

SHARDSIM_API const struct shardsim_policy shardsim_policy = {
    .abi_version = SHARDSIM_ABI_VERSION,
    .name = "pairs",
    .help = "The hottest shard gives the coldest one a chunk each round.",
    .state_size = sizeof(struct pairs),
    .params =
        (const struct shardsim_param[]){
            {.key = "threshold",
             .type = SHARDSIM_REAL,
             .offset = offsetof(struct pairs, threshold),
             .preset = "0.25",
             .min = "0.01",
             .help = "Share by which the hottest shard must exceed the coldest."},
            {0},
        },
    .window = "1min",
    .counts_writes = true,
    .plan = plan,
};
