/* What the files of the built-in policies share with the registry. */
#pragma once

#include <shardsim/balancer.h>

extern const struct shardsim_policy chunk_count_policy, data_size_policy, fodo_policy,
    slicer_policy, stripes_policy, dicer_policy, cockroach_policy, pd_hot_policy, adaptive_policy;

/* A row of a parameter table. */
#define POLICY_PARAM(state, name, member, kind, value, least, most, text)                          \
    {                                                                                              \
        .key = (name), .type = SHARDSIM_##kind, .offset = offsetof(struct state, member),          \
        .preset = (value), .min = (least), .max = (most), .help = (text)                           \
    }

#define SIZE_LIMIT_PARAM(state)                                                                    \
    POLICY_PARAM(state, "size_limit", size_limit, REAL, "1.5", "1", NULL,                          \
                 "Bytes that a shard may hold under load, over the mean shard's.")

static inline bool shard_in_zone(const struct shardsim_shard *shard, int32_t zone)
{
    return zone == SHARDSIM_NO_ZONE || (shard->zones >> zone & 1);
}

static inline bool must_give_up(const struct shardsim_shard *shard, int32_t zone)
{
    return shard->draining || !shard_in_zone(shard, zone);
}

/* Whether any chunk is on a draining shard, or outside its zone. */
bool chunks_are_astray(const struct shardsim_cluster *cluster);

/* Shards whose sizes differ by less than this are left alone, as MongoDB leaves them. */
static inline int64_t size_gap_bytes(const struct shardsim_cluster *cluster)
{
    return 3 * cluster->chunk_size_bytes;
}

/* Over the shards that are not draining. */
double mean_shard_bytes(const struct shardsim_cluster *cluster);

/* Whether the fullest shard has over `size_limit` times the mean bytes, and is worth a move. */
bool sizes_are_uneven(const struct shardsim_cluster *cluster, double size_limit);

/* About so many of the chunk's documents make a chunk size. */
int64_t documents_per_move(const struct shardsim_cluster *cluster,
                           const struct shardsim_chunk *chunk);

/* The shard's lowest chunk from `key` up, or NULL. */
const struct shardsim_chunk *chunk_from(const struct shardsim_cluster *cluster, int32_t shard,
                                        shardsim_key key);

/* The first key of a document above `key` in the chunk, or the chunk's `max`. */
shardsim_key key_after(const struct shardsim_cluster *cluster, const struct shardsim_chunk *chunk,
                       shardsim_key key);

/* A round of `data_size` with its default threshold, which keeps clear of busy shards and orphans.
 * Without `evens_out` it only empties draining shards and enforces zones. `excused_bytes`, which
 * may be NULL, is taken off each shard's size. */
void data_size_round(struct shardsim_cluster *cluster, bool evens_out,
                     const int64_t *excused_bytes);
