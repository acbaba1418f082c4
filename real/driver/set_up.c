#include "real/driver/set_up.h"

#include "base/numbers.h"
#include "real/driver/clients.h"
#include "real/driver/collection.h"
#include "real/driver/interrupt.h"
#include "real/scenario_facts.h"

#define IDLE_ROUND_NS (10 * SECOND_NS)
#define USUAL_FIRST_ROUND_NS (6 * SECOND_NS) /* the middle of what the simulator draws */
#define POLL_NS (200 * MILLISECOND_NS)

/* Unlike balancerStop and balancerStart, this leaves auto-splitting alone. */
static bool allow_rounds(struct local_cluster *cluster, bool allowed, struct error *error)
{
    allowed &= cluster->balances;
    return local_set(cluster, "balancer",
                     BCON_NEW("mode", allowed ? "full" : "off", "stopped", BCON_BOOL(!allowed)),
                     error);
}

static bool allow_auto_split(struct local_cluster *cluster, struct error *error)
{
    /* Releases that never split by themselves may refuse the setting. */
    return cluster->scenario->cluster.release->auto_split == AUTO_SPLIT_NEVER ||
           local_set(cluster, "autosplit", BCON_NEW("enabled", BCON_BOOL(true)), error);
}

static bool count_rounds(struct local_cluster *cluster, int64_t *rounds, struct error *error)
{
    return mongo_number(cluster->router, "admin", BCON_NEW("balancerStatus", BCON_INT32(1)),
                        "numBalancerRounds", rounds, error);
}

/* The idle balancer wakes every ten seconds. Start the phases at the scenario's point in that
 * cycle, rather than wherever the set-up happened to end. */
static bool await_first_round(struct local_cluster *cluster, struct error *error)
{
    const struct scenario *scenario = cluster->scenario;
    if (!cluster->balances || scenario->phases[0].kind == PHASE_STOP_BALANCER) {
        return true;
    }
    int64_t first, rounds, limit_ns = clock_ns() + 6 * IDLE_ROUND_NS;
    bool ok = count_rounds(cluster, &first, error);
    do {
        ok = ok && sleep_until(clock_ns() + POLL_NS, error) &&
             count_rounds(cluster, &rounds, error) &&
             (clock_ns() < limit_ns || error_system(error, "MongoDB's balancer runs no rounds"));
    } while (ok && rounds == first);
    int64_t due_ns = scenario->cluster.first_round_ns;
    return ok && sleep_until(clock_ns() + IDLE_ROUND_NS - POLL_NS -
                                 (due_ns < 0 ? USUAL_FIRST_ROUND_NS : due_ns),
                             error);
}

bool switch_balancer(struct local_cluster *cluster, const struct phase_spec *phase,
                     struct error *error)
{
    if (phase->kind == PHASE_STOP_BALANCER) {
        return mongo_admin(cluster->router, BCON_NEW("balancerStop", BCON_INT32(1)), error) &&
               (!phase->auto_split || allow_auto_split(cluster, error));
    }
    return !cluster->balances
               ? allow_auto_split(cluster, error)
               : mongo_admin(cluster->router, BCON_NEW("balancerStart", BCON_INT32(1)), error);
}

/* Asking again for a database that exists changes nothing. */
static bool create_database(const struct handle *handle, struct error *error)
{
    int64_t primary = handle->cluster->scenario->databases[handle->spec->database].primary;
    bson_t *command = BCON_NEW("enableSharding", BCON_UTF8(handle->names->database));
    if (primary >= 0) {
        BSON_APPEND_UTF8(command, "primaryShard", handle->cluster->shards[primary].name);
    }
    return mongo_admin(handle->router, command, error);
}

static bool store_and_shard(const struct handle *handle, struct target *target, struct error *error)
{
    size_t number = handle->spec->number;
    switch (scenario_start(handle->cluster->scenario, handle->spec)) {
    case START_SHARDED_EMPTY:
        return collection_shard(handle, error) && clients_preload(target, number, error);
    case START_SHARDED_LOADED:
        return clients_preload(target, number, error) && collection_shard(handle, error);
    default:
        return clients_preload(target, number, error);
    }
}

/* A TTL index counts in whole seconds, so a run that has one starts on a full second. */
static bool start_clock(struct census *census, struct target *target, struct error *error)
{
    int64_t now_ms = wall_clock_ms(), now_ns = clock_ns();
    int64_t start_s = now_ms / 1000 + 1;
    bool expires = false;
    for (size_t i = 0; i < census->count; i++) {
        const struct handle *handle = census_handle(census, i);
        expires |= handle->spec->ttl_index_count > 0;
        if (!collection_start_expiry(handle, start_s, error)) {
            return error_in_collection(error, handle->spec);
        }
    }
    target->start_ns = now_ns + (expires ? (start_s * 1000 - now_ms) * MILLISECOND_NS : 0);
    return sleep_until(target->start_ns, error);
}

bool set_up_cluster(struct census *census, struct target *target, struct error *error)
{
    struct local_cluster *cluster = census->cluster;
    if (!allow_rounds(cluster, false, error)) {
        return false;
    }
    for (size_t i = 0; i < census->count; i++) {
        const struct handle *handle = census_handle(census, i);
        if (!create_database(handle, error) || !collection_create(handle, error) ||
            !store_and_shard(handle, target, error)) {
            return error_in_collection(error, handle->spec);
        }
    }
    return census_update(census, error);
}

bool start_run(struct census *census, struct target *target, struct error *error)
{
    struct local_cluster *cluster = census->cluster;
    return sandbox_limit_cpu(&cluster->sandbox, error) && await_first_round(cluster, error) &&
           start_clock(census, target, error) && allow_rounds(cluster, true, error);
}
