#include "models/placement/initial_chunks.h"

#include "models/placement/cuts.h"
#include "models/placement/migration.h"

#include <assert.h>
#include <stdlib.h>

/* Makes a chunk start at the key, and returns it; NULL for MaxKey. */
static struct chunk *cut_at(struct chunk_table *table, shardsim_key key)
{
    struct chunk *chunk = key == KEY_MAX ? NULL : chunks_find(table, key);
    return !chunk || chunk->view.min == key ? chunk : chunks_split(table, chunk, key);
}

/* Gives a chunk to a shard without a migration. */
static void place(struct cluster *cluster, struct chunk *chunk, int32_t shard)
{
    struct shard *from = &cluster->shards[chunk->view.shard];
    from->documents -= chunk->view.documents;
    from->bytes -= chunk->view.bytes;
    cluster->shards[shard].documents += chunk->view.documents;
    cluster->shards[shard].bytes += chunk->view.bytes;
    if (shard != chunk->view.shard) {
        chunks_move(&cluster->table, chunk, shard, cluster->sim.now_ns);
    }
}

/* The shards that may take the zone's chunks, by name. */
static size_t list_shards(const struct cluster *cluster, int32_t zone, int32_t *shards)
{
    size_t count = 0;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        if (!cluster->table.shards[i].draining && cluster->table.shards[i].zones >> zone & 1) {
            shards[count++] = i;
        }
    }
    return count;
}

static void take_given(struct cluster *cluster)
{
    const struct collection_spec *collection = &cluster->scenario->collections[0];
    struct chunk **chunks = memory_allocate(collection->chunk_count, sizeof *chunks);
    for (size_t i = 0; i < collection->chunk_count; i++) {
        chunks[i] = cut_at(&cluster->table,
                           shard_key_encode(cluster->shard_key, collection->chunks[i].min));
    }
    for (size_t i = 0; i < collection->chunk_count; i++) {
        if (chunks[i]) {
            place(cluster, chunks[i], collection->chunks[i].shard);
            chunks_set_jumbo(&cluster->table, chunks[i], collection->chunks[i].jumbo);
        }
    }
    free(chunks);
}

/* Equal ranges of hashes, laid out around zero. */
static void cut_hashes(struct cluster *cluster, int64_t count)
{
    int64_t half_step = INT64_MAX / max64(count, 1);
    struct value values[KEY_FIELDS_MAX] = {{.type = VALUE_INTEGER}};
    for (int64_t half_steps = 2 - count; half_steps < count; half_steps += 2) {
        values[0].integer = half_steps * half_step;
        cut_at(&cluster->table, shard_key_encode(cluster->shard_key, (struct key_literal){values}));
    }
}

static void spread_hashes(struct cluster *cluster)
{
    const struct release *release = cluster->release;
    int32_t shards[SHARDS_MAX];
    size_t shard_count = list_shards(cluster, SHARDSIM_NO_ZONE, shards);
    assert(shard_count > 0);
    size_t count = (size_t)cluster->scenario->collections[0].initial_chunk_count;
    count = count ? count : shard_count * release->initial_chunks_per_shard;
    /* The server shuffles with a fixed seed. Ours is fixed too, but gives another order. */
    for (size_t i = shard_count; release->shuffles_initial_chunks && i > 1; i--) {
        size_t other = random_below(random_mix(i), i);
        int32_t swapped = shards[other];
        shards[other] = shards[i - 1];
        shards[i - 1] = swapped;
    }
    cut_hashes(cluster, (int64_t)count);
    size_t together = count > shard_count ? count / shard_count : 1;
    size_t index = 0;
    for (struct chunk *chunk = cluster->table.first; chunk; chunk = chunk->next) {
        place(cluster, chunk, shards[index++ / together % shard_count]);
    }
}

/* Cuts each chunk of over so many documents into halves of the chunk size. Unlike an auto-split,
 * this has no other cap on a piece's documents. */
static void cut_loaded(struct cluster *cluster, int64_t documents)
{
    struct chunk_table *table = &cluster->table;
    for (struct chunk *chunk = table->first; chunk; chunk = chunk->next) {
        if (chunk->view.documents > documents) {
            struct cuts cuts = cuts_find(cluster, chunk, CUT_HALF_UNCAPPED,
                                         cluster->chunk_size_bytes, CHUNKS_MAX - table->count);
            chunk = chunks_split_at_all(table, chunk, cuts.keys, cuts.count);
            free(cuts.keys);
        }
    }
}

static int64_t movable_documents(const struct cluster *cluster)
{
    return migration_document_limit(cluster, shard_mean_bytes(&cluster->shards[0]));
}

void split_as_if_grown(struct cluster *cluster)
{
    if (cluster->release->auto_split != AUTO_SPLIT_NEVER) {
        cut_loaded(cluster, movable_documents(cluster));
    }
}

/* Pieces inherit their zone, so no chunk straddles a boundary from here on. */
static void mark_zones(struct cluster *cluster)
{
    const struct collection_spec *collection = &cluster->scenario->collections[0];
    for (size_t i = 0; i < collection->zone_range_count; i++) {
        const struct zone_range *range = &collection->zone_ranges[i];
        struct chunk *chunk =
            cut_at(&cluster->table, shard_key_encode(cluster->shard_key, range->min));
        shardsim_key max = shard_key_encode(cluster->shard_key, range->max);
        cut_at(&cluster->table, max);
        for (; chunk && chunk->view.min < max; chunk = chunk->next) {
            chunks_set_zone(&cluster->table, chunk, range->zone);
        }
    }
}

/* Each zone's chunks go round its shards, and the gaps round all shards. */
static void spread_zones(struct cluster *cluster)
{
    size_t placed[ZONES_MAX + 1] = {0};
    for (struct chunk *chunk = cluster->table.first; chunk; chunk = chunk->next) {
        int32_t shards[SHARDS_MAX];
        size_t count = list_shards(cluster, chunk->view.zone, shards);
        if (count) {
            place(cluster, chunk, shards[placed[chunk->view.zone]++ % count]);
        }
    }
}

void shard_collection(struct cluster *cluster)
{
    const struct collection_spec *collection = &cluster->scenario->collections[0];
    bool empty = cluster->table.documents == 0;
    bool zoned = collection->zone_range_count > 0;
    if (collection->chunk_count) {
        take_given(cluster);
    }
    if (collection->initial_chunk_count) {
        cluster->split_by_hand = collection->chunk_count ? "the table was given"
                                 : zoned                 ? "the collection has zones"
                                 : !empty                ? "the collection holds documents"
                                 : cluster->release->shuffles_initial_chunks
                                     ? "it no longer reads that option"
                                     : NULL;
        cut_hashes(cluster, collection->initial_chunk_count);
    }
    if (!collection->chunk_count && !zoned) {
        if (empty && cluster->shard_key->parts[0].hashed) {
            spread_hashes(cluster);
        } else if (cluster->release->cuts_loaded_collection) {
            cut_loaded(cluster, collection->initial_chunk_count ? movable_documents(cluster) : 0);
        }
    }
    mark_zones(cluster);
    if (zoned && empty && !collection->chunk_count) {
        spread_zones(cluster);
    }
    for (struct chunk *chunk = cluster->table.first; chunk; chunk = chunk->next) {
        for (size_t i = 0; i < cluster->table.write_counters; i++) {
            chunk->written_bytes[i] = 0;
        }
    }
    cluster->sharded = true;
    cluster->upheavals++;
}
