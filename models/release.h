/* The sharding rules of each MongoDB release, as rows of data. No other code compares versions. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum cut_rule {
    CUT_HALF,          /* splitVector: pieces of half the chunk size, and a remainder */
    CUT_HALF_UNCAPPED, /* the same without its cap of 250,000 documents in a piece */
    CUT_FULL,          /* autoSplitVector: full pieces, the last few evened out */
};

enum auto_split {
    AUTO_SPLIT_NEVER,
    AUTO_SPLIT_BY_ROUTER, /* each router counts its own writes */
    AUTO_SPLIT_BY_SHARD,
};

enum orphan_rule {
    ORPHANS_REFUSE_ANY,   /* a recipient with any deletion pending refuses */
    ORPHANS_WAIT,         /* it waits for deletions that overlap the range */
    ORPHANS_WAIT_BRIEFLY, /* it waits for those ten seconds, then fails */
};

/* Ways of narrowing a filter that not every router has. */
enum router_skill {
    SKILL_STRINGS = 1,       /* any has this one, unless a collation applies */
    SKILL_EXPR_EQUALITY = 2, /* $eq in $expr */
    SKILL_EXPR_RANGE = 4,    /* $lt and the like in $expr */
    SKILL_PAST_GROUP = 8,    /* a $match on a $group's _id moves ahead of it */
    SKILL_EMPTY_LIST = 16,   /* {$in: []} bounds its field; otherwise it voids its whole clause */
    SKILL_MOVED_ELEMENT_MATCH = 32, /* an $elemMatch moves ahead of other stages */
};

/* Commands and options that not every release has. */
enum feature {
    FEATURE_REFINE = 1,
    FEATURE_RESHARD = 2,
    FEATURE_OWN_CHUNK_SIZE = 4, /* configureCollectionBalancing */
    FEATURE_REDISTRIBUTE = 8,   /* resharding to the same key */
    FEATURE_MOVE_COLLECTION = 16,
    FEATURE_RESHARD_TIME_SERIES = 32,
    FEATURE_MOVE_RANGE = 64,
};

/* How reshardCollection and moveCollection go about their work. */
struct resharding_rules {
    int initial_chunks;  /* 0 for as many as the collection has */
    bool samples_by_cut; /* ten documents for each cut, and not for each chunk */
    bool sorts_hashes;   /* otherwise it sorts its sample first, and then hashes the cuts */
    bool spreads_hashes; /* a key that starts with a hash gets one equal chunk on each shard */
    bool fills_draining_shards;
    bool builds_indexes_last;  /* and reads in storage order; otherwise it reads by _id */
    bool hurries_last_writes;  /* the oplog is fetched without pause once writes are blocked */
    int64_t first_estimate_ns; /* how long the oplog is applied before it asks what is left */
    int64_t threshold_ns;      /* writes are blocked once no more than this is left */
};

struct release {
    const char *name;

    /* Defaults of a scenario, written as a user would write them. */
    const char *chunk_size, *orphan_cleanup_delay, *write_concern;
    const char *policy;
    const char *const *policy_presets; /* key, value, ..., NULL: for `policy` only; may be NULL */

    unsigned features;
    bool needs_enable_sharding; /* on the database, before any of its collections */
    bool compound_hashed_keys;
    bool accepts_missing_key_fields;
    bool shards_time_series;
    bool
        unique_needs_simple_collation; /* or else a unique index with a collation forbids any key */
    int64_t batch_limit;               /* writes in one request from a router to a shard */

    unsigned router_skills;
    bool
        hashes_despite_collation; /* a fault: it asks only the shard of the string as it is spelt */
    bool changes_keys;            /* an update may change a field of the shard key */
    bool writes_to_any_one_shard; /* a deleteOne or findAndModify may lack the key if it reaches one
                                   */
    bool deletes_any_measurements; /* of a time series; otherwise only all, by their metadata */
    bool writes_without_key;       /* a write to one document needs neither the key nor _id */

    int initial_chunks_per_shard; /* of an empty collection whose key starts with a hashed field */
    bool shuffles_initial_chunks;
    bool cuts_loaded_collection; /* when it is sharded; otherwise it becomes one chunk */

    enum auto_split auto_split;
    bool splits_young_early; /* below 20 chunks, at a part of the chunk size */
    enum cut_rule cut_rule;
    int cuts_required;

    int move_limit_percent;       /* of the chunk size, counted in documents */
    int64_t move_limit_documents; /* 0 for no such cap */
    bool drain_ignores_move_limit;
    bool refusal_takes_one_cut; /* a chunk refused as too big is cut once, not all through */

    enum orphan_rule orphan_rule;
    bool migration_blocks_splits; /* on every shard, not only its own two */
    bool recipient_blocks_writes; /* in the critical section, as the donor does */
    bool upserts_clones;          /* the copy writes one document at a time, as the catch-up does */
    int catch_up_percent;       /* of the chunk size: with fewer changes left, writes are blocked */
    bool copies_table;          /* a refresh copies every chunk, and not only those that changed */
    int64_t clone_poll_ns;      /* the recipient notices the end of the copy this coarsely */
    int64_t deletion_batch;     /* orphans deleted between pauses; 0 for no pauses */
    int64_t bookkeeping_writes; /* a migration's overhead in config writes, set by the recordings'
                                   median */
    int64_t throttle_ns;        /* how long before its next moves the balancer plans them */
    struct resharding_rules resharding;
    bool auto_merges;
    bool ttl_takes_turns;     /* it goes on to the next index after 50,000 documents or a second */
    bool routers_need_config; /* with every config server down, even a cached table is no use */
};

/* Oldest first, ending with a zeroed row. */
extern const struct release releases[];
