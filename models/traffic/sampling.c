/* What a shard's profiler tells the balancer, and what that costs the shard. */
#include "models/traffic/traffic.h"

void traffic_sample(struct traffic *traffic, struct collection *collection, struct chunk *chunk,
                    struct key_range keys, enum operation_kind kind)
{
    struct cluster *cluster = traffic->cluster;
    int64_t now_ns = cluster->sim.now_ns;
    int64_t operations = profiler_keep(&traffic->profilers[chunk->view.shard], now_ns,
                                       cluster->scenario->balancer.samples_per_second);
    struct chunk_table *table = &collection->layout.table;
    double weight = (double)operations * traffic->weights[kind];
    if (operations &&
        sampled_admits(&table->holdings[chunk->view.shard].sampled, now_ns, &weight)) {
        struct shard *shard = &cluster->shards[chunk->view.shard];
        shard_work(shard, now_ns, cost_profile_entry(shard->hardware));
        chunks_sample(table, chunk,
                      (struct shardsim_operation){keys.first, keys.last, now_ns, weight});
    }
}
