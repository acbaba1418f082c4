#include "study/result_json.h"

#include "base/format.h"
#include "base/numbers.h"
#include "study/assumptions.h"
#include "study/json/extended.h"
#include "study/json/file.h"
#include "study/metrics.h"
#include "study/series_json.h"

#include <math.h>
#include <string.h>

/* Past this many figures of a collection on a shard, phases list only the collections that changed.
 */
enum { PORTIONS_LISTED_MAX = 200000 };

static const char *const decision_names[DECISION_KINDS] = {
    [DECISION_SPLIT] = "split",     [DECISION_MERGE] = "merge", [DECISION_MIGRATION] = "migration",
    [DECISION_REFUSAL] = "refusal", [DECISION_STALL] = "stall", [DECISION_JUMBO] = "jumbo",
    [DECISION_NOTICE] = "notice",
};

static void put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new_nocheck(object, key, value);
}

static void put_count(json_t *object, const char *key, int64_t count)
{
    put(object, key, json_integer(count));
}

static void put_figure(json_t *object, const char *key, double figure)
{
    put(object, key, json_figure(figure));
}

static void put_shard(json_t *object, const char *key, const struct scenario *scenario,
                      int64_t shard)
{
    put(object, key, json_string(shard_name(&scenario->cluster, shard)));
}

static void put_namespace(json_t *object, const struct collection_spec *collection)
{
    if (collection && collection->namespace) {
        put(object, "collection", json_string(collection->namespace));
    }
}

static void add_chunks(json_t *list, const struct scenario *scenario,
                       const struct collection_spec *collection, const struct result_chunk *chunks,
                       size_t count)
{
    for (size_t i = 0; i < count; i++) {
        json_t *json = json_object();
        put_namespace(json, collection);
        put(json, "min", key_json(&collection->shard_key, chunks[i].min));
        put_shard(json, "shard", scenario, chunks[i].shard);
        put(json, "jumbo", json_boolean(chunks[i].jumbo));
        put_count(json, "documents", chunks[i].documents);
        put_count(json, "bytes", chunks[i].bytes);
        put_figure(json, "position", chunks[i].position);
        json_array_append_new(list, json);
    }
}

/* What decides which metrics an object of the result has. */
struct scope {
    const struct scenario *scenario;
    const struct phase_spec *phase;
    enum metric_place place; /* 0 for the phase itself */
    bool expires;
    bool modelled;
};

static bool is_within(struct scope scope, enum metric_scope of)
{
    switch (of) {
    case OF_LOADS:
        return phase_has_load(scope.phase);
    case OF_SETTLES:
        return scope.phase->kind == PHASE_SETTLE;
    case OF_COMMANDS:
        return phase_has_command(scope.phase);
    case OF_EXPIRY:
        return scope.expires;
    default:
        return true;
    }
}

static void put_metric(json_t *json, struct scope scope, enum metric_id id, double figure)
{
    bool applies = is_within(scope, metrics[id].of);
    if (metric_is_in(id, scope.place) && (scope.modelled || !metrics[id].modelled) &&
        (applies || metrics[id].null_otherwise)) {
        metric_put(json, id, applies ? figure : NAN);
    }
}

/* Each takes a metric from `figures` to `json`. */
#define PUT(id, member, ...) put_metric(json, scope, M_##id, (double)figures->member);
#define OR_COUNTED(id, member, ...) || figures->member
#define PUT_FIGURE(id, type, ...) PUT(id, __VA_ARGS__)

static json_t *shards_json(struct scope scope, const struct result_shard *shards, size_t count)
{
    json_t *list = json_array();
    for (const struct result_shard *figures = shards; figures < shards + count; figures++) {
        json_t *json = json_object();
        put_shard(json, "name", scope.scenario, figures - shards);
        SHARD_METRICS(PUT_FIGURE)
        json_array_append_new(list, json);
    }
    return list;
}

static void put_command(json_t *json, struct scope scope, const struct result_command *figures)
{
    COMMAND_METRICS(PUT_FIGURE)
}

static json_t *figures_json(struct scope scope, const struct result_phase *figures)
{
    json_t *json = json_pack("{ss}", "do", scope.phase->name);
    put_namespace(json, phase_collection(scope.scenario, scope.phase));
    if (scope.phase->kind == PHASE_MOVE_PRIMARY) {
        put(json, "database", json_string(scope.scenario->databases[scope.phase->database].name));
    }
    PHASE_METRICS(PUT_FIGURE, PUT, PUT)
    put_command(json, scope, &figures->command);
    return json;
}

/* `before` is the previous phase, and `listed` holds each collection's shards as they were last
 * written. Those that have not changed are shared, or left out if `only_changes` is set. */
static json_t *collections_json(struct scope scope, const struct result_phase *phase,
                                const struct result_phase *before, json_t *listed,
                                bool only_changes)
{
    json_t *collections = json_object();
    scope.place = IN_COLLECTIONS;
    for (size_t i = 0; i < scope.scenario->collection_count; i++) {
        const struct result_phase_collection *figures = &phase->collections[i];
        const char *namespace = scope.scenario->collections[i].namespace;
        if (!before || !before->collections || before->collections[i].shards != figures->shards) {
            put(listed, namespace, shards_json(scope, figures->shards, phase->shard_count));
        } else if (only_changes && !(0 COUNTER_METRICS(OR_COUNTED))) {
            continue;
        }
        json_t *json = json_object();
        COUNTER_METRICS(PUT)
        put(json, "shards", json_incref(json_object_get(listed, namespace)));
        put(collections, namespace, json);
    }
    return collections;
}

static json_t *bottleneck_json(const struct scenario *scenario, const struct bottleneck *bottleneck)
{
    static const char *const names[] = {
        [RESOURCE_SHARD_CORES] = "shard_cores", [RESOURCE_DISK] = "disk",
        [RESOURCE_ROUTERS] = "routers",         [RESOURCE_CLIENTS] = "clients",
        [RESOURCE_CONFIG] = "config",           [RESOURCE_HOST] = "host",
    };
    json_t *json = json_pack("{ss?snsb}", "resource", names[bottleneck->resource], "shard",
                             "saturated", bottleneck->saturated);
    if (bottleneck->resource && bottleneck->shard >= 0) {
        put_shard(json, "shard", scenario, bottleneck->shard);
    }
    return json;
}

/* `phases` may be NULL, for phases without figures. */
static json_t *phases_json(const struct scenario *scenario, const struct result_phase *phases)
{
    static const struct result_phase blank;
    struct scope scope = {.scenario = scenario, .expires = scenario_expires(scenario)};
    bool crowded =
        scenario->phase_count * scenario->collection_count * (size_t)scenario->cluster.shard_total >
        PORTIONS_LISTED_MAX;
    json_t *list = json_array(), *listed = json_object();
    for (size_t i = 0; i < scenario->phase_count; i++) {
        const struct result_phase *phase = phases ? &phases[i] : &blank;
        scope.phase = &scenario->phases[i];
        scope.modelled = !phases || phase->assessed;
        json_t *json = figures_json(scope, phase);
        if (scope.modelled && phase_has_load(scope.phase)) {
            put(json, "bottleneck", bottleneck_json(scenario, &phase->bottleneck));
        }
        put(json, "shards", shards_json(scope, phase->shards, phase->shard_count));
        if (phase->collections && scenario->collections->namespace) {
            put(json, "collections",
                collections_json(scope, phase, i ? phase - 1 : NULL, listed,
                                 crowded && i + 1 < scenario->phase_count));
        }
        size_t unchanged =
            scenario->collection_count - json_object_size(json_object_get(json, "collections"));
        if (json_object_get(json, "collections") && unchanged) {
            put_count(json, "collections_left_out", (int64_t)unchanged);
        }
        json_t *members = scope.phase->member_count ? json_array() : NULL;
        for (size_t k = 0; k < scope.phase->member_count; k++) {
            const struct phase_spec *member = &scope.phase->members[k];
            json_array_append_new(
                members,
                figures_json((struct scope){scenario, member, IN_MEMBERS, scope.expires, false},
                             phases ? &phases[member - scenario->phases] : &blank));
        }
        put(json, "of", members);
        json_array_append_new(list, json);
    }
    json_decref(listed);
    return list;
}

static json_t *pattern_json(const struct key_pattern *key)
{
    json_t *json = json_object();
    for (const struct key_field *field = key->fields; field < key->fields + key->field_count;
         field++) {
        put(json, field->name, field->hashed ? json_string("hashed") : json_integer(1));
    }
    return json;
}

/* Each collection's shard key at the end, or null. */
static json_t *shard_keys_json(const struct scenario *scenario, const struct result *result)
{
    json_t *keys = json_object();
    for (size_t i = 0; i < scenario->collection_count; i++) {
        const struct result_collection *collection = &result->collections[i];
        put(keys, scenario->collections[i].namespace,
            collection->chunk_count ? pattern_json(&collection->spec->shard_key) : json_null());
    }
    return keys;
}

static json_t *side_json(const struct side *side)
{
    return json_pack("{sIsIso}", "bytes", (json_int_t)side->bytes, "chunks",
                     (json_int_t)side->chunks, "load", json_figure(side->load));
}

static json_t *decision_json(const struct scenario *scenario, const struct decision *decision)
{
    const struct key_pattern *key =
        &(decision->collection ? decision->collection : scenario->collections)->shard_key;
    json_t *json = json_object();
    put(json, "at", json_seconds((double)decision->at_ns));
    put(json, "kind", json_string(decision_names[decision->kind]));
    put_namespace(json, decision->collection);
    put(json, "reason", json_text(decision->reason ? decision->reason : ""));
    if (decision->min.values && decision->max.values) {
        put(json, "min", key_json(key, decision->min));
        put(json, "max", key_json(key, decision->max));
        put(json, "positions",
            json_pack("[oo]", json_figure(decision->min_position),
                      json_figure(decision->max_position)));
        put_count(json, "documents", decision->documents);
        put_count(json, "bytes", decision->bytes);
    }
    if (decision->shard >= 0) {
        put_shard(json, "shard", scenario, decision->shard);
    }
    if (decision->recipient >= 0) {
        put_shard(json, "to", scenario, decision->recipient);
    }
    if (decision->duration_ns > 0) {
        put(json, "seconds", json_seconds((double)decision->duration_ns));
    }
    if (decision->is_failure) {
        put(json, "failure", json_true());
    }
    if (decision->grounds.donor.chunks) {
        put(json, "donor", side_json(&decision->grounds.donor));
        put(json, "recipient", side_json(&decision->grounds.recipient));
        put_figure(json, "load", decision->grounds.chunk_load);
    }
    if (decision->chunks) {
        json_t *chunks = json_array();
        add_chunks(chunks, scenario, decision->collection, decision->chunks, decision->chunk_count);
        put(json, "chunks", chunks);
    }
    return json;
}

static json_t *decisions_json(const struct scenario *scenario, const struct result *result)
{
    json_t *list = json_array();
    for (size_t i = 0; i < result->decision_count; i++) {
        json_array_append_new(list, decision_json(scenario, &result->decisions[i]));
    }
    return list;
}

json_t *result_json_brief(const struct loaded_scenario *loaded, const struct result *result)
{
    json_t *findings = json_array();
    for (size_t i = 0; i < result->finding_count; i++) {
        json_array_append_new(findings, json_text(result->findings[i]));
    }
    json_array_extend(findings, loaded->notes);
    json_t *totals = json_object();
    for (size_t kind = 0; kind < DECISION_KINDS; kind++) {
        put_count(totals, decision_names[kind], result->decision_totals[kind]);
    }
    json_t *json = json_pack("{sisssOso}", "format", RESULT_FORMAT, "version", SHARDSIM_VERSION,
                             "scenario", loaded->resolved, "findings", findings);
    put_count(json, "key_sampling", result->key_sampling);
    put(json, "phases", phases_json(&loaded->scenario, result->phases));
    if (loaded->scenario.collections->namespace) {
        put(json, "shard_keys", shard_keys_json(&loaded->scenario, result));
    }
    put(json, "assumed_hardware", assumptions_json(&loaded->scenario, result, findings));
    put(json, "decision_totals", totals);
    return json;
}

json_t *result_json(const struct loaded_scenario *loaded, const struct result *result)
{
    const struct scenario *scenario = &loaded->scenario;
    json_t *json = result_json_brief(loaded, result), *initial = json_array(),
           *final = json_array();
    for (size_t i = 0; i < scenario->collection_count; i++) {
        const struct result_collection *collection = &result->collections[i];
        add_chunks(initial, scenario, &scenario->collections[i], collection->initial_chunks,
                   collection->initial_chunk_count);
        add_chunks(final, scenario, collection->spec, collection->chunks, collection->chunk_count);
    }
    put(json, "initial_chunks", initial);
    put(json, "chunks", final);
    if (result->series_count) {
        put(json, "series", series_json(scenario, result));
    }
    if (result->bin_keys) {
        put(json, "key_space", key_space_json(result));
    }
    put(json, "decisions", decisions_json(scenario, result));
    return json;
}

bool result_json_brief_has(const char *path)
{
    return strncmp(path, "phases", strlen("phases")) == 0;
}

void result_json_trim(json_t *result)
{
    static const char *const bulky[] = {"initial_chunks", "chunks", "series", "key_space",
                                        "decisions"};
    for (size_t i = 0; i < COUNT_OF(bulky); i++) {
        json_object_del(result, bulky[i]);
    }
}

json_t *result_json_outline(const struct scenario *scenario)
{
    return json_pack("{so}", "phases", phases_json(scenario, NULL));
}
