#include "models/cluster/failures.h"

#include "base/format.h"

#include <inttypes.h>

struct failure {
    struct job job;
    const struct failure_spec *spec;
};

static void recover(void *owner)
{
    struct failure *failure = owner;
    struct cluster *cluster = failure->job.cluster;
    const struct failure_spec *spec = failure->spec;
    if (spec->kind == FAILURE_LOSE_CONFIG_SERVERS) {
        cluster->config.lost -= spec->target;
    } else if (spec->kind == FAILURE_SLOW_SHARD) {
        cluster->shards[spec->target].slowdown /= spec->factor;
    }
    cluster_upheave(cluster);
    job_end(&failure->job);
}

static void forget_tables(const struct cluster *cluster, struct router *router, int64_t open_ns)
{
    for (size_t i = 0; i < cluster->scenario->collection_count; i++) {
        router->tables[i] =
            (struct cached_table){NO_TABLE, max64(router->tables[i].open_ns, open_ns)};
    }
}

static void stop_router(const struct cluster *cluster, struct router *router, int64_t until_ns)
{
    router->down_until_ns = max64(router->down_until_ns, until_ns);
    forget_tables(cluster, router, until_ns);
}

static void lose_config_servers(struct cluster *cluster, int64_t count)
{
    cluster->config.lost += count;
    if (cluster->release->routers_need_config && !config_is_readable(cluster)) {
        for (int64_t i = 0; i < cluster->scenario->cluster.routers; i++) {
            forget_tables(cluster, &cluster->routers[i], 0);
        }
    }
}

static void strike(void *owner)
{
    struct failure *failure = owner;
    struct cluster *cluster = failure->job.cluster;
    const struct failure_spec *spec = failure->spec;
    struct log *log = &cluster->log;
    int64_t now_ns = cluster->sim.now_ns;
    int64_t until_ns = now_ns + spec->duration_ns;
    struct formatted duration = format_duration((double)spec->duration_ns);
    bool of_shard = spec->kind == FAILURE_FAIL_OVER || spec->kind == FAILURE_SLOW_SHARD;
    struct log_entry entry = log_notice(now_ns, of_shard ? (int32_t)spec->target : -1);
    entry.is_failure = true;
    entry.duration_ns = spec->duration_ns;
    switch (spec->kind) {
    case FAILURE_STOP_ROUTER:
        stop_router(cluster, &cluster->routers[spec->target], until_ns);
        log_add(log, entry, "router %" PRId64 " stopped for %s", spec->target + 1, duration.text);
        break;
    case FAILURE_LOSE_CONFIG_SERVERS:
        lose_config_servers(cluster, spec->target);
        log_add(log, entry, "%" PRId64 " of the config servers stopped for %s", spec->target,
                duration.text);
        break;
    case FAILURE_FAIL_OVER:
        cluster->shards[spec->target].down_until_ns =
            max64(cluster->shards[spec->target].down_until_ns, until_ns);
        log_add(log, entry, "it has no primary for %s", duration.text);
        break;
    case FAILURE_SLOW_SHARD:
        cluster->shards[spec->target].slowdown *= spec->factor;
        log_add(log, entry, "its work takes %g times as long for %s", spec->factor, duration.text);
        break;
    }
    job_then(&failure->job, recover, until_ns);
}

void failures_schedule(struct cluster *cluster, const struct phase_spec *phase)
{
    for (size_t i = 0; i < phase->failure_count; i++) {
        struct failure *failure = job_create(cluster, sizeof *failure);
        failure->spec = &phase->failures[i];
        job_then(&failure->job, strike, cluster->sim.now_ns + failure->spec->at_ns);
    }
}
