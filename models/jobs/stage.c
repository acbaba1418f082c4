#include "models/jobs/stage.h"

#include "models/cluster/disk.h"

#include <math.h>
#include <stdlib.h>

void stage_add(struct stage *stage, struct effort effort)
{
    if (stage_is_done(stage)) {
        stage->count = 0;
        stage->left = 1;
        stage->since_ns = -1;
    }
    stage->efforts =
        memory_reserve(stage->efforts, &stage->capacity, stage->count + 1, sizeof effort);
    effort.requests_seen = -1;
    stage->efforts[stage->count++] = effort;
}

void stage_finish(struct stage *stage)
{
    free(stage->efforts);
}

int64_t longest_step_ns(const struct cluster *cluster, int64_t since_ns)
{
    enum { STEPS_PER_AGE = 20000 };
    return max64(SECOND_NS, (cluster->sim.now_ns - since_ns) / STEPS_PER_AGE);
}

static double core_time(const struct effort *effort, const struct hardware *hardware)
{
    return effort->work_ns + effort->page_reads * hardware->cache_miss_ns;
}

static double disk_time(const struct effort *effort, const struct hardware *hardware)
{
    struct disk_traffic traffic = disk_stream(hardware, effort->streamed_bytes);
    traffic.operations += effort->page_reads;
    return disk_queue_ns(hardware, traffic);
}

/* The share of the effort that gives each of its threads one turn. */
static double slice_share(const struct effort *effort, const struct shard *shard)
{
    const struct hardware *hardware = shard->hardware;
    double thread_ns =
        (core_time(effort, hardware) + disk_time(effort, hardware)) / effort->threads;
    double alone_ns = fmax(thread_ns, effort->written_bytes * shard->flush_ns_per_byte);
    return fmax(shard->request_ns, SHORTEST_TURN_NS) / fmax(1, alone_ns);
}

/* Spreads work over a station's servers, with one thread on each. Returns how long that takes. */
static double queue_for(struct station *station, double servers, const struct effort *effort,
                        int64_t now_ns, double cost_ns)
{
    int64_t pieces = cost_ns > 0 ? min64(effort->threads, (int64_t)servers) : 0;
    int64_t done_ns = now_ns;
    for (int64_t i = 0; i < pieces; i++) {
        done_ns = max64(done_ns, station_serve(station, now_ns, cost_ns / (double)pieces));
    }
    return (double)(done_ns - now_ns);
}

/* Returns how long this share of the effort takes. */
static double charge(const struct effort *effort, struct cluster *cluster, double share)
{
    struct shard *shard = &cluster->shards[effort->shard];
    const struct hardware *hardware = shard->hardware;
    int64_t now_ns = cluster->sim.now_ns;
    double cores =
        shard_shares_host(shard) ? cluster->hardware.shared_cores : hardware->shard_cores;
    double slowed = share * shard->slowdown;
    double elapsed_ns =
        queue_for(shard->cores, cores, effort, now_ns, slowed * core_time(effort, hardware)) +
        queue_for(&shard->disk, hardware->disk_queue, effort, now_ns,
                  slowed * disk_time(effort, hardware));
    if (shard->limited) {
        double cost_ns = slowed * core_time(effort, hardware);
        elapsed_ns = fmax(fmax(elapsed_ns, cost_ns / hardware_shard_capacity(hardware)),
                          (double)(shard_spend_quota(shard, now_ns, cost_ns) - now_ns));
    }
    if (effort->sent_bytes > 0) {
        elapsed_ns += cost_transfer(hardware, share * effort->sent_bytes);
    }
    if (effort->written_bytes > 0) {
        double bytes = share * effort->written_bytes;
        elapsed_ns = fmax(fmax(elapsed_ns, bytes * shard->flush_ns_per_byte),
                          (double)(shard_flush(shard, now_ns, now_ns, bytes) - now_ns));
    }
    return elapsed_ns;
}

/* The most requests that one of the shards has had since the last slice. */
static int64_t count_requests(struct stage *stage, const struct cluster *cluster)
{
    int64_t most = 0;
    for (struct effort *effort = stage->efforts; effort < stage->efforts + stage->count; effort++) {
        const int64_t *requests = cluster->shards[effort->shard].tally.requests;
        int64_t total = requests[false] + requests[true];
        most = max64(most, effort->requests_seen < 0 ? 1 : total - effort->requests_seen);
        effort->requests_seen = total;
    }
    return most;
}

int64_t stage_advance(struct stage *stage, struct cluster *cluster, struct workspace *workspace)
{
    const struct effort *end = stage->efforts + stage->count;
    int64_t now_ns = cluster->sim.now_ns, ready_ns = now_ns;
    double share = stage->left;
    stage->since_ns = stage->since_ns < 0 ? now_ns : stage->since_ns;
    for (const struct effort *effort = stage->efforts; effort < end; effort++) {
        const struct shard *shard = &cluster->shards[effort->shard];
        ready_ns = max64(ready_ns, shard->down_until_ns);
        share = fmin(share, slice_share(effort, shard));
    }
    if (ready_ns > now_ns) {
        return min64(ready_ns, now_ns + longest_step_ns(cluster, stage->since_ns));
    }
    double elapsed_ns = 1;
    for (const struct effort *effort = stage->efforts; effort < end; effort++) {
        elapsed_ns = fmax(elapsed_ns, charge(effort, cluster, share));
    }

    /* The stride aims at one slice for each request to the busiest shard. */
    double stride = stage->stride * 2 / (double)(1 + count_requests(stage, cluster));
    stage->stride =
        fmax(1, fmin(stride, (double)longest_step_ns(cluster, stage->since_ns) / elapsed_ns));
    double done = fmin(stage->left, share * stage->stride);
    stage->left -= done;
    for (const struct effort *effort = stage->efforts; effort < end; effort++) {
        struct shard *shard = &cluster->shards[effort->shard];
        shard->tally.work_ns += done * shard->slowdown * core_time(effort, shard->hardware);
        /* The slice's own share of the writes is counted already. */
        shard->tally.disk_ns += done * shard->slowdown * disk_time(effort, shard->hardware) /
                                    shard->hardware->disk_queue +
                                (done - share) * effort->written_bytes * shard->flush_ns_per_byte;
        if (effort->kept_bytes > 0) {
            workspace_add(workspace, cluster, effort->shard, done * effort->kept_bytes);
        }
    }
    return now_ns + (int64_t)fmin(elapsed_ns * done / share, TIME_MAX_NS);
}
