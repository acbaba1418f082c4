#include "real/driver/local.h"

#include "base/format.h"
#include "base/numbers.h"
#include "real/driver/interrupt.h"

#include <string.h>
#include <unistd.h>

#define START_LIMIT_NS (3 * MINUTE_NS)
#define CACHE_MIN_BYTES (256 * MIB) /* the least that mongod accepts */

static int64_t host_memory_bytes(void)
{
    return (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

/* One is enough, and starts soonest, unless the scenario loses some. */
static int64_t config_servers_needed(const struct scenario *scenario)
{
    for (size_t p = 0; p < scenario_phase_total(scenario); p++) {
        for (size_t f = 0; f < scenario->phases[p].failure_count; f++) {
            if (scenario->phases[p].failures[f].kind == FAILURE_LOSE_CONFIG_SERVERS) {
                return scenario->cluster.config_servers;
            }
        }
    }
    return 1;
}

static bool reshards(const struct scenario *scenario)
{
    bool found = false;
    for (size_t p = 0; p < scenario_phase_total(scenario); p++) {
        found |= phase_reshards(&scenario->phases[p]);
    }
    return found;
}

/* For servers that run and yet do not answer; the sandbox notices a stalled one much sooner. A move
 * may rightly wait for orphans to go, a resharding for its minimum, and any request for a failure
 * to end. */
static int64_t request_limit_ns(const struct scenario *scenario)
{
    int64_t wait_ns = max64(scenario->cluster.orphan_cleanup_delay_ns,
                            reshards(scenario) ? scenario->cluster.resharding_minimum_ns : 0);
    for (size_t p = 0; p < scenario_phase_total(scenario); p++) {
        for (size_t f = 0; f < scenario->phases[p].failure_count; f++) {
            wait_ns = max64(wait_ns, scenario->phases[p].failures[f].duration_ns);
        }
    }
    return wait_ns + 10 * MINUTE_NS;
}

/* Caches may take half of the memory, and each process needs about a small cache's worth besides.
 */
static bool share_memory(struct local_cluster *cluster, struct error *error)
{
    const struct cluster_spec *spec = &cluster->scenario->cluster;
    int64_t members = spec->shard_total * spec->replicas;
    int64_t servers = members + spec->routers + config_servers_needed(cluster->scenario);
    int64_t room = host_memory_bytes() / (2 * CACHE_MIN_BYTES);
    if (servers > room) {
        error_input(error,
                    "this takes %lld servers, and this machine's %s of memory hold %lld; use fewer "
                    "shards, replicas or routers",
                    (long long)servers, format_bytes((double)host_memory_bytes()).text,
                    (long long)room);
        return error_prepend_key(error, "cluster");
    }
    cluster->cache_limit_bytes = host_memory_bytes() / 2 / members;
    return true;
}

/* `options` ends with NULL. Refreshing sessions would shard a second collection after five minutes,
 * and keep the balancer busy with its 1,024 chunks. */
static bool launch(struct local_cluster *cluster, struct server *server, const char *program,
                   const char *const *options, struct error *error)
{
    struct arena *arena = &cluster->sandbox.arena;
    const char *common[] = {arena_format(arena, "%s/%s", cluster->bin, program),
                            "--bind_ip=127.0.0.1", "--nounixsocket",
                            arena_format(arena, "--port=%d", server->port),
                            "--setParameter=logicalSessionRefreshMillis=2000000000"};
    size_t count = 0;
    while (options[count]) {
        count++;
    }
    char **command = arena_allocate(arena, COUNT_OF(common) + count + 1, sizeof *command);
    memcpy(command, common, sizeof common);
    memcpy(command + COUNT_OF(common), options, count * sizeof *command);
    server->command = command;
    return sandbox_start(&cluster->sandbox, server, error);
}

static bool launch_set(struct local_cluster *cluster, struct replica_set *set, const char *name,
                       int64_t members, int64_t cache_bytes, double cpu_share, struct error *error)
{
    struct arena *arena = &cluster->sandbox.arena;
    set->name = set->address = arena_format(arena, "%s", name);
    set->member_count = (size_t)members;
    set->members = arena_allocate(arena, set->member_count, sizeof *set->members);
    set->clients = arena_allocate(arena, set->member_count, sizeof *set->clients);
    /* A release that cannot reshard would not start with this. */
    const char *minimum =
        reshards(cluster->scenario)
            ? arena_format(arena, "--setParameter=reshardingMinimumOperationDurationMillis=%d",
                           (int)(cluster->scenario->cluster.resharding_minimum_ns / MILLISECOND_NS))
            : NULL;
    const char *cpu_group = NULL;
    if (cpu_share > 0 && !(cpu_group = sandbox_add_cpu_group(&cluster->sandbox, name, error))) {
        return false;
    }
    double cache_gib = (double)max64(cache_bytes, CACHE_MIN_BYTES) / GIB;
    int64_t delay_s = cluster->scenario->cluster.orphan_cleanup_delay_ns / SECOND_NS;
    for (size_t i = 0; i < set->member_count; i++) {
        struct server *server =
            sandbox_add(&cluster->sandbox, arena_format(arena, "%s-%zu", name, i + 1), error);
        if (!server) {
            return false;
        }
        server->cpu_group = cpu_group;
        server->cpu_share = cpu_share;
        set->members[i] = server;
        set->clients[i] = mongo_connect(server->port, cluster->request_limit_ns);
        set->address =
            arena_format(arena, "%s%c127.0.0.1:%d", set->address, i ? ',' : '/', server->port);
        const char *options[] = {set == &cluster->config ? "--configsvr" : "--shardsvr",
                                 arena_format(arena, "--replSet=%s", name),
                                 arena_format(arena, "--dbpath=%s", server->folder),
                                 arena_format(arena, "--wiredTigerCacheSizeGB=%.3f", cache_gib),
                                 arena_format(arena, "--setParameter=orphanCleanupDelaySecs=%d",
                                              (int)min64(delay_s, INT32_MAX)),
                                 minimum,
                                 NULL};
        if (!launch(cluster, server, "mongod", options, error)) {
            return false;
        }
    }
    return true;
}

bool local_check(struct local_cluster *cluster, struct error *error)
{
    if (!sandbox_check_stall(&cluster->sandbox, error)) {
        return false;
    }
    for (struct server *server = cluster->sandbox.servers; server; server = server->next) {
        if (!server_check(server, error)) {
            return false;
        }
    }
    return true;
}

typedef bool condition(mongoc_client_t *client, struct error *error);

static bool answers(mongoc_client_t *client, struct error *error)
{
    return mongo_admin(client, BCON_NEW("ping", BCON_INT32(1)), error);
}

/* Left alone, a new set of several members would wait ten seconds before its first election. */
static bool leads(mongoc_client_t *client, struct error *error)
{
    int64_t primary = 0;
    mongo_number(client, "admin", BCON_NEW("isMaster", BCON_INT32(1)), "ismaster", &primary, error);
    if (!primary && mongo_admin(client, BCON_NEW("replSetStepUp", BCON_INT32(1)), error)) {
        error_system(error, "it does not take writes");
    }
    return primary;
}

static bool reaches_config_primary(mongoc_client_t *client, struct error *error)
{
    return mongo_admin(client, BCON_NEW("balancerStatus", BCON_INT32(1)), error);
}

/* Each try has a new client, as one that failed to connect waits five seconds to try again. */
static bool await(struct local_cluster *cluster, const struct server *server, condition *holds,
                  struct error *error)
{
    int64_t limit_ns = clock_ns() + START_LIMIT_NS;
    do {
        mongoc_client_t *client = mongo_connect(server->port, START_LIMIT_NS);
        bool held = holds(client, error);
        mongoc.client_destroy(client);
        if (held) {
            return true;
        }
        if (clock_ns() > limit_ns || strstr(error->message, "wire version")) {
            return error_system(error, "the server %s is not usable: %s", server->name,
                                error->message);
        }
    } while (sleep_until(clock_ns() + 50 * MILLISECOND_NS, error) && local_check(cluster, error));
    return false;
}

static bool initiate(struct local_cluster *cluster, struct replica_set *set, struct error *error)
{
    struct arena *arena = &cluster->sandbox.arena;
    bson_t members = BSON_INITIALIZER;
    bool ok = true;
    for (size_t i = 0; ok && i < set->member_count; i++) {
        ok = await(cluster, set->members[i], answers, error);
        BCON_APPEND(&members, arena_format(arena, "%zu", i), "{", "_id", BCON_INT32((int32_t)i),
                    "host", arena_format(arena, "127.0.0.1:%d", set->members[i]->port), "priority",
                    BCON_INT32(i == 0 || set == &cluster->config), "}");
    }
    ok = ok && mongo_admin(set->clients[0],
                           BCON_NEW("replSetInitiate", "{", "_id", BCON_UTF8(set->name), "members",
                                    BCON_ARRAY(&members), "}"),
                           error);
    bson_destroy(&members);
    return ok;
}

static bool launch_routers(struct local_cluster *cluster, struct error *error)
{
    struct arena *arena = &cluster->sandbox.arena;
    size_t count = (size_t)cluster->scenario->cluster.routers;
    cluster->routers = arena_allocate(arena, count, sizeof *cluster->routers);
    const char *options[] = {arena_format(arena, "--configdb=%s", cluster->config.address), NULL};
    for (size_t i = 0; i < count; i++) {
        cluster->routers[i] =
            sandbox_add(&cluster->sandbox, arena_format(arena, "router%zu", i + 1), error);
        if (!cluster->routers[i] ||
            !launch(cluster, cluster->routers[i], "mongos", options, error)) {
            return false;
        }
    }
    return true;
}

bool local_await(struct local_cluster *cluster, struct error *error)
{
    for (int64_t i = 0; i < cluster->scenario->cluster.routers; i++) {
        if (!await(cluster, cluster->routers[i], reaches_config_primary, error)) {
            return false;
        }
    }
    mongoc.client_destroy(cluster->router);
    cluster->router = mongo_connect(cluster->routers[0]->port, cluster->request_limit_ns);
    return true;
}

bool local_set(struct local_cluster *cluster, const char *setting, bson_t *values,
               struct error *error)
{
    bson_t *command = BCON_NEW("update", "settings", "updates", "[", "{", "q", "{", "_id",
                               BCON_UTF8(setting), "}", "u", "{", "$set", BCON_DOCUMENT(values),
                               "}", "upsert", BCON_BOOL(true), "}", "]");
    bson_destroy(values);
    return mongo_run(cluster->router, "config", command, NULL, error);
}

bool local_add_shard(struct local_cluster *cluster, struct error *error)
{
    const struct scenario *scenario = cluster->scenario;
    size_t index = cluster->shards_added;
    const struct replica_set *shard = &cluster->shards[index];
    bool ok =
        await(cluster, shard->members[0], leads, error) &&
        mongo_admin(cluster->router,
                    BCON_NEW("addShard", BCON_UTF8(shard->address), "name", BCON_UTF8(shard->name)),
                    error);
    cluster->shards_added += ok;
    for (size_t zone = 1; ok && zone <= scenario->cluster.zone_count; zone++) {
        if (scenario->cluster.shards[index].zones >> zone & 1) {
            ok = mongo_admin(cluster->router,
                             BCON_NEW("addShardToZone", BCON_UTF8(shard->name), "zone",
                                      BCON_UTF8(scenario->cluster.zone_names[zone - 1])),
                             error);
        }
    }
    return ok;
}

bool local_remove_shard(struct local_cluster *cluster, size_t shard, struct error *error)
{
    bson_t reply;
    bool ok =
        mongo_run(cluster->router, "admin",
                  BCON_NEW("removeShard", BCON_UTF8(cluster->shards[shard].name)), &reply, error);
    cluster->shards[shard].membership =
        strcmp(member_text(&reply, "state"), "completed") ? DRAINING : REMOVED;
    bson_destroy(&reply);
    return ok;
}

int32_t local_shard_named(const struct local_cluster *cluster, const char *name)
{
    int32_t shard = (int32_t)cluster->shards_added - 1;
    while (shard >= 0 && strcmp(cluster->shards[shard].name, name) != 0) {
        shard--;
    }
    return shard;
}

static bool launch_sets(struct local_cluster *cluster, struct error *error)
{
    const struct cluster_spec *spec = &cluster->scenario->cluster;
    cluster->shards =
        arena_allocate(&cluster->sandbox.arena, (size_t)spec->shard_total, sizeof *cluster->shards);
    bool ok = launch_set(cluster, &cluster->config, "config",
                         config_servers_needed(cluster->scenario), CACHE_MIN_BYTES, 0, error);
    for (int64_t i = 0; ok && i < spec->shard_total; i++) {
        int64_t cache_bytes = (int64_t)spec->shards[i].hardware->cache_bytes;
        ok = launch_set(cluster, &cluster->shards[i], format_shard(i).text, spec->replicas,
                        min64(cache_bytes, cluster->cache_limit_bytes),
                        spec->shards[i].hardware->shard_cpu, error);
    }
    ok = ok && initiate(cluster, &cluster->config, error);
    for (int64_t i = 0; ok && i < spec->shard_total; i++) {
        ok = initiate(cluster, &cluster->shards[i], error);
    }
    return ok && await(cluster, cluster->config.members[0], leads, error);
}

static bool limits_cpu(const struct cluster_spec *spec)
{
    bool limits = false;
    for (int64_t i = 0; i < spec->shard_total; i++) {
        limits |= spec->shards[i].hardware->shard_cpu > 0;
    }
    return limits;
}

bool local_start(struct local_cluster *cluster, const struct scenario *scenario, const char *bin,
                 struct error *error)
{
    *cluster = (struct local_cluster){
        .scenario = scenario, .bin = bin, .request_limit_ns = request_limit_ns(scenario)};
    const struct cluster_spec *spec = &scenario->cluster;
    /* The chunk size comes before any shard joins, as a shard keeps the size that it first sees. */
    bool ok =
        share_memory(cluster, error) && sandbox_init(&cluster->sandbox, limits_cpu(spec), error) &&
        launch_sets(cluster, error) && launch_routers(cluster, error) &&
        local_await(cluster, error) &&
        local_set(cluster, "chunksize",
                  BCON_NEW("value", BCON_INT32((int32_t)(spec->chunk_size_bytes / MIB))), error);
    for (int64_t i = 0; ok && i < spec->shard_count; i++) {
        ok = local_add_shard(cluster, error);
    }
    return ok;
}

void local_kill(struct local_cluster *cluster)
{
    for (struct server *server = cluster->sandbox.servers; server; server = server->next) {
        server_kill(server);
    }
}

static void disconnect(struct replica_set *set)
{
    for (size_t i = 0; i < set->member_count; i++) {
        mongoc.client_destroy(set->clients[i]);
    }
}

void local_stop(struct local_cluster *cluster)
{
    local_kill(cluster); /* a client says goodbye to its server, which must not keep it waiting */
    mongoc.client_destroy(cluster->router);
    disconnect(&cluster->config);
    for (int64_t i = 0; cluster->shards && i < cluster->scenario->cluster.shard_total; i++) {
        disconnect(&cluster->shards[i]);
    }
    sandbox_finish(&cluster->sandbox);
}

static struct server **victims(struct local_cluster *cluster, const struct failure_spec *failure,
                               size_t *count)
{
    bool router = failure->kind == FAILURE_STOP_ROUTER;
    *count = router ? 1 : (size_t)failure->target;
    return router ? &cluster->routers[failure->target] : cluster->config.members;
}

static void local_fail(struct local_cluster *cluster, const struct failure_spec *failure)
{
    size_t count;
    struct server **servers = victims(cluster, failure, &count);
    for (size_t i = 0; i < count; i++) {
        server_kill(servers[i]);
    }
}

static bool local_restore(struct local_cluster *cluster, const struct failure_spec *failure,
                          struct error *error)
{
    size_t count;
    struct server **servers = victims(cluster, failure, &count);
    for (size_t i = 0; i < count; i++) {
        if (!servers[i]->pid && !sandbox_start(&cluster->sandbox, servers[i], error)) {
            return false;
        }
    }
    return true;
}

bool failures_apply(struct local_cluster *cluster, const struct phase_spec *phase, int64_t from_ns,
                    int64_t until_ns, int64_t *next_ns, struct error *error)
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

bool failures_end(struct local_cluster *cluster, const struct phase_spec *phase,
                  struct error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < phase->failure_count; i++) {
        ok = local_restore(cluster, &phase->failures[i], error);
    }
    return ok;
}
