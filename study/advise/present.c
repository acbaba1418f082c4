#include "study/advise/present.h"

#include "base/format.h"
#include "base/numbers.h"
#include "study/json/file.h"
#include "study/json/nearest.h"
#include "study/load/files.h"
#include "study/metrics.h"
#include "study/pattern.h"
#include "study/same_json.h"
#include "study/snapshot/twin.h"

#include <math.h>
#include <unistd.h>

struct twin {
    const struct advise_request *request; /* the user's */
    struct draft draft;                   /* with only the one collection */
    const char *namespace;
    json_t *collection;
    struct loaded_scenario loaded;
    struct inputs *inputs;
    struct arena arena;
};

bool path_is_twin(const char *path)
{
    struct arena arena = {0};
    const char *scenario = scenario_in(path, &arena), *folder = folder_of(scenario, &arena);
    bool is = folder && !strcmp(basename(scenario), TWIN_SCENARIO) && access(scenario, F_OK) == 0;
    arena_finish(&arena);
    return is;
}

static bool choose_collection(struct twin *twin, struct error *error)
{
    json_t *collections = json_object_get(twin->draft.json, "collections"), *collection;
    const char *wanted = twin->request->namespace, *namespace;
    struct nearest nearest = {.typed = wanted ? wanted : ""};
    json_object_foreach(collections, namespace, collection)
    {
        nearest_offer(&nearest, namespace);
        if (wanted ? !strcmp(wanted, namespace) : json_object_size(collections) == 1) {
            twin->namespace = arena_format(&twin->arena, "%s", namespace);
        }
    }
    if (!twin->namespace) {
        return wanted ? nearest_fail(&nearest, "collection", error)
                      : error_input(error, "name a collection with --namespace, one of: %s",
                                    nearest.offered);
    }
    json_t *only = json_pack("{sn}", twin->namespace), *part = twin_part(twin->draft.json, only);
    json_decref(only);
    json_decref(twin->draft.json);
    twin->draft.json = part;
    twin->collection = json_object_get(json_object_get(part, "collections"), twin->namespace);
    json_object_set_new(part, "phases", json_pack("[{ss}]", "do", "settle"));
    json_object_del(json_object_get(part, "cluster"), "balancer_stopped");
    return true;
}

static bool choose_documents(struct twin *twin, const char *documents, struct error *error)
{
    const char *path = documents ? file_locate(documents, NULL, &twin->arena, error) : NULL;
    if (path) {
        json_object_set_new(twin->collection, "source", json_text(path));
        json_object_del(twin->collection, "source_part");
        json_object_del(twin->collection, "fields");
    }
    return (path || !documents) &&
           (json_object_get(twin->collection, "source") ||
            error_input(error,
                        "the twin has no documents of %s; export a sample of them, and name "
                        "it with --documents",
                        twin->namespace));
}

static const json_t *resolved_collection(const struct twin *twin)
{
    return json_object_get(json_object_get(twin->loaded.resolved, "collections"), twin->namespace);
}

/* The twin's own settings come before the user's. */
static bool adjust(const void *context, struct draft *draft, struct error *error)
{
    const struct twin *twin = context;
    const json_t *cluster = json_object_get(twin->loaded.resolved, "cluster");
    const json_t *collection = resolved_collection(twin);
    const json_t *own_size = json_object_get(collection, "chunk_size");
    const struct {
        const char *path;
        const json_t *value;
    } settings[] = {
        {"cluster.mongodb", json_object_get(cluster, "mongodb")},
        {"cluster.chunk_size", own_size ? own_size : json_object_get(cluster, "chunk_size")},
        {"collection.document_size", json_object_get(collection, "document_size")},
        {"collection.source_part", json_object_get(collection, "source_part")},
    };
    bool valid = true;
    for (size_t i = 0; valid && i < COUNT_OF(settings); i++) {
        valid = !settings[i].value ||
                draft_set(draft, settings[i].path, json_deep_copy(settings[i].value), error);
    }
    return valid && twin->request->adjust(twin->request->context, draft, error);
}

static bool holds(const json_t *list, const json_t *key)
{
    bool found = false;
    for (size_t i = 0; i < json_array_size(list); i++) {
        found |= json_same(json_array_get(list, i), key);
    }
    return found;
}

static void describe(struct twin *twin, struct advise_request *request)
{
    const struct cluster_spec *cluster = &twin->loaded.scenario.cluster;
    const struct collection_spec *spec = twin->loaded.scenario.collections;
    json_t *key = json_object_get(resolved_collection(twin), "shard_key");
    int64_t serving = 0;
    for (int64_t i = 0; i < cluster->shard_count; i++) {
        serving += !cluster->shards[i].draining;
    }
    request->data_path = json_string_value(json_object_get(resolved_collection(twin), "source"));
    request->namespace = twin->namespace;
    request->shards = request->shards ? request->shards : max64(2, serving);
    request->loaded_bytes = spec->preloaded_documents * spec->document_size_bytes;
    request->size_bytes =
        request->size_bytes ? max64(request->size_bytes, request->loaded_bytes) : 0;
    request->existing = spec;
    request->adjust = adjust;
    request->context = twin;
    if (key && !holds(request->keys, key)) {
        json_array_append(request->keys, key);
    }
}

static json_t *change_phase(struct twin *twin, const json_t *key)
{
    const struct collection_spec *spec = twin->loaded.scenario.collections;
    bool refines = pattern_refines(pattern_from_json(key, &twin->arena), spec->shard_key);
    return json_pack("{sssoso*}", "do", refines ? "refine_shard_key" : "reshard_collection",
                     "shard_key", json_deep_copy(key), "zones",
                     !refines && spec->zone_range_count ? json_array() : NULL);
}

/* The command, and the balancing that follows it. */
static json_t *price_json(const json_t *result)
{
    const json_t *command = json_array_get(json_object_get(result, "phases"), 0);
    const json_t *settle = json_array_get(json_object_get(result, "phases"), 1);
    bool refused = json_is_true(json_object_get(json_object_get(command, "command"), "refused"));
    return json_pack(
        "{sOsO*sosososo}", "do", json_object_get(command, "do"), "refused",
        refused ? json_array_get(json_object_get(result, "findings"), 0) : NULL, "seconds",
        json_figure(metric_get(command, M_SECONDS) + metric_get(settle, M_SECONDS)), "bytes",
        json_figure(metric_get(command, M_COMMAND_BYTES) + metric_get(settle, M_MOVED_BYTES)),
        "disk_needed_bytes", json_figure(metric_get(command, M_DISK_NEEDED)), "write_pause_seconds",
        json_figure(metric_get(command, M_WRITE_PAUSE)));
}

/* Gives each key that could be applied its `change`. */
static bool price_keys(struct twin *twin, const json_t *keys, struct error *error)
{
    struct draft *drafts = arena_allocate(&twin->arena, json_array_size(keys), sizeof *drafts);
    json_t *priced = json_array(), *entry;
    size_t index, count = 0;
    json_array_foreach(keys, index, entry)
    {
        const json_t *key = json_object_get(entry, "shard_key");
        bool present = json_same(key, json_object_get(resolved_collection(twin), "shard_key"));
        json_object_set_new(entry, "present", json_boolean(present));
        if (present || json_is_null(json_object_get(entry, "command"))) {
            continue;
        }
        struct draft *draft = &drafts[count];
        struct loaded_scenario loaded = {0};
        struct error refusal = {0};
        *draft = draft_copy(&twin->draft);
        json_object_set_new(
            draft->json, "phases",
            json_pack("[o{ssss}]", change_phase(twin, key), "do", "settle", "limit", "365d"));
        if (scenario_load(draft, twin->inputs, &loaded, &refusal)) {
            json_array_append(priced, entry);
            count++;
        } else {
            json_object_set_new(entry, "change",
                                json_pack("{so}", "refused", json_text(refusal.message)));
            json_object_set_new(entry, "command", json_null());
            draft_finish(draft);
        }
        loaded_scenario_finish(&loaded);
    }
    const struct batch_options options = {twin->request->jobs, twin->inputs, true,
                                          twin->request->progress};
    json_t *results = count ? batch_results(drafts, count, &options, error) : json_array();
    for (size_t i = 0; i < count; i++) {
        if (results) {
            json_object_set_new(json_array_get(priced, i), "change",
                                price_json(json_array_get(results, i)));
        }
        draft_finish(&drafts[i]);
    }
    json_decref(priced);
    json_decref(results);
    return results != NULL;
}

static const char *price_text(const json_t *change, struct arena *arena)
{
    const char *refused = json_string_value(json_object_get(change, "refused"));
    if (refused || !change) {
        return arena_format(arena, "The change cannot be made as things are%s%s",
                            refused ? ": " : ".", refused ? refused : "");
    }
    struct formatted time = format_duration(json_figure_at(change, "seconds") * SECOND_NS);
    struct formatted bytes = format_bytes(json_figure_at(change, "bytes"));
    if (strcmp(json_string_value(json_object_get(change, "do")), "refine_shard_key") == 0) {
        return arena_format(arena,
                            "Refining the key and balancing take %s on idle shards, and move %s.",
                            time.text, bytes.text);
    }
    return arena_format(
        arena,
        "Resharding takes %s on idle shards, copies %s, needs %s of spare disk on a "
        "shard, and pauses writes for %s.",
        time.text, bytes.text, format_bytes(json_figure_at(change, "disk_needed_bytes")).text,
        format_duration(json_figure_at(change, "write_pause_seconds") * SECOND_NS).text);
}

/* Puts the comparison with the present key before the verdict. */
static void say_present(struct twin *twin, json_t *advice)
{
    const json_t *keys = json_object_get(advice, "keys"), *best = json_array_get(keys, 0),
                 *present = best;
    for (size_t i = 0; i < json_array_size(keys); i++) {
        present = json_is_true(json_object_get(json_array_get(keys, i), "present"))
                      ? json_array_get(keys, i)
                      : present;
    }
    struct arena *arena = &twin->arena;
    const char *key = pattern_text(&twin->loaded.scenario.collections->shard_key, arena);
    json_t *findings = json_object_get(advice, "findings");
    const char *verdict = json_string_value(json_array_get(findings, 0));
    json_array_set_new(
        findings, 0,
        present == best
            ? json_sprintf("Keep the present key, as none that was tried does better. %s", verdict)
            : json_sprintf("%s The present key, %s, has rank %.0f and %.0f%% of the best one's "
                           "throughput. %s",
                           verdict, key, json_figure_at(present, "rank"),
                           100 * json_figure_at(present, "throughput") /
                               json_figure_at(best, "throughput"),
                           price_text(json_object_get(best, "change"), arena)));
    if (twin->loaded.scenario.collections->zone_range_count) {
        json_array_append_new(findings,
                              json_string("The collection has zones. A resharding is priced "
                                          "without them, and must give their new ranges."));
    }
}

json_t *advise_on_twin(struct advise_request request, const char *documents, struct error *error)
{
    const struct advise_request given = request;
    struct twin twin = {.request = &given, .inputs = inputs_create()};
    json_t *advice = NULL;
    if (draft_read(&twin.draft, scenario_in(request.data_path, &twin.arena), error) &&
        ((choose_collection(&twin, error) && choose_documents(&twin, documents, error)) ||
         error_in_file(error, twin.draft.file)) &&
        scenario_load(&twin.draft, twin.inputs, &twin.loaded, error)) {
        describe(&twin, &request);
        advice = advise(&request, error);
    }
    if (advice && !request.existing->unsharded) {
        if (price_keys(&twin, json_object_get(advice, "keys"), error)) {
            say_present(&twin, advice);
        } else {
            json_decref(advice);
            advice = NULL;
        }
    }
    if (advice && !documents) {
        json_array_append_new(
            json_object_get(advice, "findings"),
            json_string("The twin has only the fields of keys and indexes. To try "
                        "others, use `snapshot --fields` or --documents."));
    }
    loaded_scenario_finish(&twin.loaded);
    draft_finish(&twin.draft);
    inputs_destroy(twin.inputs);
    arena_finish(&twin.arena);
    return advice;
}
