/* The league's control, which never looks at load. Each shard deals its keys to all shards in
 * stripes, so that most hot spots are spread before they come. It deals again when a shard joins or
 * the collection has doubled, and is `data_size` in between. */
#include "base/memory.h"
#include "base/numbers.h"
#include "models/balancers/builtin.h"

#include <stdlib.h>

enum { MOVES_PER_DONOR = 16 }; /* in a round */

struct dealer {
    shardsim_key next; /* its keys below this have been dealt */
    int64_t documents; /* that it has dealt */
    bool is_done;
};

struct stripes {
    int64_t stripes;

    struct dealer *dealers;
    int32_t shard_count;
    int64_t documents, stripe_documents, since_ns; /* of the latest deal */
};

static void start_deal(struct stripes *self, const struct shardsim_cluster *cluster,
                       int64_t documents)
{
    free(self->dealers);
    self->dealers = memory_allocate(cluster->shard_count, sizeof *self->dealers);
    self->shard_count = cluster->shard_count;
    self->documents = documents;
    self->stripe_documents = max64(1, documents / cluster->shard_count / self->stripes);
    self->since_ns = cluster->now_ns;
}

/* The donor's lowest chunk that it has not dealt, and that it was not dealt; NULL if none is. */
static const struct shardsim_chunk *
next_to_deal(const struct stripes *self, const struct shardsim_cluster *cluster, int32_t donor)
{
    shardsim_key next = self->dealers[donor].next;
    const struct shardsim_chunk *chunk = shardsim_chunk_at(cluster, next);
    while (chunk && (chunk->shard != donor || chunk->max <= next || chunk->jumbo ||
                     chunk->moved_ns > self->since_ns)) {
        chunk = shardsim_next_chunk_on(cluster, donor, chunk);
    }
    return chunk;
}

/* Deals the start of the chunk, up to a stripe's end. False if the cluster refuses a cut. */
static bool deal(const struct stripes *self, struct shardsim_cluster *cluster,
                 struct dealer *dealer, const struct shardsim_chunk *chunk)
{
    int64_t stripe = dealer->documents / self->stripe_documents;
    int64_t documents = (stripe + 1) * self->stripe_documents - dealer->documents;
    int32_t recipient = (int32_t)((chunk->shard + stripe) % cluster->shard_count);
    bool moves = shardsim_accepts(cluster, recipient, chunk) &&
                 !shardsim_has_orphans(cluster, recipient, chunk);
    documents = moves ? min64(documents, documents_per_move(cluster, chunk)) : documents;
    if (chunk->documents > documents + self->stripe_documents / 4 ||
        (moves && chunk->documents > documents_per_move(cluster, chunk))) {
        shardsim_key max = shardsim_key_at(cluster, chunk, documents);
        max = max > chunk->min ? max : key_after(cluster, chunk, max);
        if (max < chunk->max && !shardsim_split(cluster, chunk, max, "a stripe")) {
            return false;
        }
    }
    if (moves) {
        shardsim_move(cluster, chunk, recipient, "a stripe");
    }
    dealer->documents += chunk->documents;
    dealer->next = chunk->max;
    return true;
}

static void stripes_plan(void *state, struct shardsim_cluster *cluster)
{
    struct stripes *self = state;
    int64_t documents = 0, bytes = 0;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        documents += cluster->shards[i].documents;
        bytes += cluster->shards[i].bytes;
    }
    bool is_large = bytes >= size_gap_bytes(cluster) * cluster->shard_count;
    if (is_large &&
        (cluster->shard_count != self->shard_count || documents > 2 * self->documents)) {
        start_deal(self, cluster, documents);
    }
    bool is_dealing = false, has_strays = chunks_are_astray(cluster);
    for (int32_t donor = 0; donor < self->shard_count && !has_strays; donor++) {
        struct dealer *dealer = &self->dealers[donor];
        for (int turn = 0; turn < MOVES_PER_DONOR && !dealer->is_done; turn++) {
            const struct shardsim_chunk *chunk = next_to_deal(self, cluster, donor);
            dealer->is_done = !chunk;
            if (chunk && !deal(self, cluster, dealer, chunk)) {
                break;
            }
        }
        is_dealing |= !dealer->is_done;
    }
    if (is_dealing) {
        shardsim_stay_awake(cluster);
    } else {
        data_size_round(cluster, true, NULL);
    }
}

static void stripes_finish(void *state)
{
    free(((struct stripes *)state)->dealers);
}

const struct shardsim_policy stripes_policy = {
    .abi_version = SHARDSIM_ABI_VERSION,
    .name = "stripes",
    .help = "A control that never looks at load: deals the keys to the shards in stripes.",
    .state_size = sizeof(struct stripes),
    .params =
        (const struct shardsim_param[]){
            POLICY_PARAM(stripes, "stripes", stripes, COUNT, "64", "1", "100000",
                         "Stripes for each shard."),
            {0},
        },
    .plan = stripes_plan,
    .finish = stripes_finish,
};
