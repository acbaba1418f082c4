#include "real/driver/watch.h"

#include "base/numbers.h"
#include "real/driver/interrupt.h"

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

struct served {
    int64_t operations, inserts;
};

/* `top` counts one collection's commands, so that the server's own queries stay out. Only
 * `opcounters` counts inserted documents rather than batches. */
static bool read_served(mongoc_client_t *shard, struct served *served, struct error *error)
{
    if (!mongo_number(shard, "admin", BCON_NEW("serverStatus", BCON_INT32(1)), "opcounters.insert",
                      &served->inserts, error)) {
        return false;
    }
    bson_t reply, totals, counts = BSON_INITIALIZER;
    bool ok = mongo_run(shard, "admin", BCON_NEW("top", BCON_INT32(1)), &reply, error);
    member_document(&reply, "totals", &totals);
    bson_iter_t collection; /* its name has a dot, so no path leads there */
    if (bson_iter_init_find(&collection, &totals, LOCAL_NAMESPACE)) {
        bson_append_iter(&counts, "of", -1, &collection);
    }
    served->operations = served->inserts + member_number(&counts, "of.queries.count") +
                         member_number(&counts, "of.update.count") +
                         member_number(&counts, "of.remove.count");
    bson_destroy(&counts);
    bson_destroy(&reply);
    return ok;
}

struct watch {
    struct local_cluster *cluster;
    struct result_phase *result;
    struct served *last; /* for each shard */
    double weighted_imbalance, weight;
};

/* Ends a monitor interval. One in the warm-up is not `scored`. */
static bool sample(struct watch *watch, bool scored, struct error *error)
{
    int64_t busiest = 0, total = 0, serving = 0;
    for (size_t i = 0; i < watch->cluster->shards_added; i++) {
        struct served now;
        if (!read_served(watch->cluster->shards[i].client, &now, error)) {
            return false;
        }
        struct result_shard *shard = &watch->result->shards[i];
        int64_t operations = now.operations - watch->last[i].operations;
        shard->operations += operations;
        shard->inserts += now.inserts - watch->last[i].inserts;
        watch->last[i] = now;
        if (!shard->draining || shard->chunks) {
            busiest = max64(busiest, operations);
            total += operations;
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
    for (size_t i = 0; i < cluster->shards_added; i++) {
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

/* Starts and ends the failures that fall in (from_ns, until_ns], and lowers `next_ns` to the time
 * of the next such change. Times count from the start of the phase. */
static bool apply_failures(struct local_cluster *cluster, const struct phase_spec *phase,
                           int64_t from_ns, int64_t until_ns, int64_t *next_ns, struct error *error)
{
    for (size_t i = 0; i < phase->failure_count; i++) {
        const struct failure_spec *failure = &phase->failures[i];
        int64_t start_ns = failure->at_ns, end_ns = start_ns + failure->duration_ns;
        if (start_ns > from_ns && start_ns <= until_ns) {
            local_fail(cluster, failure);
        }
        if (end_ns > from_ns && end_ns <= until_ns && !local_restore(cluster, failure, error)) {
            return false;
        }
        if (end_ns > until_ns) {
            *next_ns = min64(*next_ns, start_ns > until_ns ? start_ns : end_ns);
        }
    }
    return true;
}

static bool follow(struct watch *watch, struct clients *clients, const struct phase_spec *phase,
                   struct error *error)
{
    int64_t interval_ns = watch->cluster->scenario->monitor_interval_ns;
    int64_t warmup_ns = phase->load.warmup_ns;
    int64_t sample_ns = warmup_ns ? warmup_ns : interval_ns;
    for (int64_t before_ns = -1, now_ns = 0;;) {
        int64_t next_ns = sample_ns;
        if (!apply_failures(watch->cluster, phase, before_ns, now_ns, &next_ns, error)) {
            return false;
        }
        if (clients_wait(clients, clients_start_ns(clients) + next_ns)) {
            return true;
        }
        before_ns = now_ns;
        now_ns = next_ns;
        if (now_ns == sample_ns) {
            if (!sample(watch, now_ns > warmup_ns, error)) {
                return false;
            }
            sample_ns += interval_ns;
        }
    }
}

/* The placement cannot be read without them, so a failure ends with its phase at the latest. */
static bool end_failures(struct local_cluster *cluster, const struct phase_spec *phase,
                         struct error *error)
{
    for (size_t i = 0; i < phase->failure_count; i++) {
        if (!local_restore(cluster, &phase->failures[i], error)) {
            return false;
        }
    }
    return !phase->failure_count || local_await(cluster, error);
}

bool watch_wait(struct local_cluster *cluster, const struct phase_spec *phase, struct error *error)
{
    int64_t start_ns = clock_ns();
    for (int64_t before_ns = -1, now_ns = 0; now_ns < phase->duration_ns;) {
        int64_t next_ns = min64(now_ns + SECOND_NS, phase->duration_ns);
        if (!apply_failures(cluster, phase, before_ns, now_ns, &next_ns, error) ||
            !sleep_until(start_ns + next_ns, error) || !local_check(cluster, error)) {
            return false;
        }
        before_ns = now_ns;
        now_ns = next_ns;
    }
    return end_failures(cluster, phase, error);
}

bool watch_load(struct local_cluster *cluster, const struct target *target,
                const struct phase_spec *phase, struct workload *workload,
                struct result_phase *result, double *others, struct error *error)
{
    struct watch watch = {cluster, result,
                          .last = memory_allocate(cluster->shards_added, sizeof *watch.last)};
    bool ok = true;
    for (size_t i = 0; ok && i < cluster->shards_added; i++) {
        ok = read_served(cluster->shards[i].client, &watch.last[i], error);
    }
    if (ok) {
        result->client_utilization = result->router_utilization = result->config_utilization = 0;
        read_cpu(cluster, 1, result);
        double idle_ns = host_idle_ns();
        int64_t start_ns = clock_ns();
        struct clients *clients = clients_start(target, phase, workload);
        ok = follow(&watch, clients, phase, error);
        /* A process that was killed took its CPU time with it. */
        double capacity_ns =
            phase->failure_count ? NAN : (double)(clock_ns() - start_ns) * host_cores();
        read_cpu(cluster, 1 / capacity_ns, result);
        *others = others_share(result, (host_idle_ns() - idle_ns) / capacity_ns);
        struct error ignored;
        ok = clients_finish(clients, result, ok ? error : &ignored) && ok &&
             sample(&watch, result->duration_ns > phase->load.warmup_ns, error) &&
             end_failures(cluster, phase, error);
        result->load_imbalance = watch.weighted_imbalance / watch.weight;
    }
    free(watch.last);
    return ok;
}
