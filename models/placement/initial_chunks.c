#include "models/placement/initial_chunks.h"

#include "models/placement/cuts.h"
#include "models/placement/migration.h"

#include <assert.h>
#include <stdlib.h>

/* Gives a chunk to a shard without a migration. */
static void place(struct collection *collection, struct chunk *chunk, int32_t shard)
{
    collection_adjust(collection, chunk->view.shard, -chunk->view.documents, -chunk->view.bytes);
    collection_adjust(collection, shard, chunk->view.documents, chunk->view.bytes);
    if (shard != chunk->view.shard) {
        chunks_move(&collection->layout.table, chunk, shard, collection->cluster->sim.now_ns);
    }
}

/* The shards that may take the zone's chunks, by name. */
static size_t list_shards(const struct collection *collection, int32_t zone, int32_t *shards)
{
    size_t count = 0;
    for (int32_t i = 0; i < collection->cluster->shard_count; i++) {
        if (!collection->cluster->shards[i].draining &&
            collection->layout.table.shards[i].zones >> zone & 1) {
            shards[count++] = i;
        }
    }
    return count;
}

static void take_given(struct collection *collection)
{
    const struct collection_spec *spec = collection->layout.spec;
    struct chunk **chunks = memory_allocate(spec->chunk_count, sizeof *chunks);
    for (size_t i = 0; i < spec->chunk_count; i++) {
        chunks[i] =
            layout_cut_at(&collection->layout,
                          shard_key_encode(&collection->layout.codec->key, spec->chunks[i].min));
    }
    for (size_t i = 0; i < spec->chunk_count; i++) {
        if (chunks[i]) {
            place(collection, chunks[i], spec->chunks[i].shard);
            chunks_set_jumbo(&collection->layout.table, chunks[i], spec->chunks[i].jumbo);
        }
    }
    free(chunks);
}

static void spread_hashes(struct collection *collection)
{
    const struct release *release = collection->cluster->release;
    int32_t shards[SHARDS_MAX];
    size_t shard_count = list_shards(collection, SHARDSIM_NO_ZONE, shards);
    assert(shard_count > 0);
    size_t count = (size_t)collection->layout.spec->initial_chunk_count;
    count = count ? count : shard_count * release->initial_chunks_per_shard;
    /* The server shuffles with a fixed seed. Ours is fixed too, but gives another order. */
    for (size_t i = shard_count; release->shuffles_initial_chunks && i > 1; i--) {
        size_t other = random_below(random_mix(i), i);
        int32_t swapped = shards[other];
        shards[other] = shards[i - 1];
        shards[i - 1] = swapped;
    }
    layout_cut_hashes(&collection->layout, (int64_t)count);
    size_t together = count > shard_count ? count / shard_count : 1;
    size_t index = 0;
    for (struct chunk *chunk = collection->layout.table.first; chunk; chunk = chunk->next) {
        place(collection, chunk, shards[index++ / together % shard_count]);
    }
}

/* Cuts each chunk of over so many documents into halves of the chunk size. Unlike an auto-split,
 * this has no other cap on a piece's documents. */
static void cut_loaded(struct collection *collection, int64_t documents)
{
    struct chunk_table *table = &collection->layout.table;
    for (struct chunk *chunk = table->first; chunk; chunk = chunk->next) {
        if (chunk->view.documents > documents) {
            struct cuts cuts = cuts_find(collection, chunk, CUT_HALF_UNCAPPED,
                                         collection->chunk_size_bytes, CHUNKS_MAX - table->count);
            chunk = chunks_split_at_all(table, chunk, cuts.keys, cuts.count);
            free(cuts.keys);
        }
    }
}

static int64_t movable_documents(const struct collection *collection)
{
    int32_t primary = collection->catalog->primaries[collection->layout.spec->database];
    return migration_document_limit(collection, portion_mean_bytes(&collection->portions[primary]));
}

void split_as_if_grown(struct collection *collection)
{
    if (collection->cluster->release->auto_split != AUTO_SPLIT_NEVER) {
        cut_loaded(collection, movable_documents(collection));
    }
}

/* Each zone's chunks go round its shards, and the gaps round all shards. */
static void spread_zones(struct collection *collection)
{
    size_t placed[ZONES_MAX + 1] = {0};
    for (struct chunk *chunk = collection->layout.table.first; chunk; chunk = chunk->next) {
        int32_t shards[SHARDS_MAX];
        size_t count = list_shards(collection, chunk->view.zone, shards);
        if (count) {
            place(collection, chunk, shards[placed[chunk->view.zone]++ % count]);
        }
    }
}

void shard_collection(struct collection *collection)
{
    const struct collection_spec *spec = collection->layout.spec;
    int32_t home = collection->layout.table.first->view.shard;
    bool empty = collection->layout.table.documents == 0;
    bool zoned = spec->zone_range_count > 0;
    if (spec->chunk_count) {
        take_given(collection);
    }
    if (spec->initial_chunk_count) {
        collection->split_by_hand = spec->chunk_count ? "the table was given"
                                    : zoned           ? "the collection has zones"
                                    : !empty          ? "the collection holds documents"
                                    : collection->cluster->release->shuffles_initial_chunks
                                        ? "it no longer reads that option"
                                        : NULL;
        layout_cut_hashes(&collection->layout, spec->initial_chunk_count);
    }
    if (!spec->chunk_count && !zoned) {
        if (empty && collection->layout.codec->key.parts[0].hashed) {
            spread_hashes(collection);
        } else if (collection->cluster->release->cuts_loaded_collection) {
            cut_loaded(collection, spec->initial_chunk_count ? movable_documents(collection) : 0);
        }
    }
    layout_mark_zones(&collection->layout);
    if (zoned && empty && !spec->chunk_count) {
        spread_zones(collection);
    }
    for (struct chunk *chunk = collection->layout.table.first; chunk; chunk = chunk->next) {
        for (size_t i = 0; i < collection->layout.table.write_counters; i++) {
            chunk->written_bytes[i] = 0;
        }
    }
    collection->layout.sharded = true;
    collection_upheave(collection);
    catalog_review_drain(collection->catalog, home);
}
