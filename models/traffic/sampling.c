/* What a shard's profiler tells the balancer, and what that costs the shard. */
#include "models/traffic/traffic.h"

/* The shard logs the operation, stores an entry of about a kibibyte, and returns that later. On 8.0
 * this was measured to cost as much as a query by key. */
static double cost_profile_entry(const struct hardware *hardware)
{
    return hardware->read_request_ns + hardware->plan_ns +
           cost_write_documents(hardware, 1, 1024, 0);
}

void traffic_sample(struct traffic *traffic, struct collection *collection, struct chunk *chunk,
                    struct key_range keys, enum operation_kind kind)
{
    struct cluster *cluster = traffic->cluster;
    int64_t now_ns = cluster->sim.now_ns;
    int64_t operations = profiler_keep(&traffic->profilers[chunk->view.shard], now_ns,
                                       cluster->scenario->balancer.samples_per_second);
    if (operations) {
        struct shard *shard = &cluster->shards[chunk->view.shard];
        shard_work(shard, now_ns, cost_profile_entry(shard->hardware));
        chunks_sample(&collection->layout.table, chunk,
                      (struct shardsim_operation){keys.first, keys.last, now_ns,
                                                  (double)operations * traffic->weights[kind]});
    }
}
