/* The chunk table: which ranges there are, what they hold and who owns them. It has no clock and no
 * rules; models/placement decides when it changes. Chunks always tile the key space.
 *
 * Every change takes the next `stamp`, and a chunk remembers its past owners. So a router's whole
 * cached table is one number, the stamp at which it was fetched. */
#pragma once

#include "base/memory.h"
#include "models/chunks/chunk_load.h"
#include "models/chunks/key_map.h"
#include "models/chunks/keyset.h"
#include "models/chunks/sampled.h"
#include "models/documents/shard_key.h"

struct tenure {
    int64_t since; /* a stamp */
    int32_t shard;
    const struct tenure *previous;
};

struct chunk {
    struct shardsim_chunk view;
    int64_t owned_since; /* a stamp */
    int64_t changes;     /* documents ever written here, for a migration to catch up with */
    struct chunk_load *load;
    struct keyset keys;
    const struct tenure *past_owners;
    struct chunk *next;
    int64_t queued_in;       /* the last of the balancer's plans that moved it */
    int pins;                /* migrations and split checks that hold it; it is not merged away */
    bool checking;           /* for a split */
    int64_t written_bytes[]; /* since the last split check, by each of the table's counters */
};

/* What the table knows of a shard besides its `struct shardsim_shard`. */
struct holding {
    struct key_map chunks;
    int64_t jumbo;
    int64_t major;       /* of its shard version */
    int64_t stale_below; /* a router with an older stamp has another major for it */
    int64_t *zone_chunks;
    shardsim_key *movable_from; /* for each zone; its chunks here that lie below are all jumbo */
    struct shardsim_meters meters;
    struct sampled sampled;
};

struct chunk_table {
    struct key_map chunks;
    struct chunk *first;
    int64_t count, documents;
    int64_t stamp, major;
    int64_t stale_below;        /* the highest of the holdings' */
    shardsim_key unmerged_from; /* below this, no chunk has changed since the auto-merger's pass */
    struct shardsim_shard *shards;
    struct holding *holdings;
    int32_t shard_total;
    size_t write_counters;
    int64_t load_bucket_ns; /* 0 if no load is counted */
    struct key_store store;
    int64_t entry_budget; /* of the store, past which it makes summaries */
    int64_t bucket_budget, bucket_size_max;
    uint64_t strip_place;  /* see bulk.c */
    struct chunk *retired; /* merged away, but not freed while a policy may hold them */
    struct arena arena;
};

/* One empty chunk on the `primary` shard. */
void chunks_init(struct chunk_table *table, const struct scenario *scenario,
                 const struct collection_spec *collection, int32_t primary, int key_bits,
                 const struct documents *documents);
void chunks_finish(struct chunk_table *table);

static inline struct chunk *chunks_find(const struct chunk_table *table, shardsim_key key)
{
    return key_map_floor(&table->chunks, key);
}

/* The shard's lowest chunk of this zone that is not jumbo, or NULL. */
struct chunk *chunks_lowest_movable(struct chunk_table *table, int32_t shard, int32_t zone);

/* The owner that a router with this stamp believes in. */
static inline int32_t chunk_owner_at(const struct chunk *chunk, int64_t stamp)
{
    if (__builtin_expect(stamp >= chunk->owned_since, 1)) {
        return chunk->view.shard;
    }
    const struct tenure *tenure = chunk->past_owners;
    while (tenure->since > stamp && tenure->previous) {
        tenure = tenure->previous;
    }
    return tenure->shard;
}

/* Whether the shard refuses a router with this stamp. */
static inline bool chunks_stale_for(const struct chunk_table *table, int32_t shard, int64_t stamp)
{
    return RARELY(stamp < table->stale_below) && stamp < table->holdings[shard].stale_below;
}

/* Fetches what an insert touches into the cache. */
static inline void chunk_prefetch(const struct chunk *chunk)
{
    __builtin_prefetch(&chunk->view.documents);
    __builtin_prefetch(&chunk->changes);
    __builtin_prefetch(&chunk->keys.weight);
    __builtin_prefetch(chunk->written_bytes);
}

static inline bool chunks_are_exact(const struct chunk_table *table)
{
    return !table->store.bucket_size;
}

/* Turns all keys into summaries, unless chunks are too small to gain by that. */
void chunks_summarise(struct chunk_table *table);

/* The same in any case, with buckets of a size that suits so many documents. */
void chunks_summarise_for(struct chunk_table *table, int64_t documents);

/* The store is over its budget. It drops deleted keys if that is enough, and else summarises. */
void chunks_make_room(struct chunk_table *table);

/* Adds to the totals of a chunk, its shard and the table. The caller sees to the chunk's keys. */
void chunks_count(struct chunk_table *table, struct chunk *chunk, int64_t documents, int64_t bytes);

static inline void chunks_add_document(struct chunk_table *table, struct chunk *chunk,
                                       shardsim_key key, int32_t size_bytes)
{
    struct shardsim_shard *shard = &table->shards[chunk->view.shard];
    chunk->view.documents++;
    chunk->view.bytes += size_bytes;
    chunk->changes++;
    shard->documents++;
    shard->bytes += size_bytes;
    table->documents++;
    keyset_add(&table->store, &chunk->keys, key, size_bytes);
    if (RARELY(table->store.entries > table->entry_budget)) {
        chunks_make_room(table);
    }
}

/* Returns the chunk whose count fell, and by how many bytes. They differ from the document's own
 * only where an estimated cut left its chunk with too little. */
struct chunk *chunks_remove_document(struct chunk_table *table, struct chunk *chunk,
                                     shardsim_key key, int32_t size_bytes, int64_t *removed_bytes);

/* Returns the chunk that gained the bytes. A later removal names the new size. */
struct chunk *chunks_grow_document(struct chunk_table *table, struct chunk *chunk, shardsim_key key,
                                   int32_t size_bytes, int32_t gained_bytes);

/* The rank is below the chunk's documents. */
struct key_run chunks_key_at(struct chunk_table *table, struct chunk *chunk, int64_t rank);
int64_t chunks_documents_below(struct chunk_table *table, struct chunk *chunk, shardsim_key key);

/* The key lies strictly inside the chunk. Returns the upper piece. */
struct chunk *chunks_split(struct chunk_table *table, struct chunk *chunk, shardsim_key key);

/* The same for several rising keys. Returns the highest piece. */
struct chunk *chunks_split_at_all(struct chunk_table *table, struct chunk *chunk,
                                  const shardsim_key *keys, size_t count);

/* Joins the next chunk, which has the same shard and zone. */
void chunks_merge(struct chunk_table *table, struct chunk *chunk, int64_t now_ns);
void chunks_free_retired(struct chunk_table *table);

void chunks_move(struct chunk_table *table, struct chunk *chunk, int32_t shard, int64_t now_ns);
void chunks_set_zone(struct chunk_table *table, struct chunk *chunk, int32_t zone);
void chunks_set_jumbo(struct chunk_table *table, struct chunk *chunk, bool jumbo);
