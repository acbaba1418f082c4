#include "real/driver/watch.h"

#include "base/numbers.h"
#include "real/driver/interrupt.h"
#include "real/driver/top.h"
#include "real/scenario_facts.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int host_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) ? 1 : CPU_COUNT(&cores);
}

/* What a shard has served since it started. */
struct served {
    int64_t inserts;
    int64_t *others; /* for each collection */
};

/* A secondary's writes are only copies. */
static bool add_top(const struct census *census, mongoc_client_t *member, bool primary,
                    int64_t *others, struct error *error)
{
    bson_t reply;
    bool ok = mongo_run(member, "admin", BCON_NEW("top", BCON_INT32(1)), &reply, error);
    for (size_t i = 0; i < census->count; i++) {
        const char *namespace = census->each[i].handle.names->namespace;
        others[i] += top_entry(&reply, namespace, OPERATION_QUERY).count;
        if (primary) {
            others[i] += top_entry(&reply, namespace, OPERATION_UPDATE).count +
                         top_entry(&reply, namespace, OPERATION_DELETE).count;
        }
    }
    bson_destroy(&reply);
    return ok;
}

/* Adds what a shard has served since the last call to the result, if that is `counted`. Only
 * `opcounters` counts inserted documents rather than batches, and it knows no collections. */
static bool read_served(struct watch *watch, size_t index, bool counted, struct error *error)
{
    const struct census *census = watch->census;
    const struct replica_set *set = &census->cluster->shards[index];
    struct served *last = &watch->last[index];
    struct served now = {.others = memory_allocate(census->count, sizeof *now.others)};
    bson_t status;
    bool ok = mongo_run(set->clients[0], "admin", BCON_NEW("serverStatus", BCON_INT32(1)), &status,
                        error);
    now.inserts = inserted_by_clients(&status);
    bson_destroy(&status);
    for (size_t i = 0; ok && i < set->member_count; i++) {
        ok = add_top(census, set->clients[i], i == 0, now.others, error);
    }
    struct result_shard *shard = &watch->result->shards[index];
    shard->inserts += counted ? now.inserts - last->inserts : 0;
    shard->operations += counted ? now.inserts - last->inserts : 0;
    last->inserts = now.inserts;
    for (size_t i = 0; i < census->count; i++) {
        /* The counts start again when a collection is replaced by its resharded copy. */
        int64_t before = now.others[i] < last->others[i] ? 0 : last->others[i];
        shard->operations += counted ? now.others[i] - before : 0;
        last->others[i] = now.others[i];
    }
    free(now.others);
    return ok;
}

/* Ends a monitor interval. One in the warm-up is not `scored`. */
static bool sample(struct watch *watch, bool scored, struct error *error)
{
    int64_t busiest = 0, total = 0, serving = 0;
    for (size_t i = 0; i < watch->census->cluster->shards_added; i++) {
        const struct result_shard *shard = &watch->result->shards[i];
        int64_t before = shard->operations;
        if (!read_served(watch, i, true, error)) {
            return false;
        }
        if (shard_is_in_use(shard)) {
            busiest = max64(busiest, shard->operations - before);
            total += shard->operations - before;
            serving++;
        }
    }
    if (scored) {
        watch->weighted_imbalance += (double)(busiest * serving);
        watch->weight += (double)total;
    }
    return true;
}

static double cpu_ns(struct server *const *servers, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += server_cpu_ns(servers[i]);
    }
    return sum;
}

/* Turns each utilization u into scale * (CPU time so far - u). */
static void read_cpu(const struct local_cluster *cluster, double scale, struct result_phase *result)
{
    const struct server self = {.pid = getpid()};
    size_t routers = (size_t)cluster->scenario->cluster.routers;
    result->client_utilization = scale * (server_cpu_ns(&self) - result->client_utilization);
    result->router_utilization =
        scale * (cpu_ns(cluster->routers, routers) - result->router_utilization);
    result->config_utilization =
        scale * (cpu_ns(cluster->config.members, cluster->config.member_count) -
                 result->config_utilization);
    for (int64_t i = 0; i < cluster->scenario->cluster.shard_total; i++) {
        const struct replica_set *shard = &cluster->shards[i];
        double *utilization = &result->shards[i].utilization;
        *utilization = scale * (cpu_ns(shard->members, shard->member_count) - *utilization);
    }
}

/* Summed over all cores; NAN if this process may use only some of them. */
static double host_idle_ns(void)
{
    FILE *stat = fopen("/proc/stat", "re");
    double idle, waiting;
    bool known = stat && fscanf(stat, "cpu %*f %*f %*f %lf %lf", &idle, &waiting) == 2 &&
                 sysconf(_SC_NPROCESSORS_ONLN) == host_cores();
    if (stat) {
        fclose(stat);
    }
    return known ? (idle + waiting) * SECOND_NS / (double)sysconf(_SC_CLK_TCK) : NAN;
}

static double others_share(const struct result_phase *result, double idle_share)
{
    double share = 1 - idle_share - result->client_utilization - result->router_utilization -
                   result->config_utilization;
    for (size_t i = 0; i < result->shard_count; i++) {
        share -= result->shards[i].utilization;
    }
    return share < 0 ? 0 : share;
}

bool watch_start(struct watch *watch, const struct census *census, const struct phase_spec *phase,
                 struct result_phase *result, struct error *error)
{
    const struct local_cluster *cluster = census->cluster;
    size_t shards = (size_t)cluster->scenario->cluster.shard_total;
    int64_t warmup_ns = phase->load.warmup_ns;
    *watch = (struct watch){
        .census = census,
        .phase = phase,
        .result = result,
        .sample_ns = warmup_ns ? warmup_ns : cluster->scenario->monitor_interval_ns,
        .last = arena_allocate(census->arena, shards, sizeof *watch->last),
    };
    for (size_t i = 0; i < shards; i++) {
        watch->last[i].others = arena_allocate(census->arena, census->count, sizeof(int64_t));
        result->shards[i].utilization = 0;
        if (i < cluster->shards_added && !read_served(watch, i, false, error)) {
            return false;
        }
    }
    result->client_utilization = result->router_utilization = result->config_utilization = 0;
    read_cpu(cluster, 1, result);
    watch->idle_ns = host_idle_ns();
    watch->start_ns = clock_ns();
    return true;
}

bool watch_follow(struct watch *watch, int64_t *next_ns, struct error *error)
{
    if (clock_ns() >= watch->start_ns + watch->sample_ns) {
        if (!sample(watch, watch->sample_ns > watch->phase->load.warmup_ns, error)) {
            return false;
        }
        watch->sample_ns += watch->census->cluster->scenario->monitor_interval_ns;
    }
    *next_ns = min64(*next_ns, watch->start_ns + watch->sample_ns);
    return true;
}

double watch_read_cpu(struct watch *watch)
{
    /* A process that was killed took its CPU time with it. */
    double capacity_ns = phase_has_failures(watch->phase)
                             ? NAN
                             : (double)(clock_ns() - watch->start_ns) * host_cores();
    read_cpu(watch->census->cluster, 1 / capacity_ns, watch->result);
    return others_share(watch->result, (host_idle_ns() - watch->idle_ns) / capacity_ns);
}

bool watch_end(struct watch *watch, struct error *error)
{
    struct result_phase *result = watch->result;
    bool ok = sample(watch, result->duration_ns > watch->phase->load.warmup_ns, error);
    result->load_imbalance = watch->weighted_imbalance / watch->weight;
    watch->result = NULL;
    return ok;
}
