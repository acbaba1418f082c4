#include "study/json/nearest.h"
#include "study/what_if/parts.h"

#include <stdlib.h>

static const struct scenario *start_of(const struct script *script)
{
    return &script->what_if->start.scenario;
}

struct script script_start(const struct what_if *what_if)
{
    const struct scenario *start = &what_if->start.scenario;
    struct script script = {what_if, json_deep_copy(what_if->opening),
                            memory_allocate((size_t)start->cluster.shard_total, sizeof(bool)), 0};
    for (size_t i = 0; i < scenario_phase_total(start); i++) {
        if (start->phases[i].kind == PHASE_REMOVE_SHARD) {
            script.leaving[start->phases[i].shard] = true;
        }
    }
    for (int64_t i = 0; i < start->cluster.shard_total; i++) {
        script.leaving[i] |= start->cluster.shards[i].draining;
        script.serving += !script.leaving[i];
    }
    return script;
}

json_t *script_end(struct script *script)
{
    free(script->leaving);
    return script->phases;
}

void script_add(struct script *script, json_t *phase)
{
    json_array_append_new(script->phases, phase);
}

void script_start_balancer(struct script *script)
{
    if (start_of(script)->cluster.balancer_stopped) {
        script_add(script, json_pack("{ss}", "do", "start_balancer"));
    }
}

void script_add_shards(struct script *script, int64_t count)
{
    for (int64_t i = 0; i < count; i++, script->serving++) {
        script_add(script, json_pack("{ss}", "do", "add_shard"));
    }
}

static void drain(struct script *script, int64_t shard)
{
    script->leaving[shard] = true;
    script->serving--;
    script_add(script, json_pack("{ssss}", "do", "remove_shard", "shard",
                                 shard_name(&start_of(script)->cluster, shard)));
}

void script_drain_some(struct script *script, int64_t count)
{
    const struct cluster_spec *cluster = &start_of(script)->cluster;
    for (int zoned = 0; zoned < 2; zoned++) {
        for (int64_t i = cluster->shard_total - 1; i >= 0 && count > 0; i--) {
            if (!script->leaving[i] && (zoned || !cluster->shards[i].zones)) {
                drain(script, i);
                count--;
            }
        }
    }
}

/* The first shard that stays, or else NULL. */
static const char *heir_of(const struct script *script)
{
    const struct cluster_spec *cluster = &start_of(script)->cluster;
    for (int64_t i = 0; i < cluster->shard_total; i++) {
        if (!script->leaving[i]) {
            return shard_name(cluster, i);
        }
    }
    return NULL;
}

static bool is_written(const struct script *script, const char *key, const char *name)
{
    size_t index;
    const json_t *phase;
    json_array_foreach(script->phases, index, phase)
    {
        const char *named = json_string_value(json_object_get(phase, key));
        if (json_object_get(phase, "to") && named && !strcmp(named, name)) {
            return true;
        }
    }
    return false;
}

static void move_off(struct script *script, int64_t shard, const char *command, const char *key,
                     const char *name)
{
    const char *heir = heir_of(script);
    if (shard >= 0 && script->leaving[shard] && name && heir && !is_written(script, key, name)) {
        script_add(script, json_pack("{ssssss}", "do", command, key, name, "to", heir));
    }
}

void script_settle(struct script *script)
{
    const struct scenario *start = start_of(script);
    for (size_t i = 0; i < start->database_count; i++) {
        move_off(script, start->databases[i].primary, "move_primary", "database",
                 start->databases[i].name);
    }
    for (size_t i = 0; i < start->collection_count; i++) {
        const struct collection_spec *collection = &start->collections[i];
        move_off(script, collection->placed ? collection->shard : -1, "move_collection",
                 "collection", collection->namespace);
    }
    script_add(script, json_pack("{ssss}", "do", "settle", "limit", "365d"));
}

static bool drain_named(struct script *script, const char *name, struct error *error)
{
    const struct cluster_spec *cluster = &start_of(script)->cluster;
    struct nearest nearest = {.typed = name};
    for (int64_t i = 0; i < cluster->shard_total; i++) {
        if (!strcmp(shard_name(cluster, i), name)) {
            if (!script->leaving[i]) {
                drain(script, i);
            }
            return true;
        }
        nearest_offer(&nearest, shard_name(cluster, i));
    }
    nearest_fail(&nearest, "shard", error);
    return error_prepend_key(error, "--drain");
}

static bool has_growth(const struct what_if *what_if)
{
    const json_t *scenario = what_if->start.resolved;
    json_t *collections = json_object_get(scenario, "collections"), *collection;
    double most = json_number_value(json_object_get(
        json_object_get(json_object_get(scenario, "collection"), "measured"), "growth"));
    const char *namespace;
    json_object_foreach(collections, namespace, collection)
    {
        most += json_number_value(
                    json_object_get(json_object_get(collection, "measured"), "growth")) > 0;
    }
    return most > 0;
}

static bool add_change(struct script *script, const struct change *change, struct error *error)
{
    switch (change->kind) {
    case CHANGE_ADD_SHARDS:
        script_add_shards(script, change->count);
        return true;
    case CHANGE_DRAIN:
        return drain_named(script, change->name, error);
    case CHANGE_GROW:
        script_add(script, json_pack("{sssO}", "do", "grow", "duration", change->value));
        return has_growth(script->what_if) ||
               error_input(error, "no growth was measured; give a collection's documents a second, "
                                  "as in --set collections.DB.NAME.measured.growth=50") ||
               error_prepend_key(error, "--grow");
    default:
        script_add(
            script,
            json_pack("{ssss*so}", "do",
                      change->kind == CHANGE_RESHARD ? "reshard_collection" : "refine_shard_key",
                      "collection", change->name, "shard_key", json_deep_copy(change->value)));
        return true;
    }
}

/* Shards that are added and drained one after the other share a settle. */
bool script_add_changes(struct script *script, struct error *error)
{
    const struct questions *questions = script->what_if->questions;
    const struct change *end = questions->changes + questions->change_count;
    for (const struct change *change = questions->changes; change < end; change++) {
        if (!add_change(script, change, error)) {
            return false;
        }
        bool goes_on =
            change->kind <= CHANGE_DRAIN && change + 1 < end && change[1].kind <= CHANGE_DRAIN;
        if (change->kind != CHANGE_GROW && !goes_on) {
            script_settle(script);
        }
    }
    return true;
}
