#include "models/chunks/chunk_table.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

/* Summaries take about the memory of the exact keys, or less where that is plenty. But a full chunk
 * keeps several buckets, and a bucket of a few documents would save nothing. */
enum { KEYS_PER_BUCKET = 8, BUCKETS_MAX = 1 << 18, BUCKETS_PER_CHUNK = 8, BUCKET_SIZE_MIN = 16 };

/* The collections share the scenario's `exact_keys` equally, down to so many each. */
enum { EXACT_KEYS_MIN = 4096 };

/* Adds the chunk to its shard's totals, or with a sign of -1 takes it out. */
static void account(struct chunk_table *table, const struct chunk *chunk, int sign)
{
    struct shardsim_shard *shard = &table->shards[chunk->view.shard];
    struct holding *holding = &table->holdings[chunk->view.shard];
    shard->documents += sign * chunk->view.documents;
    shard->bytes += sign * chunk->view.bytes;
    shard->chunks += sign;
    if (chunk->view.min < table->unmerged_from) {
        table->unmerged_from = chunk->view.min;
    }
    holding->jumbo += sign * chunk->view.jumbo;
    holding->zone_chunks[chunk->view.zone] += sign;
    if (!chunk->view.jumbo && chunk->view.min < holding->movable_from[chunk->view.zone]) {
        holding->movable_from[chunk->view.zone] = chunk->view.min;
    }
}

static struct chunk *allocate_chunk(const struct chunk_table *table)
{
    return memory_allocate(1, sizeof(struct chunk) + table->write_counters * sizeof(int64_t));
}

static void enter(struct chunk_table *table, struct chunk *chunk)
{
    key_map_insert(&table->chunks, chunk->view.min, chunk);
    key_map_insert(&table->holdings[chunk->view.shard].chunks, chunk->view.min, chunk);
    table->count++;
    account(table, chunk, 1);
}

void chunks_init(struct chunk_table *table, const struct scenario *scenario,
                 const struct collection_spec *collection, int32_t primary, int key_bits,
                 const struct documents *documents)
{
    const struct cluster_spec *cluster = &scenario->cluster;
    int64_t chunk_size_bytes =
        collection->chunk_size_bytes ? collection->chunk_size_bytes : cluster->chunk_size_bytes;
    int64_t window_ns = scenario->balancer.window_ns;
    int64_t exact_keys = max64(scenario->exact_keys / (int64_t)scenario->collection_count,
                               min64(scenario->exact_keys, EXACT_KEYS_MIN));
    *table = (struct chunk_table){
        .shard_total = (int32_t)cluster->shard_total,
        .write_counters =
            cluster->release->auto_split == AUTO_SPLIT_BY_ROUTER ? cluster->routers : 1,
        .load_bucket_ns = window_ns ? max64(1, window_ns / LOAD_BUCKETS) : 0,
        .entry_budget = exact_keys,
        .bucket_budget = min64(BUCKETS_MAX, 1 + exact_keys / KEYS_PER_BUCKET),
        .bucket_size_max =
            chunk_size_bytes / max64(1, documents->mean_size_bytes) / BUCKETS_PER_CHUNK,
        .store = key_store_create(key_bits, documents->sizes,
                                  random_stream(collection_seed(scenario, collection), "sample")),
    };
    table->shards = arena_allocate(&table->arena, table->shard_total, sizeof *table->shards);
    table->holdings = arena_allocate(&table->arena, table->shard_total, sizeof *table->holdings);
    size_t zones = cluster->zone_count + 1;
    int64_t *counts = arena_allocate(&table->arena, table->shard_total * zones, sizeof *counts);
    shardsim_key *keys = arena_allocate(&table->arena, table->shard_total * zones, sizeof *keys);
    for (int32_t i = 0; i < table->shard_total; i++) {
        table->shards[i].zone_chunks = table->holdings[i].zone_chunks = counts + i * zones;
        table->holdings[i].movable_from = keys + i * zones;
        table->shards[i].zones = cluster->shards[i].zones | 1U << SHARDSIM_NO_ZONE;
    }
    table->first = allocate_chunk(table);
    table->first->view.max = KEY_MAX;
    table->first->view.shard = primary;
    enter(table, table->first);
}

static void free_chunks(struct chunk *chunk)
{
    while (chunk) {
        struct chunk *next = chunk->next;
        keyset_finish(&chunk->keys);
        chunk_load_destroy(chunk->load);
        free(chunk);
        chunk = next;
    }
}

void chunks_finish(struct chunk_table *table)
{
    free_chunks(table->first);
    free_chunks(table->retired);
    for (int32_t i = 0; i < table->shard_total; i++) {
        key_map_finish(&table->holdings[i].chunks);
        free(table->holdings[i].sampled.operations);
    }
    key_map_finish(&table->chunks);
    key_store_finish(&table->store);
    arena_finish(&table->arena);
}

struct chunk *chunks_lowest_movable(struct chunk_table *table, int32_t shard, int32_t zone)
{
    struct holding *holding = &table->holdings[shard];
    shardsim_key *from = &holding->movable_from[zone];
    struct chunk *chunk;
    while ((chunk = key_map_ceiling(&holding->chunks, *from)) &&
           (chunk->view.jumbo || chunk->view.zone != zone)) {
        *from = chunk->view.max;
    }
    return chunk;
}

void chunks_summarise_for(struct chunk_table *table, int64_t documents)
{
    int64_t size = max64(table->store.bucket_size, BUCKET_SIZE_MIN);
    while (size * table->bucket_budget < documents && 2 * size <= table->bucket_size_max) {
        size *= 2;
    }
    table->store.bucket_size = size;
    for (struct chunk *chunk = table->first; chunk; chunk = chunk->next) {
        keyset_summarise(&table->store, &chunk->keys);
    }
    table->store.entries = 0;
    /* Enough to pay for the next walk over all buckets and chunks. */
    table->entry_budget =
        KEYS_PER_BUCKET * (max64(table->bucket_budget, documents / size) + table->count);
}

void chunks_summarise(struct chunk_table *table)
{
    if (chunks_are_exact(table) && table->bucket_size_max < BUCKET_SIZE_MIN) {
        table->entry_budget = INT64_MAX;
    } else {
        chunks_summarise_for(table, table->documents);
    }
}

void chunks_make_room(struct chunk_table *table)
{
    if (!chunks_are_exact(table) || table->documents > table->entry_budget / 8 * 7) {
        chunks_summarise(table);
        return;
    }
    for (struct chunk *chunk = table->first; chunk; chunk = chunk->next) {
        keyset_count(&table->store, &chunk->keys);
    }
}

void chunks_count(struct chunk_table *table, struct chunk *chunk, int64_t documents, int64_t bytes)
{
    struct shardsim_shard *shard = &table->shards[chunk->view.shard];
    chunk->view.documents += documents;
    chunk->view.bytes += bytes;
    shard->documents += documents;
    shard->bytes += bytes;
    table->documents += documents;
}

/* An estimated cut may have left a document's own chunk with none. The table has some. */
static struct chunk *holder_from(const struct chunk_table *table, struct chunk *chunk)
{
    while (!chunk->view.documents) {
        chunk = chunk->next ? chunk->next : table->first;
    }
    return chunk;
}

struct chunk *chunks_grow_document(struct chunk_table *table, struct chunk *chunk, shardsim_key key,
                                   int32_t size_bytes, int32_t gained_bytes)
{
    chunk->changes++;
    struct chunk *holder = holder_from(table, chunk);
    chunks_count(table, holder, 0, gained_bytes);
    if (table->store.weight_bits && holder == chunk) {
        keyset_add(&table->store, &chunk->keys, key, size_bytes + gained_bytes);
        keyset_remove(&table->store, &chunk->keys, key, size_bytes);
        if (table->store.entries > table->entry_budget && !chunks_are_exact(table)) {
            chunks_summarise(table);
        }
    }
    return holder;
}

struct chunk *chunks_remove_document(struct chunk_table *table, struct chunk *chunk,
                                     shardsim_key key, int32_t size_bytes, int64_t *removed_bytes)
{
    chunk->changes++;
    chunk = holder_from(table, chunk);
    keyset_remove(&table->store, &chunk->keys, key, size_bytes);
    *removed_bytes =
        chunk->view.documents > 1 ? min64(size_bytes, chunk->view.bytes) : chunk->view.bytes;
    chunks_count(table, chunk, -1, -*removed_bytes);
    return chunk;
}

struct key_run chunks_key_at(struct chunk_table *table, struct chunk *chunk, int64_t rank)
{
    return chunk->view.documents ? keyset_at(&table->store, &chunk->keys, rank)
                                 : (struct key_run){.key = chunk->view.min};
}

int64_t chunks_documents_below(struct chunk_table *table, struct chunk *chunk, shardsim_key key)
{
    if (key <= chunk->view.min || key >= chunk->view.max) {
        return key <= chunk->view.min ? 0 : chunk->view.documents;
    }
    return keyset_below(&table->store, &chunk->keys, key);
}

/* New versions take the collection's major. Where that lifts a shard's own, routers go stale. */
static void publish(struct chunk_table *table, int32_t shard)
{
    struct holding *holding = &table->holdings[shard];
    if (holding->major != table->major) {
        holding->major = table->major;
        table->stale_below = holding->stale_below = table->stamp;
    }
}

struct chunk *chunks_split(struct chunk_table *table, struct chunk *chunk, shardsim_key key)
{
    struct shardsim_chunk whole = chunk->view;
    account(table, chunk, -1);
    chunk->view.documents = chunks_documents_below(table, chunk, key);
    chunk->view.max = key;
    chunk->view.jumbo = false;
    struct chunk *upper = allocate_chunk(table);
    keyset_cut(&table->store, &chunk->keys, key, &upper->keys);
    int64_t weight =
        table->store.weight_bits ? chunk->keys.weight + upper->keys.weight : whole.documents;
    int64_t lower_weight = table->store.weight_bits ? chunk->keys.weight : chunk->view.documents;
    chunk->view.bytes = weight ? (int64_t)((uint128)whole.bytes * lower_weight / weight) : 0;

    upper->view = whole;
    upper->view.min = key;
    upper->view.jumbo = false;
    upper->view.documents -= chunk->view.documents;
    upper->view.bytes -= chunk->view.bytes;
    upper->owned_since = chunk->owned_since;
    upper->past_owners = chunk->past_owners;
    upper->load = chunk_load_cut(chunk->load, key,
                                 (double)upper->view.documents / (double)max64(1, whole.documents));
    memcpy(upper->written_bytes, chunk->written_bytes, table->write_counters * sizeof(int64_t));
    upper->next = chunk->next;
    chunk->next = upper;
    account(table, chunk, 1);
    enter(table, upper);
    table->stamp++;
    publish(table, whole.shard);
    return upper;
}

/* From the top down, so that each cut hands on only its own piece's keys. */
struct chunk *chunks_split_at_all(struct chunk_table *table, struct chunk *chunk,
                                  const shardsim_key *keys, size_t count)
{
    struct chunk *highest = chunk;
    for (size_t i = count; i-- > 0;) {
        struct chunk *upper = chunks_split(table, chunk, keys[i]);
        highest = highest == chunk ? upper : highest;
    }
    return highest;
}

void chunks_merge(struct chunk_table *table, struct chunk *chunk, int64_t now_ns)
{
    struct chunk *upper = chunk->next;
    account(table, chunk, -1);
    account(table, upper, -1);
    key_map_remove(&table->chunks, upper->view.min);
    key_map_remove(&table->holdings[upper->view.shard].chunks, upper->view.min);
    table->count--;
    keyset_join(&table->store, &chunk->keys, upper->view.min, &upper->keys);
    chunk->load = chunk_load_join(chunk->load, upper->load, table->load_bucket_ns, now_ns);
    upper->load = NULL;
    chunk->view.max = upper->view.max;
    chunk->view.documents += upper->view.documents;
    chunk->view.bytes += upper->view.bytes;
    chunk->view.jumbo = false;
    /* One history is enough: a router older than the later move is stale for this shard anyway. */
    if (upper->owned_since > chunk->owned_since) {
        chunk->owned_since = upper->owned_since;
        chunk->past_owners = upper->past_owners;
        chunk->view.moved_ns = upper->view.moved_ns;
    }
    account(table, chunk, 1);
    chunk->next = upper->next;
    upper->next = table->retired;
    table->retired = upper;
    table->stamp++;
    publish(table, chunk->view.shard);
}

void chunks_free_retired(struct chunk_table *table)
{
    free_chunks(table->retired);
    table->retired = NULL;
}

void chunks_move(struct chunk_table *table, struct chunk *chunk, int32_t shard, int64_t now_ns)
{
    int32_t donor = chunk->view.shard;
    struct tenure *tenure = arena_allocate(&table->arena, 1, sizeof *tenure);
    *tenure = (struct tenure){chunk->owned_since, donor, chunk->past_owners};
    account(table, chunk, -1);
    key_map_remove(&table->holdings[donor].chunks, chunk->view.min);
    chunk->past_owners = tenure;
    chunk->owned_since = ++table->stamp;
    chunk->view.shard = shard;
    chunk->view.moved_ns = now_ns;
    key_map_insert(&table->holdings[shard].chunks, chunk->view.min, chunk);
    account(table, chunk, 1);
    table->major++;
    publish(table, donor);
    publish(table, shard);
}

void chunks_set_zone(struct chunk_table *table, struct chunk *chunk, int32_t zone)
{
    account(table, chunk, -1);
    chunk->view.zone = zone;
    account(table, chunk, 1);
}

void chunks_set_jumbo(struct chunk_table *table, struct chunk *chunk, bool jumbo)
{
    account(table, chunk, -1);
    chunk->view.jumbo = jumbo;
    account(table, chunk, 1);
}
