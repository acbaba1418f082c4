#include "real/measurable.h"

#include "base/numbers.h"
#include "real/driver/run.h"

#include <string.h>

static bool refuse(struct error *error, const char *path, const char *reason)
{
    error_input(error, "cannot be measured: %s", reason);
    return error_prepend_key(error, path);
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
    if (size % MIB || size > GIB) {
        return refuse(error, "cluster.chunk_size", "MongoDB takes whole MiB from 1 to 1024");
    }
    if (cluster->orphan_cleanup_delay_ns % SECOND_NS) {
        return refuse(error, "cluster.orphan_cleanup_delay", "MongoDB takes whole seconds");
    }
    if (cluster->first_round_ns > 10 * SECOND_NS) {
        return refuse(error, "cluster.first_round",
                      "MongoDB's balancer wakes every 10 s; use stop_balancer to hold it back");
    }
    if (cluster->replicas > 7) {
        return refuse(error, "cluster.replicas", "MongoDB lets at most 7 members vote");
    }
    return true;
}

/* What the release's balancer resolves to when the scenario leaves it alone. */
static json_t *own_balancer(const struct release *release, struct error *error)
{
    struct draft draft = {.json = json_pack("{s{ss} s{s{si}} s[{ss}]}", "cluster", "mongodb",
                                            release->name, "collection", "shard_key", "_id", 1,
                                            "phases", "do", "settle")};
    struct loaded_scenario plain = {0};
    bool ok = scenario_load(&draft, NULL, &plain, error);
    json_t *balancer = ok ? json_incref(json_object_get(plain.resolved, "balancer")) : NULL;
    loaded_scenario_finish(&plain);
    draft_finish(&draft);
    return balancer;
}

static bool check_balancer(const struct loaded_scenario *loaded, struct error *error)
{
    const struct release *release = loaded->scenario.cluster.release;
    if (strcmp(loaded->scenario.balancer.policy->name, "none") == 0) {
        return true;
    }
    json_t *own = own_balancer(release, error);
    bool ok = own != NULL;
    const char *key;
    json_t *value;
    json_object_foreach(json_object_get(loaded->resolved, "balancer"), key, value)
    {
        if (ok && !json_equal(value, json_object_get(own, key))) {
            error_input(error,
                        "cannot be measured: MongoDB %s has only its own balancer; use the policy "
                        "\"%s\" with no parameters, or \"none\"",
                        release->name, release->policy);
            error_prepend_key(error, key);
            ok = error_prepend_key(error, "balancer");
        }
    }
    json_decref(own);
    return ok;
}

static bool check_documents(const struct scenario *scenario, struct error *error)
{
    const struct collection_spec *collection = &scenario->collections[0];
    int64_t wanted = collection->preloaded_documents;
    for (size_t i = 0; i < scenario->phase_count; i++) {
        wanted += scenario->phases[i].kind == PHASE_INSERT ? scenario->phases[i].load.total : 0;
    }
    if (collection->source && wanted > collection->source->recorded) {
        return refuse(error, "collection.source",
                      "only a simulation continues the file; insert no more documents than it has");
    }
    for (size_t i = 0; !collection->source && i < collection->field_count; i++) {
        if (strchr(collection->fields[i].name, '.')) {
            return refuse(error, "collection.fields",
                          "generated documents are flat; give each field a name without dots");
        }
    }
    return true;
}

static bool sharded_with_documents(const struct scenario *scenario)
{
    bool stored = scenario->collections[0].preloaded_documents > 0;
    for (size_t i = 0; i < scenario->phase_count; i++) {
        const struct phase_spec *phase = &scenario->phases[i];
        if (phase->kind == PHASE_SHARD_COLLECTION) {
            return stored;
        }
        for (size_t k = 0; k < phase->load.operation_count; k++) {
            stored |= phase->load.operations[k].kind == OPERATION_INSERT;
        }
    }
    return false;
}

static bool check_collection(const struct scenario *scenario, struct error *error)
{
    const struct collection_spec *collection = &scenario->collections[0];
    if (collection->initial_chunk_count &&
        (scenario->cluster.release->shuffles_initial_chunks || collection->zone_range_count ||
         collection->chunk_count || sharded_with_documents(scenario))) {
        return refuse(error, "collection.initial_chunks",
                      "MongoDB makes them only before 8.0, for an empty collection without zones "
                      "or given chunks; list them in collection.chunks");
    }
    if (collection->collated || collection->time_field) {
        return refuse(error, collection->collated ? "collection.collated" : "collection.timeseries",
                      "only a plain collection is made; leave this out, and the dump's metadata "
                      "too if that sets it");
    }
    return true;
}

static bool hit_same_servers(const struct failure_spec *a, const struct failure_spec *b)
{
    return a->kind == b->kind &&
           (a->kind == FAILURE_LOSE_CONFIG_SERVERS || a->target == b->target) &&
           a->at_ns <= b->at_ns + b->duration_ns && b->at_ns <= a->at_ns + a->duration_ns;
}

static bool check_phase(const struct phase_spec *phase, struct error *error)
{
    if (phase->kind == PHASE_REPLAY) {
        return refuse(error, "do", "a log is replayed only in simulation; describe it as a mix");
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
    }
    for (size_t i = 0; i < phase->failure_count; i++) {
        enum failure_kind kind = phase->failures[i].kind;
        if (kind != FAILURE_STOP_ROUTER && kind != FAILURE_LOSE_CONFIG_SERVERS) {
            return refuse(error, "failures",
                          "a real election or slow-down takes no orders about its length or size; "
                          "use stop_router or lose_config_servers");
        }
        for (size_t k = 0; k < i; k++) {
            if (hit_same_servers(&phase->failures[i], &phase->failures[k])) {
                return refuse(error, "failures",
                              "two of them overlap on the same servers; make them one");
            }
        }
    }
    return true;
}

bool measurable(const struct loaded_scenario *loaded, struct error *error)
{
    const struct scenario *scenario = &loaded->scenario;
    for (size_t i = 0; i < scenario->phase_count; i++) {
        if (!check_phase(&scenario->phases[i], error)) {
            error_prepend_index(error, i);
            return error_prepend_key(error, "phases");
        }
    }
    return check_cluster(&scenario->cluster, error) && check_documents(scenario, error) &&
           check_collection(scenario, error) && check_balancer(loaded, error);
}
