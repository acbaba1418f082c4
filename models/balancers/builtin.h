/* What the files of the built-in policies share with the registry. */
#pragma once

#include <shardsim/balancer.h>

extern const struct shardsim_policy chunk_count_policy, data_size_policy, fodo_policy,
    slicer_policy, dicer_policy, cockroach_policy, pd_hot_policy, adaptive_policy;

/* A row of a parameter table. */
#define POLICY_PARAM(state, name, member, kind, value, least, most, text)                          \
    {                                                                                              \
        .key = (name), .type = SHARDSIM_##kind, .offset = offsetof(struct state, member),          \
        .preset = (value), .min = (least), .max = (most), .help = (text)                           \
    }

static inline bool shard_in_zone(const struct shardsim_shard *shard, int32_t zone)
{
    return zone == SHARDSIM_NO_ZONE || (shard->zones >> zone & 1);
}

/* Whether any chunk is on a draining shard, or outside its zone. */
bool chunks_are_astray(const struct shardsim_cluster *cluster);
