#include "models/jobs/resharding_plan.h"

#include <stdlib.h>

enum { SAMPLES_PER_CHUNK = 10 };

/* Up to `*count` different documents in random order. The caller frees them. */
static int64_t *draw_documents(const struct selection *stored, struct random *random, size_t *count)
{
    uint64_t positions = (uint64_t)(stored->end - stored->first);
    size_t wanted = (size_t)min64((int64_t)*count, stored->count);
    int64_t *documents = memory_allocate(wanted, sizeof *documents);
    int width = (int)max64(1, bit_width(positions));
    struct random order = {random_next(random)};
    *count = 0;
    for (uint64_t draw = 0; *count < wanted && !(draw >> width); draw++) {
        uint64_t position = random_shuffled(order, draw, width);
        if (position < positions) {
            documents[*count] = stored->first + (int64_t)position;
            *count += selection_documents(stored, &documents[*count], 1);
        }
    }
    return documents;
}

struct sample {
    shardsim_key order, key;
};

static int compare_samples(const void *a, const void *b)
{
    shardsim_key left = ((const struct sample *)a)->order;
    shardsim_key right = ((const struct sample *)b)->order;
    return (left > right) - (left < right);
}

/* The documents' keys as they would be if no field were hashed. */
static void find_unhashed_keys(const struct collection *collection, const struct layout *next,
                               const int64_t *documents, size_t count, shardsim_key *keys)
{
    struct key_field fields[KEY_FIELDS_MAX];
    struct collection_spec spec = *next->spec;
    for (size_t i = 0; i < spec.shard_key.field_count; i++) {
        fields[i] = (struct key_field){.name = spec.shard_key.fields[i].name};
    }
    spec.shard_key.fields = fields;
    struct shard_key key;
    shard_key_init(&key, collection->cluster->scenario, &spec, collection->documents);
    shard_key_of_documents(&key, documents, count, keys);
    shard_key_finish(&key);
}

/* The server's sorted sample. The caller frees it. */
static struct sample *take_sample(const struct collection *collection, const struct layout *next,
                                  struct random *random, size_t *count)
{
    struct selection stored = layout_select_stored(next, collection);
    int64_t *documents = draw_documents(&stored, random, count);
    shardsim_key *keys = memory_allocate(*count, sizeof *keys);
    struct sample *samples = memory_allocate(*count, sizeof *samples);
    shard_key_of_documents(stored.key, documents, *count, keys);
    for (size_t i = 0; i < *count; i++) {
        samples[i].key = keys[i];
    }
    if (!collection->cluster->release->resharding.sorts_hashes) {
        find_unhashed_keys(collection, next, documents, *count, keys);
    }
    for (size_t i = 0; i < *count; i++) {
        samples[i].order = keys[i];
    }
    qsort(samples, *count, sizeof *samples, compare_samples);
    free(keys);
    free(documents);
    return samples;
}

/* Cuts at every tenth key, and at the last. It stops once there are enough chunks, so the bounds of
 * zones leave the highest chunk larger. */
static void cut_at_samples(const struct collection *collection, struct layout *next, int64_t wanted,
                           struct random *random)
{
    bool by_cut = collection->cluster->release->resharding.samples_by_cut;
    size_t count = (size_t)(wanted - by_cut) * SAMPLES_PER_CHUNK;
    struct sample *samples = take_sample(collection, next, random, &count);
    for (size_t passed = 0; passed < count && next->table.count < wanted;) {
        passed = (size_t)min64((int64_t)passed + SAMPLES_PER_CHUNK, (int64_t)count);
        layout_cut_at(next, samples[passed - 1].key);
    }
    free(samples);
}

static bool takes_chunks(const struct cluster *cluster, int32_t shard)
{
    return cluster_uses_shard(cluster, shard) &&
           (!cluster->shards[shard].draining || cluster->release->resharding.fills_draining_shards);
}

/* The shard of the zone with the fewest chunks so far; negative if the zone has none. */
static int32_t emptiest_shard(const struct cluster *cluster, const int64_t *dealt, int32_t zone)
{
    int32_t best = -1;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        bool in_zone =
            zone == SHARDSIM_NO_ZONE || cluster->scenario->cluster.shards[i].zones >> zone & 1;
        if (in_zone && takes_chunks(cluster, i) && (best < 0 || dealt[i] < dealt[best])) {
            best = i;
        }
    }
    return best;
}

static void deal_chunks(const struct cluster *cluster, struct chunk_table *table)
{
    int64_t *dealt = memory_allocate(cluster->shard_count, sizeof *dealt);
    for (struct chunk *chunk = table->first; chunk; chunk = chunk->next) {
        int32_t shard = emptiest_shard(cluster, dealt, chunk->view.zone);
        shard = shard < 0 ? emptiest_shard(cluster, dealt, SHARDSIM_NO_ZONE) : shard;
        if (shard >= 0) {
            chunks_move(table, chunk, shard, cluster->sim.now_ns);
            dealt[shard]++;
        }
    }
    free(dealt);
}

static bool spreads_hashes(const struct cluster *cluster, const struct layout *next)
{
    return cluster->release->resharding.spreads_hashes && next->codec->key.parts[0].hashed;
}

int64_t resharding_chunks_wanted(const struct collection *collection, const struct layout *next)
{
    const struct cluster *cluster = collection->cluster;
    if (spreads_hashes(cluster, next)) {
        int64_t shards = 0;
        for (int32_t i = 0; i < cluster->shard_count; i++) {
            shards += takes_chunks(cluster, i);
        }
        return shards;
    }
    int64_t usual = cluster->release->resharding.initial_chunks;
    return next->spec->initial_chunk_count ? next->spec->initial_chunk_count
           : usual                         ? usual
                                           : collection->layout.table.count;
}

bool resharding_plan_chunks(const struct collection *collection, struct layout *next,
                            struct random *random)
{
    int64_t wanted = resharding_chunks_wanted(collection, next);
    layout_mark_zones(next);
    if (spreads_hashes(collection->cluster, next)) {
        layout_cut_hashes(next, wanted);
    } else {
        cut_at_samples(collection, next, wanted, random);
    }
    deal_chunks(collection->cluster, &next->table);
    next->sharded = true;
    return next->table.count >= wanted;
}

int32_t resharding_plan_recipients(const struct collection *collection, const struct layout *next,
                                   struct random *random, struct consignment *recipients)
{
    enum { SAMPLES_PER_SHARD = 4096, SAMPLES_MAX = 1 << 18 };
    const struct chunk_table *table = &collection->layout.table;
    int32_t shard_count = collection->cluster->shard_count;
    struct selection stored = layout_select_stored(next, collection);
    size_t count = (size_t)min64((int64_t)shard_count * SAMPLES_PER_SHARD, SAMPLES_MAX);
    int64_t *documents = draw_documents(&stored, random, &count);
    shardsim_key *keys = memory_allocate(count, sizeof *keys);
    int32_t *sizes = memory_allocate(count, sizeof *sizes);
    shard_key_of_documents(stored.key, documents, count, keys);
    documents_sizes(stored.documents, documents, count, sizes);

    double bytes = 0, sampled_bytes = 0;
    for (int32_t i = 0; i < shard_count; i++) {
        recipients[i] = (struct consignment){.shard = i};
        bytes += (double)table->shards[i].bytes;
    }
    for (size_t i = 0; i < count; i++) {
        sampled_bytes += sizes[i];
    }
    for (size_t i = 0; i < count; i++) {
        struct consignment *part = &recipients[chunks_find(&next->table, keys[i])->view.shard];
        part->documents += (double)table->documents / (double)count;
        part->bytes += bytes * sizes[i] / sampled_bytes;
    }
    free(sizes);
    free(keys);
    free(documents);

    int32_t recipient_count = 0;
    for (int32_t i = 0; i < shard_count; i++) {
        if (next->table.shards[i].chunks) {
            recipients[recipient_count++] = recipients[i];
        }
    }
    return recipient_count;
}
