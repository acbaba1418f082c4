#include "study/load/load.h"

#include "study/expect.h"
#include "study/load/files.h"
#include "study/load/loader.h"

#include <stdarg.h>
#include <string.h>

/* clang-format off */
static const struct section monitor_section = {
    "monitor",
    "What watches the shards over time.",
    (const struct param[]){
        {"interval", DURATION_AT(struct scenario, monitor_interval_ns), .preset = "10s",
         .min = "1ms",
         .help = "The step of the series, and of `load_imbalance`."},
        {0},
    },
};

const struct section scenario_section = {
    "scenario",
    "The whole file.",
    (const struct param[]){
        {"$schema", FORMS(FORM_TEXT),
         .help = "Where an editor finds the output of `shardsim schema`."},
        DESCRIPTION_PARAM,
        {"seed", COUNT_AT(struct scenario, seed), .preset = "1", .min = "0",
         .help = "All random numbers come from it."},
        {"cluster", FORMS(FORM_OBJECT), .section = &cluster_section, .preset = "{}",
         .help = "The servers and their rules."},
        {"collection", FORMS(FORM_OBJECT), .section = &collection_section,
         .help = "The shard key and the documents, if there is only one collection."},
        {"databases", FORMS(FORM_MAP), .section = &database_section,
         .help = "The databases of `collections`, by name."},
        {"collections", FORMS(FORM_MAP), .section = &collection_section,
         .help = "In place of `collection`: any number, by namespace, such as \"shop.orders\"."},
        {"balancer", FORMS(FORM_OBJECT), .section = &balancer_section, .preset = "{}",
         .help = "The policy that moves chunks."},
        {"phases", FORMS(FORM_LIST), .section = &phase_section, .required = true,
         .help = "What happens, one thing after another."},
        {"monitor", FORMS(FORM_OBJECT), .section = &monitor_section, .preset = "{}",
         .help = "How finely the run is recorded."},
        {"exact_keys", COUNT_AT(struct scenario, exact_keys), .preset = "33554432", .min = "1024",
         .max = "1e9",
         .help = "Keys kept in memory, shared equally among the collections. Past its share, a "
                 "collection's chunks keep summaries of their keys."},
        {"check_invariants", FLAG_AT(struct scenario, check_invariants), .preset = "false",
         .help = "Check the model's own state as it runs, which is slow."},
        {"expect", FORMS(FORM_LIST), .section = &expect_section,
         .help = "Bounds on the result. A miss gives exit status 1."},
        {"sweep", FORMS(FORM_OBJECT | FORM_LIST),
         .help = "Paths, each with a list of values: every combination runs. A list of such "
                 "objects runs them all."},
        {"repeat", FORMS(FORM_NUMBER),
         .help = "Runs each combination with this many seeds, counting up from `seed`."},
        {0},
    },
};
/* clang-format on */

bool loader_within(struct loader *loader, const char *key)
{
    return error_prepend_key(loader->error, key);
}

bool loader_within_list(struct loader *loader, const char *key, size_t index)
{
    error_prepend_index(loader->error, index);
    return loader_within(loader, key);
}

bool loader_within_phase(struct loader *loader, size_t number)
{
    const struct phase_spec *phase = &loader->phases[number];
    if (phase->parent) {
        loader_within_list(loader, "of", (size_t)(phase - phase->parent->members));
        phase = phase->parent;
    }
    return loader_within_list(loader, "phases", (size_t)(phase - loader->phases));
}

bool loader_within_collection(struct loader *loader, const char *key)
{
    if (key) {
        loader_within(loader, key);
    }
    return loader_within(loader, loader->reading->place);
}

bool loader_fail(struct loader *loader, const char *key, const char *format, ...)
{
    char message[sizeof loader->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error_input(loader->error, "%s", message);
    return loader_within(loader, key);
}

const char *loader_file(struct loader *loader, json_t *object, const char *key)
{
    const char *name = json_string_value(json_object_get(object, key));
    const char *path = file_locate(name, loader->folder, loader->arena, loader->error);
    if (!path) {
        loader_within(loader, key);
        return NULL;
    }
    json_object_set_new(object, key, json_string(path));
    json_array_append_new(loader->loaded->files, json_string(path));
    return path;
}

static bool check_one_run(struct loader *loader, const json_t *root)
{
    const char *key = json_object_get(root, "sweep")    ? "sweep"
                      : json_object_get(root, "repeat") ? "repeat"
                                                        : NULL;
    if (key) {
        return loader_fail(loader, key,
                           "only `shardsim run` takes a scenario of many runs; remove this key");
    }
    size_t phases = phases_count(json_object_get(root, "phases"));
    return (phases > 0 && phases <= PHASES_MAX) ||
           loader_fail(loader, "phases",
                       "give from 1 to %d phases, like {\"do\": \"insert\", \"documents\": 1000}",
                       PHASES_MAX);
}

static bool load_each(struct loader *loader, bool (*load)(struct loader *, json_t *collection))
{
    for (size_t i = 0; i < loader->scenario->collection_count; i++) {
        collection_select(loader, i);
        if (!load(loader, loader->reading->json)) {
            return loader_within_collection(loader, NULL);
        }
    }
    return true;
}

static bool sources_load(struct loader *loader)
{
    bool valid = true;
    for (size_t i = 0; valid && i < loader->scenario->collection_count; i++) {
        collection_select(loader, i);
        valid = source_load(loader);
    }
    return valid;
}

static bool load_parts(struct loader *loader, json_t *root)
{
    struct scenario *scenario = loader->scenario;
    if (!params_read(scenario_section.params, root, scenario, loader->error) ||
        !check_one_run(loader, root)) {
        return false;
    }
    json_t *cluster = json_object_get(root, "cluster");
    json_t *phases = json_object_get(root, "phases");
    if (!params_read(monitor_section.params, json_object_get(root, "monitor"), scenario,
                     loader->error)) {
        return loader_within(loader, "monitor");
    }
    /* The key depends on the release, and the number of shards on exported chunks. */
    if (!cluster_load(loader, cluster)) {
        return loader_within(loader, "cluster");
    }
    if (!collections_list(loader, root)) {
        return false;
    }
    traces_lend_keys(loader, phases);
    if (!load_each(loader, collection_load) || !load_each(loader, layout_import)) {
        return false;
    }
    exported_shards_number(loader);
    if (!shards_load(loader, cluster, phases_count(phases))) {
        return loader_within(loader, "cluster");
    }
    if (!databases_load(loader, json_object_get(root, "databases"))) {
        return loader_within(loader, "databases");
    }
    if (!load_each(loader, census_load) || !load_each(loader, layout_load)) {
        return false;
    }
    if (!balancer_load(loader, json_object_get(root, "balancer"))) {
        return loader_within(loader, "balancer");
    }
    return phases_load(loader, phases) &&
           expect_load(json_object_get(root, "expect"), loader->error) && sources_load(loader) &&
           timeline_check(loader);
}

bool scenario_load(const struct draft *draft, struct inputs *inputs, struct loaded_scenario *loaded,
                   struct error *error)
{
    loaded->resolved = json_deep_copy(draft->json);
    loaded->notes = json_array();
    loaded->files = json_array();
    loaded->own_inputs = inputs ? NULL : inputs_create();
    struct loader loader = {
        .draft = draft,
        .inputs = inputs ? inputs : loaded->own_inputs,
        .loaded = loaded,
        .scenario = &loaded->scenario,
        .arena = &loaded->arena,
        .error = error,
        .folder = folder_of(draft->file, &loaded->arena),
        .zone_names = arena_allocate(&loaded->arena, ZONES_MAX, sizeof(char *)),
        .collection_numbers = json_object(),
        .database_numbers = json_object(),
        .shard_numbers = json_object(),
    };
    loaded->scenario.cluster.zone_names = loader.zone_names;
    bool valid = load_parts(&loader, loaded->resolved);
    loaded->scenario.cluster.shard_queues = draft->shard_queues;
    json_decref(loader.collection_numbers);
    json_decref(loader.database_numbers);
    json_decref(loader.shard_numbers);
    for (size_t i = 0; i < loaded->scenario.collection_count; i++) {
        json_decref(loader.readings[i].filtered_fields);
    }
    if (!valid) {
        return error_in_file(error, draft->file ? draft->file : "");
    }
    idle_settings_note(&loader);
    for (size_t i = 0; i < loaded->scenario.collection_count; i++) {
        collection_select(&loader, i);
        source_attach(&loader);
    }
    params_arrange(scenario_section.params, loaded->resolved);
    params_arrange(loader.balancer_params, json_object_get(loaded->resolved, "balancer"));
    return true;
}

void loaded_scenario_finish(struct loaded_scenario *loaded)
{
    json_decref(loaded->resolved);
    json_decref(loaded->notes);
    json_decref(loaded->files);
    arena_finish(&loaded->arena);
    inputs_destroy(loaded->own_inputs);
    *loaded = (struct loaded_scenario){0};
}
