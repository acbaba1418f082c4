/* Says which settings can have no effect, given the others. They are not refused: a sweep, or a
 * profile that a shard names, may well set them, and stored results hold them. */
#include "base/format.h"
#include "base/numbers.h"
#include "study/hardware.h"
#include "study/json/file.h"
#include "study/load/loader.h"

#include <string.h>

static void note(struct loader *loader, const char *setting, const char *reason)
{
    json_array_append_new(
        loader->loaded->notes,
        json_text(arena_format(loader->arena, "There is no effect from %s: %s.", setting, reason)));
}

/* The keys that start with one of the prefixes and differ between the two; NULL if none does. */
static const char *differences(struct loader *loader, const char *const *prefixes,
                               const struct hardware *a, const struct hardware *b)
{
    const char *keys = NULL;
    for (const struct param *param = hardware_params; param->key; param++) {
        for (const char *const *prefix = prefixes; *prefix; prefix++) {
            if (strncmp(param->key, *prefix, strlen(*prefix)) == 0 &&
                hardware_differs(param, a, b)) {
                keys = keys ? arena_format(loader->arena, "%s, %s", keys, param->key) : param->key;
            }
        }
    }
    return keys;
}

static void check_hardware(struct loader *loader)
{
    static const char *const cores[] = {"client_cores", "router_cores", "config_cores",
                                        "shard_cores", NULL};
    static const char *const scheduling[] = {"affinity", "wake", "housekeeping", NULL};
    static const char *const of_cluster[] = {"variability",   "shared_cores",      "cold_",
                                             "crowded_entry", "network_bandwidth", "client_",
                                             "router_",       "config_",           NULL};
    const struct cluster_spec *cluster = &loader->scenario->cluster;
    struct hardware usual;
    json_t *name = json_string("default");
    hardware_load(name, NULL, &usual, loader->error);
    json_decref(name);
    const char *own_cores = differences(loader, cores, &cluster->hardware, &usual);
    const char *misplaced = NULL;
    for (int64_t i = 0; i < cluster->shard_total; i++) {
        const struct hardware *own = cluster->shards[i].hardware;
        const char *keys =
            misplaced ? NULL : differences(loader, of_cluster, own, &cluster->hardware);
        if (keys) {
            misplaced = arena_format(loader->arena, "%s's own %s", shard_name(cluster, i), keys);
        }
        if (!own_cores && own->shard_cores != cluster->hardware.shard_cores) {
            own_cores = "shard_cores";
        }
    }
    const char *unscheduled = differences(loader, scheduling, &cluster->hardware, &usual);
    if (unscheduled && cluster->hardware.time_slice_ns == 0) {
        note(loader, unscheduled, "it needs a cluster.hardware.time_slice, such as \"3ms\"");
    }
    if (misplaced) {
        note(loader, misplaced, "only cluster.hardware sets that");
    }
    if (own_cores && cluster->hardware.shared_cores > 0) {
        note(loader, own_cores,
             "every process runs on one host; set cluster.hardware.shared_cores to 0 to give each "
             "its own");
    }
}

static void check_zones(struct loader *loader)
{
    uint64_t ranged = 0;
    for (size_t i = 0; i < loader->scenario->collection_count; i++) {
        for (const struct keying *key = loader->readings[i].keying; key; key = key->previous) {
            ranged |= collection_zones(key->spec);
        }
    }
    for (size_t zone = 1; zone <= loader->scenario->cluster.zone_count; zone++) {
        if (!(ranged >> zone & 1)) {
            note(loader,
                 arena_format(loader->arena, "the zone \"%.100s\"", loader->zone_names[zone - 1]),
                 "no collection's \"zones\" give it a range of keys");
        }
    }
}

static void check_balancer(struct loader *loader)
{
    const struct balancer_spec *balancer = &loader->scenario->balancer;
    if (strcmp(balancer->policy->name, "none") == 0 &&
        (balancer->has_active_hours || balancer->pause_ns != SECOND_NS)) {
        note(loader, balancer->has_active_hours ? "balancer.active_hours" : "balancer.pause",
             "the policy \"none\" never moves a chunk");
    }
}

static bool picks_in_vain(const struct load_spec *load)
{
    for (const struct operation_spec *operation = load->operations;
         operation < load->operations + load->operation_count; operation++) {
        if (operation->kind == OPERATION_QUERY && operation->pick.distribution != PICK_UNIFORM &&
            !operation->match_count && !operation->range_field) {
            return true;
        }
    }
    return false;
}

static void check_phase(struct loader *loader, size_t index)
{
    const struct release *release = loader->scenario->cluster.release;
    const struct phase_spec *phase = &loader->scenario->phases[index];
    index = phase->parent ? (size_t)(phase->parent - loader->phases) : index;
    if (phase->auto_split && release->auto_split == AUTO_SPLIT_NEVER) {
        note(loader, arena_format(loader->arena, "the auto_split of phase %zu", index),
             arena_format(loader->arena, "MongoDB %s splits chunks only to move them",
                          release->name));
    }
    if (picks_in_vain(&phase->load)) {
        note(loader, arena_format(loader->arena, "a query's pick in phase %zu", index),
             "its filter is empty; add \"match\" or \"range\"");
    }
}

static void check_resharding(struct loader *loader)
{
    const struct scenario *scenario = loader->scenario;
    json_t *cluster = json_object_get(loader->loaded->resolved, "cluster");
    const struct param *minimum = params_find(cluster_section.params, "resharding_minimum");
    for (size_t i = 0; i < scenario_phase_total(scenario); i++) {
        if (phase_reshards(&scenario->phases[i])) {
            params_preset(cluster, minimum->key, param_json(minimum, &scenario->cluster));
            return;
        }
    }
    if (json_object_get(cluster, minimum->key)) {
        note(loader, "cluster.resharding_minimum", "no phase reshards or moves a collection");
    }
}

void idle_settings_note(struct loader *loader)
{
    enum { NOTES_MAX = 16 };
    check_hardware(loader);
    check_zones(loader);
    check_balancer(loader);
    check_resharding(loader);
    for (size_t i = 0; i < scenario_phase_total(loader->scenario) &&
                       json_array_size(loader->loaded->notes) < NOTES_MAX;
         i++) {
        check_phase(loader, i);
    }
}
