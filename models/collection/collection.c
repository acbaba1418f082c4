#include "models/collection/collection.h"

#include "base/format.h"
#include "models/chunks/bulk.h"
#include "models/documents/key_census.h"

#include <assert.h>
#include <stdlib.h>

/* Adds the layout's chunks to the portions, or with a sign of -1 takes them out. */
static void account(struct collection *collection, int sign)
{
    const struct layout *layout = &collection->layout;
    for (int32_t i = 0; i < collection->cluster->shard_total; i++) {
        const struct shardsim_shard *owned = &layout->table.shards[i];
        collection_adjust(collection, i, sign * owned->documents, sign * owned->bytes);
    }
}

static void size_indexes(struct collection *collection)
{
    for (int32_t i = 0; i < collection->cluster->shard_total; i++) {
        struct portion *portion = &collection->portions[i];
        struct portion stored = *portion;
        collection_adjust(collection, i, -stored.documents, -stored.bytes);
        portion->index_bytes_each = (int64_t)collection->layout.indexes * INDEX_ENTRY_BYTES;
        collection_adjust(collection, i, stored.documents, stored.bytes);
    }
}

void collection_init(struct collection *collection, int32_t primary)
{
    struct cluster *cluster = collection->cluster;
    const struct scenario *scenario = cluster->scenario;
    const struct collection_spec *spec = &scenario->collections[collection->number];
    collection->portions = cluster->portions + collection->number * cluster->shard_total;
    collection->chunk_size_bytes =
        spec->chunk_size_bytes ? spec->chunk_size_bytes : scenario->cluster.chunk_size_bytes;
    layout_init(&collection->layout, collection, spec,
                spec->placed ? (int32_t)spec->shard : primary);
    collection->layout.placed = spec->placed;
    collection->keys.table = &collection->layout.table;
    population_init(collection->population, scenario, spec, collection->documents,
                    &collection->layout.codec->key);
    size_indexes(collection);
}

void collection_finish(struct collection *collection)
{
    layout_finish(&collection->layout);
    population_finish(collection->population);
    for (struct codec *codec = collection->codecs, *older; codec; codec = older) {
        older = codec->older;
        shard_key_finish(&codec->key);
        key_order_finish(&codec->scale);
        free(codec);
    }
    arena_finish(&collection->habit_arena);
    free(collection->keys.samples);
}

/* The census has counted them already, so no document is looked at. */
static void fill_from_census(struct layout *layout)
{
    struct chunk_table *table = &layout->table;
    const struct shard_key *key = &layout->codec->key;
    const struct collection_spec *spec = layout->spec;
    chunks_summarise_for(table, spec->preloaded_documents);
    for (size_t i = 0; i < spec->census_count; i++) {
        struct key_range keys = key_census_keys(key, i);
        shardsim_key min = shard_key_encode(key, spec->census[i].min);
        shardsim_key last = i + 1 < spec->census_count
                                ? shard_key_encode(key, spec->census[i + 1].min) - 1
                                : KEY_MAX - 1;
        bool fits = min <= keys.first && keys.first <= keys.last && keys.last <= last;
        struct key_bucket rest = {fits ? keys.first : min, fits ? keys.last : min,
                                  spec->census[i].documents, spec->census[i].bytes};
        /* A zone's edge may have cut the row. */
        while (rest.count) {
            struct chunk *chunk = chunks_find(table, rest.lowest);
            struct key_bucket own = rest;
            rest = key_bucket_cut(&own, chunk->view.max);
            keyset_append(&table->store, &chunk->keys, own);
            chunks_count(table, chunk, own.count, own.weight);
        }
    }
}

void collection_preload(struct collection *collection)
{
    struct layout *layout = &collection->layout;
    assert(layout->table.documents == 0);
    if (layout->spec->census_count) {
        fill_from_census(layout);
    } else {
        chunks_fill(&layout->table, &(struct selection){collection->documents, &layout->codec->key,
                                                        .end = layout->spec->preloaded_documents});
    }
    account(collection, 1);
}

void collection_replace_layout(struct collection *collection, const struct layout *layout)
{
    struct cluster *cluster = collection->cluster;
    assert(collection->migrations == 0);
    account(collection, -1);
    layout_finish(&collection->layout);
    collection->layout = *layout;
    account(collection, 1);
    size_indexes(collection);
    population_rekey(collection->population, layout->spec, &layout->codec->key);
    for (int64_t i = 0; i < cluster->scenario->cluster.routers; i++) {
        cluster->routers[i].tables[collection->number].stamp = NO_TABLE;
    }
    collection->keys.count = 0;
    collection_upheave(collection);
}

void collection_adjust(struct collection *collection, int32_t shard, int64_t documents,
                       int64_t bytes)
{
    struct portion *portion = &collection->portions[shard];
    shard_store(&collection->cluster->shards[shard], portion, documents, bytes);
    assert(portion->documents >= 0 && portion->bytes >= 0);
    collection_edit(collection);
}

static int32_t size_of(const struct collection *collection, int64_t document)
{
    int32_t size_bytes;
    documents_sizes(collection->documents, &document, 1, &size_bytes);
    return size_bytes;
}

int64_t collection_erase(struct collection *collection, struct chunk *chunk, shardsim_key key,
                         int64_t document)
{
    struct cluster *cluster = collection->cluster;
    int64_t removed_bytes = 0;
    population_erase(collection->population, document);
    if (collection->layout.table.documents) { /* An estimated purge may have taken the last. */
        chunk = chunks_remove_document(&collection->layout.table, chunk, key,
                                       size_of(collection, document), &removed_bytes);
        int32_t shard = chunk->view.shard;
        shard_allocate(&cluster->shards[shard], &collection->portions[shard],
                       cluster->scenario->cluster.storage);
        collection_adjust(collection, shard, -1, -removed_bytes);
        collection->counters.deletions++;
    }
    return removed_bytes;
}

bool collection_grow(struct collection *collection, struct chunk *chunk, shardsim_key key,
                     int64_t document, int32_t grow_bytes)
{
    int32_t size_bytes = size_of(collection, document);
    if (size_bytes + grow_bytes > DOCUMENT_BYTES_MAX) {
        return false;
    }
    if (collection->layout.table.documents) {
        chunk = chunks_grow_document(&collection->layout.table, chunk, key, size_bytes, grow_bytes);
        collection_adjust(collection, chunk->view.shard, 0, grow_bytes);
        growth_add(collection->documents->growth, document, grow_bytes);
    }
    return true;
}

void collection_update_chunk_size(struct collection *collection)
{
    struct cluster *cluster = collection->cluster;
    const struct cluster_spec *spec = &cluster->scenario->cluster;
    int64_t *size_bytes = &collection->chunk_size_bytes;
    if (*size_bytes >= spec->chunk_size_max_bytes || collection->layout.spec->chunk_size_bytes) {
        return;
    }
    double bytes = 0;
    double chunks = 0;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        bytes += (double)collection->layout.table.shards[i].bytes;
        chunks += cluster->shards[i].draining ? 0 : (double)spec->chunks_per_shard;
    }
    while (*size_bytes < spec->chunk_size_max_bytes && bytes > chunks * (double)*size_bytes) {
        *size_bytes = min64(2 * *size_bytes, spec->chunk_size_max_bytes);
        log_add(&cluster->log, collection_entry(collection, DECISION_NOTICE, NULL),
                "the chunk size grew to %s", format_bytes((double)*size_bytes).text);
    }
}

bool collection_refresh(struct collection *collection, struct router *router)
{
    if (!config_is_readable(collection->cluster)) {
        return false;
    }
    const struct chunk_table *table = &collection->layout.table;
    struct cached_table *cached = &router->tables[collection->number];
    assert(cached->stamp <= table->stamp);
    int64_t changed = cached->stamp == NO_TABLE ? table->count : 2 * (table->stamp - cached->stamp);
    cached->open_ns =
        max64(cached->open_ns, config_refresh(collection->cluster, changed, table->count));
    cached->stamp = table->stamp;
    collection->counters.refreshes++;
    return true;
}

void collection_log_chunks(const struct collection *collection, const struct chunk *first,
                           size_t count)
{
    struct log_chunk *logged = log_add_chunks(&collection->cluster->log, count);
    for (size_t i = 0; logged && i < count; i++, first = first->next) {
        const struct shardsim_chunk *view = &first->view;
        logged[i] =
            (struct log_chunk){view->min, view->shard, view->jumbo, view->documents, view->bytes};
    }
}

void collection_log_layout(const struct collection *collection, const char *news)
{
    const struct layout *layout = &collection->layout;
    log_add(&collection->cluster->log, collection_entry(collection, DECISION_NOTICE, NULL), "%s",
            news);
    if (layout->sharded) {
        collection_log_chunks(collection, layout->table.first, (size_t)layout->table.count);
    }
}

struct log_entry collection_entry(const struct collection *collection, enum decision_kind kind,
                                  const struct shardsim_chunk *chunk)
{
    chunk = chunk ? chunk : &(const struct shardsim_chunk){.shard = -1};
    return (struct log_entry){.at_ns = collection->cluster->sim.now_ns,
                              .kind = kind,
                              .codec = collection->layout.codec,
                              .min = chunk->min,
                              .max = chunk->max,
                              .shard = chunk->shard,
                              .recipient = -1,
                              .documents = chunk->documents,
                              .bytes = chunk->bytes};
}
