/* MongoDB's own balancers: `chunk_count` (up to 5.0) and `data_size` (from 6.0.3).
 *
 * A round empties draining shards, then moves chunks that lie outside their zone, then evens out
 * each zone. A shard joins one move a round over all collections, and a donor gives its lowest
 * chunk that is not jumbo. Like the real ones, they look neither at orphans nor at moves begun
 * outside the round. */
#include "base/memory.h"
#include "models/balancers/builtin.h"

#include <math.h>
#include <stdlib.h>

enum rule { RULE_THRESHOLD, RULE_CEILING, RULE_IDEAL_COUNT, RULE_BYTES };

struct ranked {
    int64_t weight;
    int32_t tie, shard;
};

struct round {
    struct shardsim_cluster *cluster;
    enum rule rule;
    double gap_bytes;
    int32_t *order;            /* the shards, in the order that settles ties */
    struct ranked *recipients; /* lightest first */
    struct ranked *donors;     /* heaviest first, in the zone at hand */
    int32_t first_free;        /* no recipient before this one can still be used */
    bool *used;
    bool finished;

    /* For the policies that borrow this round. */
    bool is_careful, only_evicts;
    const int64_t *excused_bytes;
};

static int lightest_first(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    return a->weight != b->weight ? (a->weight > b->weight) - (a->weight < b->weight)
                                  : a->tie - b->tie;
}

static void count_up(int32_t *items, int32_t count)
{
    for (int32_t i = 0; i < count; i++) {
        items[i] = i;
    }
}

static void shuffle(struct shardsim_cluster *cluster, int32_t *items, int32_t count)
{
    for (int32_t i = count - 1; i > 0; i--) {
        int32_t other = (int32_t)(shardsim_random(cluster) * (i + 1)), item = items[i];
        items[i] = items[other];
        items[other] = item;
    }
}

static int64_t bytes_of(const struct round *round, int32_t shard)
{
    return round->cluster->shards[shard].bytes -
           (round->excused_bytes ? round->excused_bytes[shard] : 0);
}

static void round_init(struct round *round)
{
    struct shardsim_cluster *cluster = round->cluster;
    int32_t count = cluster->shard_count;
    round->order = memory_allocate(count, sizeof *round->order);
    round->recipients = memory_allocate(count, sizeof *round->recipients);
    round->donors = memory_allocate(count, sizeof *round->donors);
    round->used = memory_allocate(count, sizeof *round->used);
    count_up(round->order, count);
    if (round->rule != RULE_THRESHOLD) {
        shuffle(cluster, round->order, count);
    }
    for (int32_t i = 0; i < count; i++) {
        const struct shardsim_shard *shard = &cluster->shards[round->order[i]];
        int64_t weight =
            round->rule == RULE_BYTES ? bytes_of(round, round->order[i]) : shard->chunks;
        round->used[round->order[i]] = round->is_careful ? shard->busy : shard->taken;
        round->finished |= shard->taken && round->rule == RULE_THRESHOLD;
        round->recipients[i] = (struct ranked){weight, i, round->order[i]};
    }
    qsort(round->recipients, count, sizeof *round->recipients, lightest_first);
}

static void round_finish(struct round *round)
{
    free(round->order);
    free(round->recipients);
    free(round->donors);
    free(round->used);
}

/* The lightest shard that is still free and may hold the zone's chunks, or -1. */
static int32_t lightest_recipient(struct round *round, int32_t zone)
{
    for (int32_t i = round->first_free; i < round->cluster->shard_count; i++) {
        int32_t shard = round->recipients[i].shard;
        if (round->used[shard] || round->cluster->shards[shard].draining) {
            round->first_free += i == round->first_free;
        } else if (shard_in_zone(&round->cluster->shards[shard], zone)) {
            return shard;
        }
    }
    return -1;
}

static void move(struct round *round, const struct shardsim_chunk *chunk, int32_t recipient,
                 const char *why)
{
    int32_t donor = chunk->shard, zone = chunk->zone;
    while (round->is_careful && (chunk->jumbo || chunk->zone != zone ||
                                 shardsim_has_orphans(round->cluster, recipient, chunk))) {
        chunk = shardsim_next_chunk_on(round->cluster, donor, chunk);
        if (!chunk) {
            round->used[recipient] = true;
            return;
        }
    }
    round->used[chunk->shard] = round->used[recipient] = true;
    round->finished = round->rule == RULE_THRESHOLD;
    if (round->rule == RULE_BYTES) {
        shardsim_move_range(round->cluster, chunk, recipient, why);
    } else {
        shardsim_move(round->cluster, chunk, recipient, why);
    }
}

/* The donor's lowest movable chunk in any of these zones, or NULL. */
static const struct shardsim_chunk *lowest_chunk(const struct shardsim_cluster *cluster,
                                                 int32_t donor, uint64_t zones)
{
    const struct shardsim_chunk *lowest = NULL;
    for (; zones; zones &= zones - 1) {
        const struct shardsim_chunk *chunk =
            shardsim_lowest_movable(cluster, donor, __builtin_ctzll(zones));
        lowest = chunk && (!lowest || chunk->min < lowest->min) ? chunk : lowest;
    }
    return lowest;
}

/* Each draining shard, or else each shard that holds another zone's chunk, gives one up. */
static void evict(struct round *round, bool draining)
{
    const struct shardsim_cluster *cluster = round->cluster;
    for (int32_t i = 0; i < cluster->shard_count && !round->finished; i++) {
        int32_t donor = round->order[i];
        const struct shardsim_shard *shard = &cluster->shards[donor];
        if (round->used[donor] || shard->draining != draining) {
            continue;
        }
        uint64_t zones = 0;
        for (int32_t zone = 0; zone < cluster->zone_count; zone++) {
            if (shard->zone_chunks[zone] > 0 && (draining || !shard_in_zone(shard, zone)) &&
                lightest_recipient(round, zone) >= 0) {
                zones |= UINT64_C(1) << zone;
            }
        }
        const struct shardsim_chunk *chunk = lowest_chunk(cluster, donor, zones);
        if (chunk) {
            move(round, chunk, lightest_recipient(round, chunk->zone),
                 draining ? "draining" : "outside its zone");
        }
    }
}

static int64_t weight_in_zone(const struct round *round, int32_t shard, int32_t zone)
{
    const struct shardsim_shard *facts = &round->cluster->shards[shard];
    return round->rule == RULE_BYTES ? bytes_of(round, shard) : facts->zone_chunks[zone];
}

static bool is_uneven(const struct round *round, int64_t donor, int64_t recipient, double mean)
{
    int64_t chunks = round->cluster->chunk_count;
    bool eager = round->cluster->moved_last_round || chunks < 20;
    if (round->rule == RULE_THRESHOLD) {
        return donor - recipient >= (eager ? 2 : chunks < 80 ? 4 : 8);
    }
    if (round->rule == RULE_CEILING) {
        int64_t ideal = (int64_t)ceil(mean);
        return donor - ideal >= (eager ? 1 : 2) && recipient < ideal;
    }
    if (round->rule == RULE_IDEAL_COUNT) {
        return donor > llround(mean) && recipient < llround(mean);
    }
    return donor > (int64_t)mean && recipient < (int64_t)mean &&
           (double)(donor - recipient) >= round->gap_bytes;
}

static void even_out(struct round *round, int32_t zone)
{
    const struct shardsim_cluster *cluster = round->cluster;
    int32_t members = 0, donors = 0;
    int64_t total = 0;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        int32_t shard = round->order[i];
        const struct shardsim_shard *facts = &cluster->shards[shard];
        bool removed = facts->draining && facts->chunks == 0;
        if (removed || !shard_in_zone(facts, zone)) {
            continue;
        }
        int64_t weight = weight_in_zone(round, shard, zone);
        members++;
        total += weight;
        if (facts->zone_chunks[zone] > 0) {
            round->donors[donors++] = (struct ranked){-weight, i, shard};
        }
    }
    if ((round->rule == RULE_CEILING || round->rule == RULE_IDEAL_COUNT) &&
        zone == SHARDSIM_NO_ZONE) {
        total = cluster->chunk_count; /* as the server does, zoned chunks included */
    }
    qsort(round->donors, donors, sizeof *round->donors, lightest_first);

    for (int32_t i = 0; i < donors && !round->finished; i++) {
        int32_t donor = round->donors[i].shard;
        if (round->used[donor]) {
            continue;
        }
        int32_t recipient = lightest_recipient(round, zone);
        if (recipient < 0 ||
            !is_uneven(round, weight_in_zone(round, donor, zone),
                       weight_in_zone(round, recipient, zone), (double)total / members) ||
            recipient == donor) {
            return;
        }
        const struct shardsim_chunk *chunk = lowest_chunk(cluster, donor, UINT64_C(1) << zone);
        if (!chunk) {
            return;
        }
        move(round, chunk, recipient,
             round->rule == RULE_BYTES ? "uneven data sizes" : "uneven chunk counts");
    }
}

static void run_round(struct round round)
{
    round_init(&round);
    evict(&round, true);
    evict(&round, false);

    int32_t zones[64], zone_count = round.cluster->zone_count;
    count_up(zones, zone_count);
    if (round.rule == RULE_THRESHOLD) {
        shuffle(round.cluster, zones, zone_count);
    }
    for (int32_t i = 1; i <= zone_count && !round.only_evicts; i++) {
        even_out(&round, zones[i % zone_count]); /* the unzoned chunks come last */
    }
    round_finish(&round);
}

struct chunk_count {
    bool one_at_a_time, rounds_up;
};

static struct round counting_round(const struct chunk_count *self, struct shardsim_cluster *cluster)
{
    return (struct round){.cluster = cluster,
                          .rule = self->one_at_a_time ? RULE_THRESHOLD
                                  : self->rounds_up   ? RULE_CEILING
                                                      : RULE_IDEAL_COUNT};
}

static void chunk_count_plan(void *state, struct shardsim_cluster *cluster)
{
    run_round(counting_round(state, cluster));
}

static void chunk_count_top_chunk(void *state, struct shardsim_cluster *cluster,
                                  const struct shardsim_chunk *chunk)
{
    const struct chunk_count *self = state;
    if (self->one_at_a_time && chunk->documents != 1) {
        return;
    }
    struct round round = counting_round(self, cluster);
    round_init(&round);
    int32_t recipient = lightest_recipient(&round, chunk->zone);
    if (recipient >= 0 && recipient != chunk->shard) {
        move(&round, chunk, recipient, "top chunk");
    }
    round_finish(&round);
}

const struct shardsim_policy chunk_count_policy = {
    .abi_version = SHARDSIM_ABI_VERSION,
    .name = "chunk_count",
    .help = "MongoDB's balancer up to 5.0: evens out the number of chunks.",
    .state_size = sizeof(struct chunk_count),
    .params =
        (const struct shardsim_param[]){
            POLICY_PARAM(chunk_count, "one_at_a_time", one_at_a_time, FLAG, "false", NULL, NULL,
                         "3.2's rule: one move a round, from a gap of 2, 4 or 8 chunks."),
            POLICY_PARAM(chunk_count, "rounds_up", rounds_up, FLAG, NULL, NULL, NULL,
                         "3.4's rule: a donor has 1 or 2 chunks more than the mean, rounded up."),
            {0},
        },
    .plan = chunk_count_plan,
    .top_chunk = chunk_count_top_chunk,
};

struct data_size {
    double threshold;
};

static void data_size_plan(void *state, struct shardsim_cluster *cluster)
{
    const struct data_size *self = state;
    run_round((struct round){.cluster = cluster,
                             .rule = RULE_BYTES,
                             .gap_bytes = self->threshold * (double)cluster->chunk_size_bytes});
}

void data_size_round(struct shardsim_cluster *cluster, bool evens_out, const int64_t *excused_bytes)
{
    run_round((struct round){.cluster = cluster,
                             .rule = RULE_BYTES,
                             .gap_bytes = (double)size_gap_bytes(cluster),
                             .is_careful = true,
                             .only_evicts = !evens_out,
                             .excused_bytes = excused_bytes});
}

const struct shardsim_policy data_size_policy = {
    .abi_version = SHARDSIM_ABI_VERSION,
    .name = "data_size",
    .help = "MongoDB's balancer from 6.0.3: evens out the bytes.",
    .state_size = sizeof(struct data_size),
    .params =
        (const struct shardsim_param[]){
            POLICY_PARAM(data_size, "threshold", threshold, REAL, "3", "0", NULL,
                         "Gap between two shards that starts a move, in chunk sizes."),
            {0},
        },
    .plan = data_size_plan,
};
