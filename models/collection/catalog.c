#include "models/collection/catalog.h"

#include "base/format.h"

#include <stdlib.h>

struct stock_mark {
    int64_t stamp, changes;
};

void catalog_init(struct catalog *catalog, struct cluster *cluster)
{
    const struct scenario *scenario = cluster->scenario;
    size_t count = scenario->collection_count;
    *catalog = (struct catalog){
        .cluster = cluster,
        .collections = memory_allocate(count, sizeof *catalog->collections),
        .populations = memory_allocate(count, sizeof *catalog->populations),
        .primaries = memory_allocate(scenario->database_count, sizeof *catalog->primaries),
        .stocks = memory_allocate(cluster->shard_total, sizeof *catalog->stocks),
        .counted = memory_allocate(count * cluster->shard_total, sizeof *catalog->counted),
        .holders = memory_allocate(cluster->shard_total, sizeof *catalog->holders),
        .marks = memory_allocate(count, sizeof *catalog->marks),
    };
    for (size_t i = 0; i < scenario->database_count; i++) {
        catalog->primaries[i] = (int32_t)scenario->databases[i].primary;
    }
}

void catalog_finish(struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->count; i++) {
        collection_finish(&catalog->collections[i]);
    }
    free(catalog->collections);
    free(catalog->populations);
    free(catalog->primaries);
    free(catalog->stocks);
    free(catalog->counted);
    free(catalog->marks);
    free(catalog->holders);
}

/* The server takes the shard whose files are smallest, and even an empty collection has some. */
static int32_t choose_primary(const struct catalog *catalog)
{
    enum { EMPTY_FILE_BYTES = 4 * KIB };
    const struct cluster *cluster = catalog->cluster;
    int32_t best = 0;
    int64_t least_bytes = INT64_MAX;
    for (int32_t shard = 0; shard < cluster->shard_count; shard++) {
        int64_t bytes = cluster->shards[shard].cache.wanted_bytes;
        for (size_t i = 0; i < catalog->count; i++) {
            bytes +=
                catalog->collections[i].layout.table.shards[shard].chunks ? EMPTY_FILE_BYTES : 0;
        }
        best = bytes < least_bytes ? shard : best;
        least_bytes = min64(least_bytes, bytes);
    }
    return best;
}

struct collection *catalog_create(struct catalog *catalog, const struct documents *documents)
{
    size_t number = catalog->count;
    int32_t *primary =
        &catalog->primaries[catalog->cluster->scenario->collections[number].database];
    if (*primary < 0) {
        *primary = choose_primary(catalog);
    }
    struct collection *collection = &catalog->collections[catalog->count++];
    *collection = (struct collection){.cluster = catalog->cluster,
                                      .catalog = catalog,
                                      .number = number,
                                      .documents = documents,
                                      .population = &catalog->populations[number]};
    collection_init(collection, *primary);
    return collection;
}

struct stock collection_stock(const struct collection *collection, int32_t shard)
{
    const struct layout *layout = &collection->layout;
    const struct shardsim_shard *owned = &layout->table.shards[shard];
    return (struct stock){
        .documents = owned->documents,
        .bytes = owned->bytes,
        .chunks = layout->sharded ? owned->chunks : 0,
        .jumbo = layout->table.holdings[shard].jumbo,
        .orphans = collection->portions[shard].documents - owned->documents,
    };
}

static void recount(struct catalog *catalog, struct collection *collection)
{
    struct cluster *cluster = catalog->cluster;
    collection_update_chunk_size(collection);
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        struct stock *total = &catalog->stocks[i];
        struct stock *then = &catalog->counted[collection->number * cluster->shard_total + i];
        struct stock now = collection_stock(collection, i);
        total->documents += now.documents - then->documents;
        total->bytes += now.bytes - then->bytes;
        total->chunks += now.chunks - then->chunks;
        total->jumbo += now.jumbo - then->jumbo;
        total->orphans += now.orphans - then->orphans;
        *then = now;
        shard_allocate(&cluster->shards[i], &collection->portions[i],
                       cluster->scenario->cluster.storage);
    }
}

void catalog_take_stock(struct catalog *catalog)
{
    struct cluster *cluster = catalog->cluster;
    struct unread unread = journal_read(&cluster->journal, &catalog->journal_place);
    for (int64_t entry = 0; entry < unread.count; entry++) {
        size_t i = journal_entry(&cluster->journal, unread, entry);
        struct collection *collection = &catalog->collections[i];
        struct stock_mark mark = {collection->layout.table.stamp,
                                  collection->counters.operations[true] + collection->edits +
                                      collection->upheavals + cluster->upheavals};
        if (mark.stamp != catalog->marks[i].stamp || mark.changes != catalog->marks[i].changes) {
            catalog->marks[i] = mark;
            recount(catalog, collection);
        }
        catalog->chunk_size_bytes = max64(catalog->chunk_size_bytes, collection->chunk_size_bytes);
    }
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        struct shard *shard = &cluster->shards[i];
        double disk_bytes = shard->hardware->disk_bytes;
        if (!shard->full_ns && disk_bytes > 0 && (double)shard->allocated_bytes > disk_bytes) {
            shard->full_ns = max64(1, cluster->sim.now_ns);
            log_add(&cluster->log, log_notice(cluster->sim.now_ns, i), "its disk of %s is full",
                    format_bytes(disk_bytes).text);
        }
    }
}

struct counters catalog_counters(const struct catalog *catalog)
{
    enum { COUNT = sizeof(struct counters) / sizeof(int64_t) };
    union {
        struct counters named;
        int64_t each[COUNT];
    } sum = {0}, own;
    for (size_t i = 0; i < catalog->count; i++) {
        own.named = catalog->collections[i].counters;
        for (size_t counter = 0; counter < COUNT; counter++) {
            sum.each[counter] += own.each[counter];
        }
    }
    return sum.named;
}

struct leftovers catalog_leftovers(const struct catalog *catalog, int32_t shard)
{
    const struct scenario *scenario = catalog->cluster->scenario;
    struct leftovers left = {0};
    for (size_t i = 0; i < catalog->count; i++) {
        const struct layout *layout = &catalog->collections[i].layout;
        const struct shardsim_shard *owned = &layout->table.shards[shard];
        left.chunks += catalog->collections[i].portions[shard].receiving;
        if (!owned->chunks) {
            continue;
        }
        left.bytes += owned->bytes;
        if (!layout->sharded) {
            left.first_unsharded =
                left.unsharded++ ? left.first_unsharded : layout->spec->namespace;
        } else if (layout->spec->no_balance) {
            left.first_unbalanced =
                left.unbalanced++ ? left.first_unbalanced : layout->spec->namespace;
        } else {
            left.chunks += owned->chunks;
            left.jumbo += layout->table.holdings[shard].jumbo;
        }
    }
    for (size_t i = 0; i < scenario->database_count; i++) {
        /* A scenario that names no database cannot move its primary, so that is taken as done. */
        if (catalog->primaries[i] == shard && scenario->databases[i].name) {
            left.first_database =
                left.databases++ ? left.first_database : scenario->databases[i].name;
        }
    }
    return left;
}

bool catalog_review_drain(struct catalog *catalog, int32_t shard)
{
    struct shard *own = &catalog->cluster->shards[shard];
    if (!own->draining || own->removed) {
        return false;
    }
    /* A drain empties thousands of collections, so each look starts where the last one ended. */
    size_t *holder = &catalog->holders[shard];
    while (*holder < catalog->count &&
           !catalog->collections[*holder].layout.table.shards[shard].chunks) {
        ++*holder;
    }
    if (*holder < catalog->count) {
        return false;
    }
    struct leftovers left = catalog_leftovers(catalog, shard);
    own->removed = !left.chunks && !left.unsharded && !left.unbalanced && !left.databases;
    return own->removed;
}
