/* What is known of a real cluster at one moment. A dump and a live cluster give the same documents
 * to the readers below, in this order: the config database, then the sizes, then whatever else
 * there is. snapshot_complete() then works out what each chunk holds.
 *
 * A zeroed snapshot is empty, and snapshot_init() readies it. It must not move after that. */
#pragma once

#include "data/catalog/census.h"
#include "data/catalog/visit.h"

struct seen_shard {
    const char *name, *hosts;
    const char **zones;
    size_t zone_count;
    bool draining;
    int64_t cores, cache_bytes;          /* 0 if unknown */
    int64_t logical_bytes, stored_bytes; /* of its documents, in memory and on disk */
    int64_t index_bytes, free_bytes;     /* on disk */
    int64_t committed_bytes; /* of its latest migration, until the changelog has said how long it
                                took */
};

/* What one shard has of one collection. */
struct seen_portion {
    int64_t documents, bytes; /* that it owns */
    int64_t orphans, orphan_bytes;
    int64_t chunks;
    int64_t donated_ms; /* when it last gave a range away; 0 if the changelog does not say */
    bool knows_orphans; /* otherwise they may be among its documents */
};

struct seen_chunk {
    const struct value *min, *max;
    int32_t shard;
    bool jumbo;
};

/* A range that the changelog saw move, with its documents then. */
struct seen_move {
    const struct value *min, *max;
    int64_t documents;
    size_t order;
};

struct seen_zone {
    const char *name;
    const struct value *min, *max;
};

struct seen_index {
    struct key_pattern pattern;
    uint32_t descending; /* a bit for each field */
    const char *name;
};

struct seen_collection {
    const char *namespace;
    const char *id; /* by which its chunks name it */
    bool sharded, no_balance, collated;
    bool tracked; /* unsharded, but with a chunk that says where it is */
    bool sized;   /* the sizes name it */
    struct key_pattern key;
    int64_t chunk_size_bytes; /* its own, or 0 */
    struct seen_portion *portions;

    struct seen_chunk *chunks;
    struct seen_move *moves;
    struct seen_zone *zones;
    struct seen_index *indexes; /* besides the one on _id */
    bson_t **samples;
    size_t chunk_count, move_count, zone_count, index_count, sample_count;
    size_t chunk_capacity, move_capacity, zone_capacity, index_capacity, sample_capacity;

    bool watched;                 /* so it has the next three, each for a second */
    double reads, writes, growth; /* growth is in documents */

    /* From snapshot_complete(). */
    int64_t documents, bytes;
    struct census_collection census;
    bool rising;
};

struct seen_database {
    const char *name;
    int32_t primary;
    bool listed; /* its unsharded collections are known by name */
};

/* How the config database is written, which tells releases apart. */
enum era_mark {
    MARK_DISTRIBUTION_MODE = 1, /* 4.4 */
    MARK_CHUNKS_BY_UUID = 2,    /* from 5.0 */
    MARK_COUNTS_ORPHANS = 4,    /* from 6.0 */
    MARK_OWNED_SINCE = 8,       /* from 7.0 */
    MARK_SET_VERSION = 16,      /* from 8.0 */
};

struct snapshot {
    struct arena arena;
    struct pool pool;
    const struct release *release; /* NULL until it is known */
    const char *version;           /* such as "8.0.23"; NULL if unknown */
    unsigned marks;
    int64_t taken_ms; /* the latest time that anything shows */

    struct seen_shard *shards;
    struct seen_database *databases;
    struct seen_collection **collections;
    size_t shard_count, database_count, collection_count;
    size_t shard_capacity, database_capacity, collection_capacity;
    void *by_namespace, *by_id, *shards_by_name, *primaries; /* trees of <search.h> */
    size_t chunk_count;

    int64_t *router_pings_ms;
    size_t router_count, router_capacity;
    int64_t chunk_size_bytes;        /* 0 for the release's default */
    int64_t orphan_cleanup_delay_ns; /* negative for the release's default */
    bool balancer_stopped, auto_split_stopped;
    const char *window_start, *window_stop; /* NULL without a balancing window */
    struct seen_copy {
        int64_t bytes, milliseconds;
    } * copies; /* of migrations, oldest first */
    size_t copy_count, copy_capacity;
    bool has_values; /* false once snapshot_forget_values() has run */

    const char **notes; /* sentences on what could not be seen, or was guessed */
    size_t note_count, note_capacity;
};

void snapshot_init(struct snapshot *snapshot);
void snapshot_finish(struct snapshot *snapshot);

PRINTF_LIKE(2) void snapshot_note(struct snapshot *snapshot, const char *format, ...);

/* Negative if there is none of that name. */
int32_t snapshot_shard(const struct snapshot *snapshot, const char *name);
int32_t snapshot_primary(const struct snapshot *snapshot, const char *namespace);

/* NULL if it has not been seen. */
struct seen_collection *snapshot_collection(const struct snapshot *snapshot, const char *namespace);

/* The same, but it adds an unsharded one. NULL only for the server's own, and for names that a
 * scenario cannot hold. */
struct seen_collection *snapshot_add_collection(struct snapshot *snapshot, const char *namespace);

int64_t snapshot_chunk_size(const struct snapshot *snapshot,
                            const struct seen_collection *collection);

/* The collections of the config database, in the order in which to read them. The list ends with a
 * NULL name. Each visitor's context is the snapshot. */
extern const struct config_reader {
    const char *name;
    record_visitor *visit;
    bool required;
} config_readers[];

/* Sorts the chunks. False, with an error, if some collection's leave gaps or overlap. */
bool snapshot_check_chunks(struct snapshot *snapshot, struct error *error);

/* A document of $shardedDataDistribution, of $collStats with storageStats, or of collStats. */
record_visitor snapshot_read_sizes;

/* The release is known by now, or is guessed here. */
bool snapshot_complete(struct snapshot *snapshot, struct error *error);

/* Puts ranks in place of all key values, and drops the samples. */
void snapshot_forget_values(struct snapshot *snapshot);

/* `folder` is mongodump's, or the `config` in it. */
bool snapshot_read_dump(struct snapshot *snapshot, const char *folder, char *const *size_files,
                        size_t size_file_count, struct error *error);

/* For `*APPEND(holder, chunks, chunk) = ...`, where there is a chunk_count and a chunk_capacity. */
#define APPEND(holder, list, noun)                                                                 \
    ((holder)->list = memory_reserve((holder)->list, &(holder)->noun##_capacity,                   \
                                     (holder)->noun##_count + 1, sizeof *(holder)->list),          \
     &(holder)->list[(holder)->noun##_count++])
