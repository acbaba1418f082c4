#include "real/measure.h"

#include "base/numbers.h"
#include "real/driver/run.h"
#include "real/measurable.h"
#include "study/expect.h"
#include "study/json/file.h"
#include "study/metrics.h"
#include "study/result_json.h"

#include <stdlib.h>
#include <string.h>

static bool blame(const struct draft *draft, struct error *error)
{
    return draft->file && error->kind == ERROR_INPUT && error_in_file(error, draft->file);
}

static void drop_metrics(json_t *owner, const enum metric_id *ids, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *key = metrics[ids[i]].key, *dot = strchr(key, '.');
        size_t length = dot ? (size_t)(dot - key) : strlen(key);
        json_t *group = dot ? json_object_getn(owner, key, length) : NULL;
        if (group) {
            json_object_del(group, dot + 1);
        }
        if (!json_object_size(group)) {
            json_object_deln(owner, key, length);
        }
    }
}

/* A count that was not taken must not read as zero. */
static void drop_from_phase(json_t *phase, const struct phase_spec *spec)
{
    static const enum metric_id never[] = {M_SINGLE_SHARD, M_MULTI_SHARD, M_SCATTER_GATHER,
                                           M_RETRIES,      M_REFRESHES,   M_COMMAND_BYTES,
                                           M_DISK_NEEDED,  M_WRITE_PAUSE};
    drop_metrics(phase, never, COUNT_OF(never));
    if (spec->kind != PHASE_DELETE_MANY && spec->kind != PHASE_UPDATE_MANY) {
        drop_metrics(phase, &(enum metric_id){M_COMMAND_DOCUMENTS}, 1);
    }
    for (size_t i = 0; i < spec->member_count; i++) {
        drop_from_phase(json_array_get(json_object_get(phase, "of"), i), &spec->members[i]);
    }
    const char *namespace;
    json_t *collection;
    json_object_foreach(json_object_get(phase, "collections"), namespace, collection)
    {
        drop_metrics(collection, &(enum metric_id){M_EXPIRED}, 1);
        const json_t *shards = json_object_get(collection, "shards");
        for (size_t i = 0; i < json_array_size(shards); i++) {
            drop_metrics(json_array_get(shards, i), &(enum metric_id){M_SHARD_OPERATIONS}, 1);
        }
    }
}

static void drop_unmeasured(json_t *result, const struct scenario *scenario, bool local)
{
    static const enum metric_id inside[] = {M_MIGRATIONS, M_MOVED_BYTES, M_REFUSALS,
                                            M_SPLITS,     M_MERGES,      M_CHUNK_SIZE};
    for (size_t i = 0; i < scenario->phase_count; i++) {
        json_t *phase = json_array_get(json_object_get(result, "phases"), i);
        drop_from_phase(phase, &scenario->phases[i]);
        if (!local) {
            drop_metrics(phase, inside, COUNT_OF(inside));
            json_object_del(phase, "shards");
        }
    }
    if (!local) {
        result_json_trim(result);
    }
}

static bool check_release(const struct release *release, const char *bin, struct error *error)
{
    char version[VERSION_BYTES];
    if (!local_version(bin, version, error)) {
        return false;
    }
    if (release_of_version(version) == release) {
        return true;
    }
    error_input(error, "the scenario is for %s, but %s has MongoDB %s; change one of them",
                release->name, bin, version);
    return error_prepend_key(error, "cluster.mongodb");
}

static bool check_expectations(const struct loaded_scenario *loaded, struct error *error)
{
    json_t *outline = result_json_outline(&loaded->scenario);
    drop_unmeasured(outline, &loaded->scenario, true);
    bool ok = expect_foresee(json_object_get(loaded->resolved, "expect"), outline, error);
    json_decref(outline);
    return ok;
}

bool measure_check(const struct draft *draft, struct inputs *inputs, const struct site *site,
                   struct error *error)
{
    struct loaded_scenario loaded = {0};
    bool ok = (scenario_load(draft, inputs, &loaded, error) && measurable(&loaded, error) &&
               check_expectations(&loaded, error) &&
               check_release(loaded.scenario.cluster.release, site->bin, error)) ||
              blame(draft, error);
    loaded_scenario_finish(&loaded);
    return ok;
}

struct reporter {
    const struct site *site;
    const struct scenario *scenario;
};

static void report(void *context, size_t phase, double done, int64_t now_ns)
{
    const struct reporter *reporter = context;
    reporter->site->progress(&(struct batch_progress){
        .run_count = 1,
        .phase = phase,
        .phase_count = reporter->scenario->phase_count,
        .phase_name = reporter->scenario->phases[phase].name,
        .phase_done = done,
        .now_ns = now_ns,
    });
}

static void add_host(json_t *result, const struct real_run *run)
{
    json_object_set_new(result, "server", json_string(run->version));
    if (!run->cores) {
        return;
    }
    json_object_set_new(result, "cores", json_integer(run->cores));
    for (size_t i = 0; i < run->scenario->phase_count; i++) {
        json_t *phase = json_array_get(json_object_get(result, "phases"), i);
        if (phase_has_load(&run->scenario->phases[i])) {
            json_object_set_new(json_object_get(phase, "utilization"), "others",
                                json_figure(run->others[i]));
        }
    }
}

static const char **source_paths(const struct loaded_scenario *loaded, struct arena *arena)
{
    const struct scenario *scenario = &loaded->scenario;
    const char **paths = arena_allocate(arena, scenario->collection_count, sizeof *paths);
    for (size_t i = 0; i < scenario->collection_count; i++) {
        const char *namespace = scenario->collections[i].namespace;
        const json_t *collection =
            namespace ? json_object_get(json_object_get(loaded->resolved, "collections"), namespace)
                      : json_object_get(loaded->resolved, "collection");
        paths[i] = json_string_value(json_object_get(collection, "source"));
    }
    return paths;
}

/* A real server gets a filter as the user wrote it, and not as the simulator understands it. */
static const char **filters(const struct loaded_scenario *loaded, struct arena *arena)
{
    const struct scenario *scenario = &loaded->scenario;
    const char **texts = arena_allocate(arena, scenario_phase_total(scenario), sizeof *texts);
    for (size_t i = 0; i < scenario_phase_total(scenario); i++) {
        const struct phase_spec *phase = &scenario->phases[i], *parent = phase->parent;
        const json_t *json = json_array_get(json_object_get(loaded->resolved, "phases"),
                                            parent ? (size_t)(parent - scenario->phases) : i);
        if (parent) {
            json = json_array_get(json_object_get(json, "of"), (size_t)(phase - parent->members));
        }
        if (phase->statement) {
            char *text = memory_checked(json_dumps(json_object_get(json, "filter"), 0));
            texts[i] = arena_format(arena, "%s", text);
            free(text);
        }
    }
    return texts;
}

static json_t *run_loaded(const struct loaded_scenario *loaded, const struct site *site,
                          struct error *error)
{
    struct reporter reporter = {site, &loaded->scenario};
    const struct progress progress = {report, &reporter};
    struct result result = {0};
    struct real_run run = {
        .scenario = &loaded->scenario,
        .source_paths = source_paths(loaded, &result.arena),
        .filters = filters(loaded, &result.arena),
        .progress = site->progress ? &progress : NULL,
        .result = &result,
        .balancing = balancing_of(loaded),
    };
    json_t *json = NULL;
    if (site->bin ? run_local(&run, site->bin, error) : run_remote(&run, site->remote, error)) {
        json = result_json(loaded, &result);
        drop_unmeasured(json, &loaded->scenario, site->bin != NULL);
        add_host(json, &run);
    }
    arena_finish(&result.arena);
    return json;
}

json_t *measure(const struct draft *draft, struct inputs *inputs, const struct site *site,
                struct error *error)
{
    struct loaded_scenario loaded = {0};
    json_t *result =
        scenario_load(draft, inputs, &loaded, error) ? run_loaded(&loaded, site, error) : NULL;
    if (!result || !expect_judge(json_object_get(loaded.resolved, "expect"), result, error)) {
        json_decref(result);
        result = NULL;
        blame(draft, error);
    }
    loaded_scenario_finish(&loaded);
    return result;
}
