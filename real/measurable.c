#include "real/measurable.h"

#include "base/numbers.h"
#include "real/driver/cpu_group.h"
#include "real/driver/run.h"

#include <string.h>
#include <time.h>

static bool refuse(struct error *error, const char *path, const char *reason)
{
    error_input(error, "cannot be measured: %s", reason);
    return error_prepend_key(error, path);
}

static bool check_chunk_size(int64_t size, const char *path, struct error *error)
{
    return (size % MIB == 0 && size <= GIB) ||
           refuse(error, path, "MongoDB takes whole MiB from 1 to 1024");
}

static bool check_cluster(const struct cluster_spec *cluster, struct error *error)
{
    int64_t size = cluster->chunk_size_bytes;
    if (cluster->storage != STORAGE_WIREDTIGER) {
        return refuse(error, "cluster.storage", "MongoDB has only \"wiredtiger\" since 4.2");
    }
    if (size != cluster->chunk_size_max_bytes) {
        return refuse(error, "cluster.chunk_size", "MongoDB's limit does not grow; give one size");
    }
    if (!check_chunk_size(size, "cluster.chunk_size", error)) {
        return false;
    }
    if (cluster->resharding_minimum_ns % MILLISECOND_NS ||
        cluster->resharding_minimum_ns / MILLISECOND_NS > INT32_MAX) {
        return refuse(error, "cluster.resharding_minimum",
                      "MongoDB takes whole milliseconds, up to 24 days");
    }
    if (cluster->orphan_cleanup_delay_ns % SECOND_NS) {
        return refuse(error, "cluster.orphan_cleanup_delay", "MongoDB takes whole seconds");
    }
    for (int64_t i = 0; i < cluster->shard_total; i++) {
        double share = cluster->shards[i].hardware->shard_cpu;
        if (share > 0 && share < CPU_SHARE_MIN) {
            return refuse(error, "cluster", "the kernel takes no shard_cpu below 0.01");
        }
    }
    if (cluster->replicas > 7) {
        return refuse(error, "cluster.replicas", "MongoDB lets at most 7 members vote");
    }
    return true;
}

/* What the release's balancer resolves to when the scenario leaves it alone. */
static json_t *own_balancer(const struct release *release)
{
    struct draft draft = {.json = json_pack("{s{ss} s{s{si}} s[{ss}]}", "cluster", "mongodb",
                                            release->name, "collection", "shard_key", "_id", 1,
                                            "phases", "do", "settle")};
    struct loaded_scenario plain = {0};
    bool ok = scenario_load(&draft, NULL, &plain, &(struct error){0});
    json_t *balancer = ok ? json_incref(json_object_get(plain.resolved, "balancer")) : NULL;
    loaded_scenario_finish(&plain);
    draft_finish(&draft);
    return balancer;
}

enum balancing balancing_of(const struct loaded_scenario *loaded)
{
    if (strcmp(loaded->scenario.balancer.policy->name, "none") == 0) {
        return BALANCING_NONE;
    }
    json_t *own = own_balancer(loaded->scenario.cluster.release);
    bool same = json_equal(own, json_object_get(loaded->resolved, "balancer"));
    json_decref(own);
    return same ? BALANCING_OWN : BALANCING_OUTSIDE;
}

static bool inserts_into(const struct phase_spec *phase, const struct collection_spec *collection)
{
    bool inserts = false;
    for (size_t i = 0; i < phase->load.operation_count; i++) {
        const struct operation_spec *operation = &phase->load.operations[i];
        inserts |=
            operation->kind == OPERATION_INSERT && operation->collection == collection->number;
    }
    return inserts;
}

static bool check_documents(const struct scenario *scenario,
                            const struct collection_spec *collection, struct error *error)
{
    int64_t wanted = collection->preloaded_documents;
    for (size_t i = 0; i < scenario_phase_total(scenario); i++) {
        const struct phase_spec *phase = &scenario->phases[i];
        wanted +=
            phase->kind == PHASE_INSERT && inserts_into(phase, collection) ? phase->load.total : 0;
    }
    if (collection->source && wanted > collection->source->recorded) {
        return refuse(error, "source",
                      "only a simulation continues the file; insert no more documents than it has");
    }
    for (size_t i = 0; !collection->source && i < collection->field_count; i++) {
        if (strchr(collection->fields[i].name, '.')) {
            return refuse(error, "fields",
                          "generated documents are flat; give each field a name without dots");
        }
    }
    for (size_t i = 0; i < collection->ttl_index_count; i++) {
        const struct ttl_index *ttl = &collection->ttl_indexes[i];
        const struct field_spec *clock = clock_field_named(collection, ttl->field);
        if (!clock) {
            return refuse(error, "indexes",
                          "a real server expires documents by its own clock; put a TTL index only "
                          "on a field that has the clock generator");
        }
        int64_t expired_s = clock->start / 1000 - ttl->expire_after_ns / SECOND_NS;
        if (expired_s < 0 || expired_s > time(NULL) || time(NULL) - expired_s > INT32_MAX - 86400) {
            return refuse(
                error, "indexes",
                "a real TTL index expires only dates that are past, and none before 1970; "
                "give the clock a start of a few years ago");
        }
    }
    return true;
}

static const struct phase_spec *whole_of(const struct phase_spec *phase)
{
    return phase->parent ? phase->parent : phase;
}

static bool sharded_with_documents(const struct scenario *scenario,
                                   const struct collection_spec *collection)
{
    const struct phase_spec *sharding = NULL;
    for (size_t i = 0; i < scenario_phase_total(scenario); i++) {
        const struct phase_spec *phase = &scenario->phases[i];
        if (phase->kind == PHASE_SHARD_COLLECTION && phase->collection == collection->number) {
            sharding = whole_of(phase);
        }
    }
    bool stored = sharding && collection->preloaded_documents > 0;
    for (size_t i = 0; sharding && i < scenario_phase_total(scenario); i++) {
        const struct phase_spec *phase = &scenario->phases[i];
        stored |= whole_of(phase) <= sharding && inserts_into(phase, collection);
    }
    return stored;
}

static bool check_collection(const struct scenario *scenario,
                             const struct collection_spec *collection, struct error *error)
{
    if (collection->initial_chunk_count &&
        (scenario->cluster.release->shuffles_initial_chunks || collection->zone_range_count ||
         collection->chunk_count || sharded_with_documents(scenario, collection))) {
        return refuse(error, "initial_chunks",
                      "MongoDB makes them only before 8.0, for an empty collection without zones "
                      "or given chunks; list them in the collection's chunks");
    }
    if (collection->collated || collection->time_field) {
        return refuse(error, collection->collated ? "collated" : "timeseries",
                      "only a plain collection is made; leave this out, and the dump's metadata "
                      "too if that sets it");
    }
    return check_chunk_size(collection->chunk_size_bytes, "chunk_size", error) &&
           check_documents(scenario, collection, error);
}

/* Whether two failures of one phase, or of its members, want the same servers at the same time. */
static bool clash(const struct phase_spec *first, const struct failure_spec *a,
                  const struct phase_spec *second, const struct failure_spec *b)
{
    int64_t a_ns = first->at_ns + a->at_ns, b_ns = second->at_ns + b->at_ns;
    return a != b && a->kind == b->kind &&
           (a->kind == FAILURE_LOSE_CONFIG_SERVERS || a->target == b->target) &&
           a_ns <= b_ns + b->duration_ns && b_ns <= a_ns + a->duration_ns;
}

static bool check_failure(const struct phase_spec *phase, const struct failure_spec *failure,
                          struct error *error)
{
    if (failure->kind != FAILURE_STOP_ROUTER && failure->kind != FAILURE_LOSE_CONFIG_SERVERS) {
        return refuse(error, "failures",
                      "a real election or slow-down takes no orders about its length or size; "
                      "use stop_router or lose_config_servers");
    }
    const struct phase_spec *whole = whole_of(phase);
    for (size_t i = 0; i <= whole->member_count; i++) {
        const struct phase_spec *other = i ? &whole->members[i - 1] : whole;
        if (!phase_is_load(other) && other->kind != PHASE_WAIT && other->kind != PHASE_TOGETHER) {
            return refuse(error, "failures",
                          "a command or a settle needs the first router and the config servers; "
                          "let failures fall only among loads and waits");
        }
        for (size_t k = 0; k < other->failure_count; k++) {
            if (clash(phase, failure, other, &other->failures[k])) {
                return refuse(error, "failures",
                              "two of them overlap on the same servers; make them one");
            }
        }
    }
    return true;
}

static bool check_phase(const struct scenario *scenario, const struct phase_spec *phase,
                        struct error *error)
{
    if (phase->kind == PHASE_REPLAY) {
        return refuse(error, "do", "a log is replayed only in simulation; describe it as a mix");
    }
    if (phase->kind == PHASE_GROW) {
        return refuse(error, "do", "only a simulation grows without clients; use an insert phase");
    }
    if (phase->load.clients > REAL_CLIENTS_MAX) {
        error_input(error, "cannot be measured: each client is a thread; use at most %d",
                    REAL_CLIENTS_MAX);
        return error_prepend_key(error, "clients");
    }
    for (size_t i = 0; i < phase->load.operation_count; i++) {
        const struct operation_spec *operation = &phase->load.operations[i];
        if (operation->kind == OPERATION_UPDATE && operation->limit > 1) {
            return refuse(error, "limit", "MongoDB updates one match (1) or all of them (0)");
        }
        if (operation->kind != OPERATION_QUERY && operation->sort) {
            return refuse(error, "sort", "an update or a delete is sent without one; leave it out");
        }
        if (operation->read_preference == READ_SECONDARY && scenario->cluster.replicas == 1) {
            return refuse(error, "read_preference",
                          "the shards have no secondaries; raise cluster.replicas");
        }
    }
    for (size_t i = 0; i < phase->failure_count; i++) {
        if (!check_failure(phase, &phase->failures[i], error)) {
            return false;
        }
    }
    return true;
}

bool measurable(const struct loaded_scenario *loaded, struct error *error)
{
    const struct scenario *scenario = &loaded->scenario;
    for (size_t i = 0; i < scenario_phase_total(scenario); i++) {
        if (!check_phase(scenario, &scenario->phases[i], error)) {
            return error_in_phase(error, scenario, i);
        }
    }
    if (!check_cluster(&scenario->cluster, error)) {
        return false;
    }
    for (size_t i = 0; i < scenario->collection_count; i++) {
        if (!check_collection(scenario, &scenario->collections[i], error)) {
            return error_in_collection(error, &scenario->collections[i]);
        }
    }
    return scenario->cluster.first_round_ns <= 10 * SECOND_NS ||
           balancing_of(loaded) != BALANCING_OWN ||
           refuse(error, "cluster.first_round",
                  "MongoDB's balancer wakes every 10 s; use stop_balancer to hold it back");
}
