#include "models/balancers/builtin.h"

#include "base/numbers.h"

bool chunks_are_astray(const struct shardsim_cluster *cluster)
{
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        for (int32_t zone = 0; zone < cluster->zone_count; zone++) {
            if (cluster->shards[i].zone_chunks[zone] > 0 &&
                must_give_up(&cluster->shards[i], zone)) {
                return true;
            }
        }
    }
    return false;
}

double mean_shard_bytes(const struct shardsim_cluster *cluster)
{
    double bytes = 0, live = 0;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        bytes += (double)cluster->shards[i].bytes;
        live += !cluster->shards[i].draining;
    }
    return bytes / live;
}

bool sizes_are_uneven(const struct shardsim_cluster *cluster, double size_limit)
{
    int64_t most = 0, least = INT64_MAX;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        if (!cluster->shards[i].draining) {
            most = max64(most, cluster->shards[i].bytes);
            least = min64(least, cluster->shards[i].bytes);
        }
    }
    return most - least >= size_gap_bytes(cluster) &&
           (double)most > size_limit * mean_shard_bytes(cluster);
}

int64_t documents_per_move(const struct shardsim_cluster *cluster,
                           const struct shardsim_chunk *chunk)
{
    int64_t document_bytes = max64(1, chunk->bytes / max64(1, chunk->documents));
    return max64(1, cluster->chunk_size_bytes / document_bytes);
}

const struct shardsim_chunk *chunk_from(const struct shardsim_cluster *cluster, int32_t shard,
                                        shardsim_key key)
{
    const struct shardsim_chunk *chunk = shardsim_chunk_at(cluster, key);
    return chunk->shard == shard ? chunk : shardsim_next_chunk_on(cluster, shard, chunk);
}

shardsim_key key_after(const struct shardsim_cluster *cluster, const struct shardsim_chunk *chunk,
                       shardsim_key key)
{
    if (key + 1 >= chunk->max) {
        return chunk->max;
    }
    return shardsim_key_at(cluster, chunk, shardsim_documents_below(cluster, chunk, key + 1));
}
