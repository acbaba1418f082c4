#include "models/cluster/throttle.h"

#include "models/cluster/cluster.h"

#include <math.h>

static bool is_affected(const struct shard *shard)
{
    return shard->limited && shard->cores->scheduler;
}

/* The work that the limit assigns to the period that begins then. */
static double work_in_period(const struct shard *shard, int64_t start_ns)
{
    double spent_ns = fmin(fmax(shard->quota_spent_ns - (double)start_ns, 0), CPU_PERIOD_NS);
    return is_affected(shard) ? spent_ns * hardware_shard_capacity(shard->hardware) : 0;
}

/* On a host that it shares, a shard warms only its own part of a request's way. */
static double own_share(const struct shard *shard)
{
    const struct hardware *hardware = shard->hardware;
    double others_ns = cost_client(hardware, 0, 0) + cost_route(hardware, true, 1, 0, 0);
    return shard_shares_host(shard)
               ? hardware->read_request_ns / (hardware->read_request_ns + others_ns)
               : 1;
}

/* These shards are on one host. Their periods do not really begin together, so each does a part of
 * the warming that goes by how busy it has been. */
static void warm_host(struct shard *shards, int32_t count, int64_t now_ns)
{
    double waiting_ns = 0, busy_ns = 0;
    for (int32_t i = 0; i < count; i++) {
        waiting_ns += work_in_period(&shards[i], now_ns);
        busy_ns += work_in_period(&shards[i], now_ns - CPU_PERIOD_NS);
    }
    if (waiting_ns == 0) {
        return;
    }
    double further_ns =
        own_share(shards) * scheduler_warm_up(shards->cores->scheduler, now_ns, waiting_ns);
    for (struct shard *shard = shards; shard < shards + count; shard++) {
        double work_ns = further_ns * work_in_period(shard, now_ns - CPU_PERIOD_NS) / busy_ns;
        if (work_ns > 0) {
            shard->tally.work_ns += work_ns;
            shard_spend_quota(shard, now_ns, work_ns);
        }
    }
}

static void begin_period(void *job)
{
    struct cluster *cluster = ((struct job *)job)->cluster;
    struct sim *sim = &cluster->sim;
    int32_t neighbours = shard_shares_host(cluster->shards) ? cluster->shard_count : 1;
    for (int32_t i = 0; i < cluster->shard_count; i += neighbours) {
        warm_host(&cluster->shards[i], neighbours, sim->now_ns);
    }
    job_then(job, begin_period,
             sim_next_beat_ns(sim, CPU_PERIOD_NS, sim_next_work_ns(sim) - CPU_PERIOD_NS));
}

void throttle_start(struct cluster *cluster)
{
    for (int32_t i = 0; i < cluster->shard_total; i++) {
        if (is_affected(&cluster->shards[i])) {
            struct job *job = job_create(cluster, sizeof *job);
            job->timer.background = true;
            job_then(job, begin_period, CPU_PERIOD_NS);
            return;
        }
    }
}
