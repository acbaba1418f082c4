#include "real/measure.h"

#include "base/numbers.h"
#include "real/driver/run.h"
#include "real/measurable.h"
#include "study/expect.h"
#include "study/json/file.h"
#include "study/result_json.h"

static bool blame(const struct draft *draft, struct error *error)
{
    return draft->file && error->kind == ERROR_INPUT && error_in_file(error, draft->file);
}

/* A count that was not taken must not read as zero. */
static void drop_unmeasured(json_t *result, bool local)
{
    static const char *const never[] = {"targeting", "retries", "refreshes"};
    static const char *const inside[] = {"migrations", "moved_bytes",      "refusals", "splits",
                                         "merges",     "chunk_size_bytes", "shards"};
    size_t index;
    json_t *phase;
    json_array_foreach(json_object_get(result, "phases"), index, phase)
    {
        for (size_t i = 0; i < COUNT_OF(never); i++) {
            json_object_del(phase, never[i]);
        }
        for (size_t i = 0; !local && i < COUNT_OF(inside); i++) {
            json_object_del(phase, inside[i]);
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
    drop_unmeasured(outline, true);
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
        if (phase_is_load(&run->scenario->phases[i])) {
            json_object_set_new(json_object_get(phase, "utilization"), "others",
                                json_figure(run->others[i]));
        }
    }
}

static json_t *run_loaded(const struct loaded_scenario *loaded, const struct site *site,
                          struct error *error)
{
    const json_t *collection = json_object_get(loaded->resolved, "collection");
    struct reporter reporter = {site, &loaded->scenario};
    const struct progress progress = {report, &reporter};
    struct result result = {0};
    struct real_run run = {
        .scenario = &loaded->scenario,
        .source_path = json_string_value(json_object_get(collection, "source")),
        .progress = site->progress ? &progress : NULL,
        .result = &result,
    };
    json_t *json = NULL;
    if (site->bin ? run_local(&run, site->bin, error) : run_remote(&run, site->remote, error)) {
        json = result_json(loaded, &result);
        drop_unmeasured(json, site->bin != NULL);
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
