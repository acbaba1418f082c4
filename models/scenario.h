/* A scenario as plain data: checked, with every default filled in. The loader in study/ makes it
 * and owns its memory; the simulator and the real-cluster driver only read it. docs/scenarios.md
 * describes each member for users. Shards and routers are numbered from 0 here. */
#pragma once

#include "models/documents/documents.h"
#include "models/hardware.h"
#include "models/release.h"

#include <shardsim/balancer.h>
#include <string.h>

/* The loader refuses a scenario past these limits. */
#define DOCUMENTS_MAX INT64_C(100000000000)                   /* also of operations in a phase */
#define TIME_MAX_NS (INT64_C(100) * 365 * 86400 * 1000000000) /* of a whole run */
enum {
    SHARDS_MAX = 4096,
    ROUTERS_MAX = 1024,
    CLIENTS_MAX = 1000000,
    CORES_MAX = 1024,
    BATCH_MAX = 100000,
    IN_FLIGHT_MAX = 20000000, /* clients times batch */
    CHUNKS_MAX = 5000000,
    KEY_FIELDS_MAX = 32,
    ZONES_MAX = 63,
    COLLECTIONS_MAX = 10000,
    PORTIONS_MAX = 2000000, /* collections times shards */
};

/* Generators make an index from the document number; the value is start + step * index. */
enum generator {
    GENERATOR_SEQUENCE, /* i / every, modulo `values` if that is not 0 */
    GENERATOR_UNIFORM,
    GENERATOR_ZIPF,
    GENERATOR_UNIQUE,  /* a different index below 2^40 for each document, in no order */
    GENERATOR_COMPOSE, /* a string: `prefix`, then the text of `parts` joined by `separator` */
    GENERATOR_CLOCK,   /* the date at which the document is inserted */
};

enum generated_type {
    GENERATED_INTEGER,
    GENERATED_STRING,    /* `prefix`, then the number padded with zeros; it is never negative */
    GENERATED_DATE,      /* the number is milliseconds since 1970 */
    GENERATED_OBJECT_ID, /* ObjectIds that sort as the numbers do; these are never negative */
};

struct field_spec {
    const char *name;
    enum generator generator;
    enum generated_type type;
    int64_t start, step, every, values;
    int64_t history_ns; /* of a clock: how far back the preloaded dates go; 0 if not given */
    double exponent;
    const char *prefix, *separator; /* never NULL */
    const char *const
        *parts; /* names of fields that come earlier in the list and are not composed */
    size_t part_count;
};

struct key_field {
    const char *name;
    bool hashed;
};

/* The shard key or an index. */
struct key_pattern {
    const struct key_field *fields;
    size_t field_count;
    bool unique;
};

/* A point in the key space: a value for each field of the shard key. A hashed field has its hash.
 */
struct key_literal {
    const struct value *values;
};

struct zone_range {
    struct key_literal min, max;
    int32_t zone; /* from 1 */
};

struct initial_chunk {
    struct key_literal min;
    int32_t shard;
    bool jumbo;
};

/* What a real collection holds from this key to the next row's. */
struct census_row {
    struct key_literal min;
    int64_t documents, bytes;
    bool one_key; /* they all have the lowest key */
};

/* A document expires so long after the date in its field. */
struct ttl_index {
    const char *field;
    int64_t expire_after_ns;
};

struct database_spec {
    const char *name; /* NULL for that of a scenario's lone `collection` */
    int64_t primary;  /* negative to leave the choice to the server's rule */
};

/* A collection as the scenario starts it, or as a phase leaves it: see `phase_spec.keyed_as`. */
struct collection_spec {
    const char *namespace; /* NULL for a scenario's lone `collection` */
    size_t number;         /* its place in the scenario's list */
    size_t database;
    /* It has no shard key. `shard_key` is then {_id: 1}, which only orders its documents. */
    bool unsharded;
    bool sharded_later; /* by a shard_collection phase */
    struct key_pattern shard_key;
    int64_t chunk_size_bytes; /* its own; 0 for the cluster's */
    bool no_balance;
    const struct ttl_index *ttl_indexes; /* each is among the indexes too */
    size_t ttl_index_count;
    const struct key_pattern *indexes; /* besides _id and the shard key */
    size_t index_count;
    bool collated; /* its default collation is not the simple one; operations inherit that */
    const char *time_field, *meta_field; /* of a time series, whose meta field may be NULL */

    const struct documents *source;  /* real documents; if NULL, the next three describe them */
    const struct field_spec *fields; /* _id is among them */
    size_t field_count;
    int64_t document_size_bytes;

    /* Stored before the first phase, in no time: the data of an existing cluster. */
    int64_t preloaded_documents;
    /* The table to start from, in key order from MinKey; if there is none, the release decides. */
    const struct initial_chunk *chunks;
    size_t chunk_count;
    /* If it has rows, they give the key's fields and add up to the preloaded documents. Every chunk
     * starts a row. */
    const struct census_row *census;
    size_t census_count;
    bool census_has_values; /* otherwise its keys are ranks, which say nothing to a real cluster */
    bool rising;            /* with a census: new keys lie above all the old ones */
    const int64_t *orphans; /* documents at the start, for each of the first shards; may be NULL */
    bool placed;            /* unsharded, and on `shard` whatever its database's primary is */
    int64_t shard;
    int64_t initial_chunk_count; /* numInitialChunks; 0 for the release's default */

    const struct zone_range *zone_ranges; /* in key order, not overlapping */
    size_t zone_range_count;
};

struct shard_spec {
    const char *name;
    /* The cluster's, unless it has its own. Only the members that describe its host are read. */
    const struct hardware *hardware;
    uint64_t zones; /* bit z is set for each zone z that it belongs to */
    bool draining;  /* from the start */
};

enum storage_engine { STORAGE_WIREDTIGER, STORAGE_MMAPV1 };
enum write_concern { WRITE_CONCERN_ONE, WRITE_CONCERN_MAJORITY };

struct cluster_spec {
    const struct release *release;
    struct hardware hardware;
    const struct shard_spec *shards; /* the first ones, then one for each add_shard phase */
    int64_t shard_count;             /* at the start */
    int64_t shard_total;             /* with those added later */
    int64_t shard_queues; /* if over 1, each shard stands for so many that share its load by lot */
    int64_t routers, config_servers;
    int64_t replicas; /* members of each shard's replica set */
    enum write_concern write_concern;
    enum storage_engine storage;
    int64_t chunk_size_bytes, chunk_size_max_bytes; /* equal unless the limit grows */
    int64_t chunks_per_shard;                       /* at which a growing limit doubles */
    int64_t orphan_cleanup_delay_ns;
    int64_t first_round_ns; /* negative to draw it from the seed */
    int64_t resharding_minimum_ns;
    int64_t migration_bytes_per_second; /* the most that a migration copies; 0 for no such limit */
    bool balancer_stopped, auto_split_stopped; /* at the start */
    const char *const *zone_names;             /* zone z is named zone_names[z - 1] */
    size_t zone_count;
};

enum operation_kind { OPERATION_QUERY, OPERATION_INSERT, OPERATION_UPDATE, OPERATION_DELETE };
enum { OPERATION_KINDS = 4 };

struct balancer_spec {
    const struct shardsim_policy *policy;
    const void *state; /* policy->state_size bytes with the parameters filled in; a run copies it */
    int64_t round_ns, pause_ns;
    int64_t window_ns; /* 0 if the policy counts no load */
    double weights[OPERATION_KINDS];
    double samples_per_second; /* on each shard */
    /* Times of day between which rounds may start, both inclusive; a run begins at midnight. */
    bool has_active_hours;
    int64_t active_from_ns, active_until_ns;
};

enum pick_distribution { PICK_UNIFORM, PICK_ZIPF, PICK_LATEST, PICK_HOTSPOT };

struct pick_spec {
    enum pick_distribution distribution;
    double exponent;        /* zipf, latest */
    double fraction, share; /* hotspot */
    double position;        /* hotspot: where it starts in key order, 0 to 1; negative to draw it */
    int64_t shift_every_ns; /* hotspot: it jumps this often; 0 for never */
    int64_t slide_ns;       /* hotspot: it slides once round the keys in this time; 0 for never */
};

enum read_preference { READ_PRIMARY, READ_SECONDARY };

/* One kind of operation in a load. A phase that is no mix has one, with a share of 1. */
struct operation_spec {
    enum operation_kind kind;
    size_t collection;
    double share;  /* of the load's requests; the shares add up to 1 */
    int64_t batch; /* 1 unless it inserts */
    bool ordered;
    const char *const *match;
    size_t match_count;
    const char *range_field; /* may be NULL */
    int64_t range_width;
    const char *sort;  /* may be NULL */
    int64_t limit;     /* 0 for none; always 1 for a delete */
    int64_t limit_min; /* if below `limit`, each operation draws its own from limit_min to limit */
    struct pick_spec pick;
    enum read_preference read_preference; /* of a query */
    int64_t grow_bytes;                   /* that an update adds to its document */
    /* An insert's own distributions, each in place of the collection's field of that name. */
    const struct field_spec *fields;
    size_t field_count;
};

enum failure_kind {
    FAILURE_STOP_ROUTER,
    FAILURE_LOSE_CONFIG_SERVERS,
    FAILURE_FAIL_OVER,
    FAILURE_SLOW_SHARD,
};

struct failure_spec {
    enum failure_kind kind;
    int64_t at_ns; /* from the start of its phase */
    int64_t duration_ns;
    int64_t target; /* the router, the shard, or how many config servers are lost */
    double factor;  /* by which a slow shard's work takes longer */
};

enum arrivals { ARRIVALS_EVEN, ARRIVALS_POISSON };

/* What a log holds for one collection. */
struct replay_part {
    const struct replay *log;
    size_t collection;
};

struct load_spec {
    const struct operation_spec *operations;
    size_t operation_count;
    /* A log of real operations, in place of `operations`. If it has one part, it is that part's
     * log. Otherwise it has only the counts and the span of the whole. The parts then have that
     * span too, and their times count from the start of the whole. */
    const struct replay *replay;
    const struct replay_part *parts; /* each for another collection, and none is empty */
    size_t part_count;
    const uint32_t *part_order; /* the part of each operation in turn; NULL if there is one part */
    const uint32_t *part_numbers; /* for each collection, 1 + its part, or 0 if it has none */
    double request_size;          /* the documents and other operations in the mean request */
    int64_t total;                /* documents and other operations to send; 0 to go by duration */
    int64_t clients;
    double rate; /* a second, over all clients; 0 for a closed loop */
    enum arrivals arrivals;
    /* The rate is multiplied by 1 + amplitude * sin(2 pi t / period). */
    double cycle_amplitude;
    int64_t cycle_period_ns;
    int64_t warmup_ns;
};

enum phase_kind {
    PHASE_INSERT,
    PHASE_QUERY,
    PHASE_UPDATE,
    PHASE_DELETE,
    PHASE_MIX,
    PHASE_REPLAY, /* the last of the loads */
    PHASE_SHARD_COLLECTION,
    PHASE_STOP_BALANCER,
    PHASE_START_BALANCER,
    PHASE_ADD_SHARD,
    PHASE_REMOVE_SHARD,
    PHASE_SPLIT,
    PHASE_MOVE,
    PHASE_SETTLE,
    PHASE_WAIT,
    PHASE_GROW,
    PHASE_TOGETHER,
    PHASE_RESHARD_COLLECTION,
    PHASE_REFINE_SHARD_KEY,
    PHASE_MOVE_COLLECTION,
    PHASE_MOVE_PRIMARY,
    PHASE_DELETE_MANY,
    PHASE_UPDATE_MANY,
    PHASE_KINDS,
};

struct phase_spec {
    enum phase_kind kind;
    const char *name;    /* its `do` */
    int64_t duration_ns; /* of a wait or of a load without a total; a settle's limit */
    int64_t quiet_ns;    /* settle: if not 0, it ends after this long without a commit */
    struct load_spec load;
    const struct failure_spec *failures;
    size_t failure_count;
    bool auto_split;                /* stop_balancer */
    int64_t shard;                  /* that is added or removed, or to which something moves */
    const struct key_literal *keys; /* split: where to cut; move: one key in the chunk */
    size_t key_count;

    size_t collection; /* of a command; a load's operations and parts name their own */
    size_t database;   /* move_primary */
    /* For split and move, the collection under whose shard key `keys` are written. For
     * reshard_collection, refine_shard_key and move_collection, a copy of the collection as the
     * phase leaves it: with its new key, its indexes, and the `initial_chunk_count` asked for. */
    const struct collection_spec *keyed_as;
    /* delete_many and update_many: a log of that one operation, with its filter. */
    const struct replay *statement;
    int64_t grow_bytes;         /* that update_many adds to each document */
    const double *growth_rates; /* of a grow: documents a second, for each collection */

    /* A together has members, none of which is a together. Shards are numbered in the order in
     * which they are added, so by `at_ns` among members. */
    const struct phase_spec *members;
    size_t member_count;
    const struct phase_spec *parent; /* a member's together; otherwise NULL */
    int64_t at_ns;                   /* when a member starts, from the start of its together */
};

struct scenario {
    uint64_t seed;
    struct cluster_spec cluster;
    const struct database_spec *databases;
    size_t database_count;
    const struct collection_spec *collections;
    size_t collection_count;
    struct balancer_spec balancer;
    /* First the scenario's own phases, and then the members of all its togethers. A place in this
     * list is a phase's number. */
    const struct phase_spec *phases;
    size_t phase_count, member_count;
    int64_t monitor_interval_ns;
    int64_t exact_keys; /* keys kept in memory; past this, chunks keep a sample of theirs */
    bool check_invariants;
};

static inline const char *shard_name(const struct cluster_spec *cluster, int64_t shard)
{
    return shard < 0 ? "no shard" : cluster->shards[shard].name;
}

static inline bool phase_is_load(const struct phase_spec *phase)
{
    return phase->kind <= PHASE_REPLAY;
}

/* The documents that a grow phase adds to a collection; none for any other phase. */
static inline double phase_growth(const struct phase_spec *phase, size_t collection)
{
    return phase->growth_rates ? phase->growth_rates[collection] * (double)phase->duration_ns / 1e9
                               : 0;
}

/* moveCollection is a resharding to one shard. */
static inline bool phase_reshards(const struct phase_spec *phase)
{
    return phase->kind == PHASE_RESHARD_COLLECTION || phase->kind == PHASE_MOVE_COLLECTION;
}

/* Bit z is set for each zone z in which it has a range. */
static inline uint64_t collection_zones(const struct collection_spec *collection)
{
    uint64_t zones = 0;
    for (size_t i = 0; i < collection->zone_range_count; i++) {
        zones |= UINT64_C(1) << collection->zone_ranges[i].zone;
    }
    return zones;
}

static inline size_t scenario_phase_total(const struct scenario *scenario)
{
    return scenario->phase_count + scenario->member_count;
}

/* Each collection has random streams of its own. */
static inline uint64_t collection_seed(const struct scenario *scenario,
                                       const struct collection_spec *collection)
{
    return scenario->seed + collection->number * UINT64_C(0xd1b54a32d192ed03);
}

/* How a collection came by its preloaded documents. */
enum start {
    START_UNSHARDED,      /* they are on the primary shard, until a phase shards the collection */
    START_SHARDED_EMPTY,  /* it was sharded first, so they lie in its first chunks */
    START_SHARDED_LOADED, /* it has just been sharded, so they are still on the primary shard */
};

/* A hashed key spreads documents from the first one on, and so does a given table. Other
 * collections are spread only by the balancer. */
static inline enum start scenario_start(const struct scenario *scenario,
                                        const struct collection_spec *collection)
{
    (void)scenario;
    if (collection->unsharded || collection->sharded_later) {
        return START_UNSHARDED;
    }
    bool spreads = collection->chunk_count ||
                   (collection->shard_key.fields[0].hashed && !collection->zone_range_count);
    return spreads || !collection->preloaded_documents ? START_SHARDED_EMPTY : START_SHARDED_LOADED;
}
