#include "models/release.h"

#include "base/numbers.h"

#include <stddef.h>

/* Shards split chunks as they grow, and the balancer counts chunks. */
#define COUNTING_ERA                                                                               \
    .chunk_size = "64MiB", .policy = "chunk_count", .initial_chunks_per_shard = 2,                 \
    .needs_enable_sharding = true, .cuts_loaded_collection = true, .cut_rule = CUT_HALF,           \
    .copies_table = true, .move_limit_percent = 130

/* Up to 4.0, it is the routers that count writes and ask for splits. */
#define ROUTERS_SPLIT                                                                              \
    COUNTING_ERA, .write_concern = "1", .auto_split = AUTO_SPLIT_BY_ROUTER, .cuts_required = 2,    \
                  .migration_blocks_splits = true, .bookkeeping_writes = 1

/* Chunks are cut only to move them, and the balancer weighs bytes. */
#define WEIGHING_ERA                                                                               \
    .chunk_size = "128MiB", .write_concern = "majority", .policy = "data_size",                    \
    .compound_hashed_keys = true, .accepts_missing_key_fields = true, .shards_time_series = true,  \
    .writes_to_any_one_shard = true, .batch_limit = 100000, .auto_split = AUTO_SPLIT_NEVER,        \
    .cut_rule = CUT_FULL, .cuts_required = 1, .move_limit_percent = 200,                           \
    .drain_ignores_move_limit = true, .refusal_takes_one_cut = true,                               \
    .orphan_rule = ORPHANS_WAIT_BRIEFLY, .recipient_blocks_writes = true, .catch_up_percent = 10,  \
    .clone_poll_ns = 100 * MILLISECOND_NS, .throttle_ns = SECOND_NS

#define SKILLS_OF_4_2 (SKILL_EXPR_EQUALITY | SKILL_PAST_GROUP)

/* Any collection can be copied to other shards, and a write needs no key. */
#define RELEASE_8                                                                                  \
    WEIGHING_ERA, .router_skills = SKILLS_OF_4_2 | SKILL_EXPR_RANGE | SKILL_MOVED_ELEMENT_MATCH,   \
                  .changes_keys = true, .writes_without_key = true, .bookkeeping_writes = 20,      \
                  .initial_chunks_per_shard = 1, .shuffles_initial_chunks = true,                  \
                  .routers_need_config = true, .auto_merges = true, .ttl_takes_turns = true,       \
                  .deletes_any_measurements = true, .unique_needs_simple_collation = true,         \
                  .features = FEATURE_REFINE | FEATURE_RESHARD | FEATURE_OWN_CHUNK_SIZE |          \
                              FEATURE_MOVE_RANGE | FEATURE_REDISTRIBUTE |                          \
                              FEATURE_MOVE_COLLECTION | FEATURE_RESHARD_TIME_SERIES,               \
                  .resharding.initial_chunks = 90, .resharding.builds_indexes_last = true,         \
                  .resharding.first_estimate_ns = 30 * SECOND_NS,                                  \
                  .resharding.threshold_ns = 500 * MILLISECOND_NS

const struct release releases[] = {
    {
        .name = "3.2",
        ROUTERS_SPLIT,
        .orphan_cleanup_delay = "0s",
        .policy_presets = (const char *const[]){"one_at_a_time", "true", NULL},
        .batch_limit = 1000,
        .splits_young_early = true,
        .upserts_clones = true,
        .move_limit_documents = 250001,
        .orphan_rule = ORPHANS_REFUSE_ANY,
    },
    {
        .name = "3.4",
        ROUTERS_SPLIT,
        .orphan_cleanup_delay = "0s",
        .policy_presets = (const char *const[]){"rounds_up", "true", NULL},
        .batch_limit = 1000,
        .splits_young_early = true,
        .upserts_clones = true,
        .move_limit_documents = 250001,
        .orphan_rule = ORPHANS_REFUSE_ANY,
    },
    {
        .name = "3.6",
        ROUTERS_SPLIT,
        .orphan_cleanup_delay = "15min",
        .policy_presets = (const char *const[]){"rounds_up", "true", NULL},
        .batch_limit = 100000,
        .orphan_rule = ORPHANS_WAIT,
    },
    {
        .name = "4.0",
        ROUTERS_SPLIT,
        .router_skills = SKILL_EXPR_EQUALITY,
        .orphan_cleanup_delay = "15min",
        .batch_limit = 100000,
        .orphan_rule = ORPHANS_WAIT,
    },
    {
        .name = "4.2",
        COUNTING_ERA,
        .router_skills = SKILLS_OF_4_2 | SKILL_EMPTY_LIST,
        .changes_keys = true,
        .orphan_cleanup_delay = "15min",
        .write_concern = "1",
        .batch_limit = 100000,
        .auto_split = AUTO_SPLIT_BY_SHARD,
        .cuts_required = 2,
        .orphan_rule = ORPHANS_WAIT,
        .migration_blocks_splits = true,
        .catch_up_percent = 10,
        .bookkeeping_writes = 1,
        .deletion_batch = 128,
    },
    {
        .name = "4.4",
        COUNTING_ERA,
        .features = FEATURE_REFINE,
        .drain_ignores_move_limit = true,
        .router_skills = SKILLS_OF_4_2 | SKILL_EMPTY_LIST,
        .changes_keys = true,
        .orphan_cleanup_delay = "15min",
        .write_concern = "1",
        .compound_hashed_keys = true,
        .accepts_missing_key_fields = true,
        .batch_limit = 100000,
        .auto_split = AUTO_SPLIT_BY_SHARD,
        .cuts_required = 1,
        .orphan_rule = ORPHANS_WAIT,
        .migration_blocks_splits = true,
        .catch_up_percent = 10,
        .bookkeeping_writes = 1,
        .deletion_batch = 128,
    },
    {
        .name = "5.0", /* as 5.0.3 behaves; docs/agreement.md says how later patches differ */
        COUNTING_ERA,
        .hashes_despite_collation = true,
        .features = FEATURE_REFINE | FEATURE_RESHARD,
        .resharding = {.samples_by_cut = true,
                       .sorts_hashes = true,
                       .fills_draining_shards = true,
                       .threshold_ns = 2 * SECOND_NS},
        .drain_ignores_move_limit = true,
        .router_skills = SKILLS_OF_4_2 | SKILL_EXPR_RANGE | SKILL_EMPTY_LIST,
        .changes_keys = true,
        .orphan_cleanup_delay = "15min",
        .write_concern = "majority",
        .compound_hashed_keys = true,
        .accepts_missing_key_fields = true,
        .batch_limit = 100000,
        .auto_split = AUTO_SPLIT_BY_SHARD,
        .cuts_required = 1,
        .orphan_rule = ORPHANS_WAIT,
        .migration_blocks_splits = true,
        .catch_up_percent = 10,
        .bookkeeping_writes = 6,
    },
    {
        .name = "6.0",
        WEIGHING_ERA,
        .resharding = {.threshold_ns = 2 * SECOND_NS},
        .features = FEATURE_REFINE | FEATURE_RESHARD | FEATURE_OWN_CHUNK_SIZE | FEATURE_MOVE_RANGE,
        .orphan_cleanup_delay = "15min",
        .router_skills = SKILLS_OF_4_2 | SKILL_EXPR_RANGE | SKILL_EMPTY_LIST,
        .changes_keys = true,
        .bookkeeping_writes = 9,
        .initial_chunks_per_shard = 2,
    },
    {
        .name = "7.0",
        WEIGHING_ERA,
        .resharding = {.initial_chunks = 90,
                       .first_estimate_ns = 30 * SECOND_NS,
                       .threshold_ns = 2 * SECOND_NS},
        .features = FEATURE_REFINE | FEATURE_RESHARD | FEATURE_OWN_CHUNK_SIZE | FEATURE_MOVE_RANGE,
        .orphan_cleanup_delay = "15min",
        .router_skills =
            SKILLS_OF_4_2 | SKILL_EXPR_RANGE | SKILL_EMPTY_LIST | SKILL_MOVED_ELEMENT_MATCH,
        .changes_keys = true,
        .bookkeeping_writes = 10,
        .initial_chunks_per_shard = 2,
        .auto_merges = true,
        .ttl_takes_turns = true,
        .deletes_any_measurements = true,
        .unique_needs_simple_collation = true,
    },
    {.name = "8.0", RELEASE_8, .orphan_cleanup_delay = "15min"},
    {.name = "8.1", RELEASE_8, .orphan_cleanup_delay = "15min"},
    {
        .name = "8.2",
        RELEASE_8,
        .orphan_cleanup_delay = "1h",
        .resharding.spreads_hashes = true,
        .resharding.hurries_last_writes = true,
    },
    {
        .name = "8.3",
        RELEASE_8,
        .orphan_cleanup_delay = "1h",
        .resharding.spreads_hashes = true,
        .resharding.hurries_last_writes = true,
    },
    {0},
};
