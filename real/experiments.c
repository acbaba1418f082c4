#include "real/experiments.h"

#include "base/numbers.h"
#include "real/driver/run.h"
#include "study/json/file.h"
#include "study/metrics.h"
#include "study/same_json.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static double shards_utilization(const json_t *phase)
{
    const json_t *shards = json_object_get(phase, "shards");
    double sum = json_array_size(shards) ? 0 : NAN;
    for (size_t i = 0; i < json_array_size(shards); i++) {
        sum += metric_get(json_array_get(shards, i), M_SHARD_USE);
    }
    return sum;
}

double metric_of(const json_t *result, size_t phase, enum metric metric)
{
    const json_t *entry = json_array_get(json_object_get(result, "phases"), phase);
    double throughput = metric_get(entry, M_THROUGHPUT);
    const double figures[METRICS] = {
        [METRIC_THROUGHPUT] = throughput,
        [METRIC_P50] = metric_get(entry, M_P50),
        [METRIC_P99] = metric_get(entry, M_P99),
        [METRIC_CLIENT_WORK] = metric_get(entry, M_CLIENT_USE) / throughput,
        [METRIC_ROUTER_WORK] = metric_get(entry, M_ROUTER_USE) / throughput,
        [METRIC_SHARD_WORK] = shards_utilization(entry) / throughput,
    };
    return figures[metric] > 0 && isfinite(figures[metric]) ? figures[metric] : NAN;
}

struct observed experiment_observed(const struct experiment *experiment, size_t phase,
                                    enum metric metric)
{
    double *samples = memory_allocate(json_array_size(experiment->runs), sizeof *samples);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(experiment->runs); i++) {
        samples[count] = metric_of(json_array_get(experiment->runs, i), phase, metric);
        count += !isnan(samples[count]);
    }
    struct observed observed = {count ? gsl_stats_median(samples, 1, count) : NAN, NAN};
    if (count > 1) {
        double range = gsl_stats_max(samples, 1, count) - gsl_stats_min(samples, 1, count);
        observed.spread = range / 2 / observed.median;
    }
    free(samples);
    return observed;
}

static const json_t *first_run(const json_t *result)
{
    const json_t *runs = json_object_get(result, "runs");
    return runs ? json_array_get(runs, 0) : result;
}

bool result_is_measured(const json_t *result)
{
    return json_is_string(json_object_get(first_run(result), "server"));
}

/* The file's name, without its folder and its endings. */
static const char *name_of(const char *file, struct arena *arena)
{
    char *name = arena_format(arena, "%s", basename(file));
    static const char *const endings[] = {".json", ".observed"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        char *dot = strrchr(name, '.');
        if (dot && strcmp(dot, endings[i]) == 0) {
            *dot = '\0';
        }
    }
    return name;
}

static bool read_draft(const json_t *scenario, const char *file, struct arena *arena,
                       struct draft *draft, struct error *error)
{
    const char *ending = strstr(basename(file), ".observed.json");
    if (scenario) {
        *draft = (struct draft){json_deep_copy(scenario), .file = arena_format(arena, "%s", file)};
        return true;
    }
    if (!ending) {
        return error_input(error, "this result has no scenario; give one that measure wrote");
    }
    return draft_read(draft, arena_format(arena, "%.*s.scenario.json", (int)(ending - file), file),
                      error);
}

static bool experiment_init(struct experiment *experiment, struct experiments *experiments,
                            const json_t *run, const char *file, struct error *error)
{
    struct loaded_scenario loaded = {0};
    bool ok = read_draft(json_object_get(run, "scenario"), file, &experiments->arena,
                         &experiment->draft, error) &&
              scenario_load(&experiment->draft, experiments->inputs, &loaded, error);
    if (ok) {
        json_object_del(experiment->draft.json, "expect");
        experiment->resolved = json_incref(loaded.resolved);
        json_object_del(experiment->resolved, "seed");
        experiment->hardware = loaded.scenario.cluster.hardware;
        experiment->phase_count = loaded.scenario.phase_count;
        double cores = json_figure_at(run, "cores");
        if (cores >= 1) {
            experiment->hardware.shared_cores = fmin(floor(cores), CORES_MAX);
        }
    }
    loaded_scenario_finish(&loaded);
    return ok &&
           (json_array_size(json_object_get(run, "phases")) == experiment->phase_count ||
            error_input(error, "the result and its scenario differ in their number of phases"));
}

static void experiment_finish(struct experiment *experiment)
{
    draft_finish(&experiment->draft);
    json_decref(experiment->resolved);
    json_decref(experiment->runs);
}

/* A file with several scenarios, as a sweep has, numbers those after the first. The parts of the
 * probe have names. */
static bool add_run(struct experiments *experiments, const json_t *run, const char *file,
                    size_t first_of_file, struct error *error)
{
    struct experiment fresh = {.runs = json_pack("[O]", run)};
    bool ok = experiment_init(&fresh, experiments, run, file, error);
    bool known = false;
    for (size_t i = 0; ok && !known && i < experiments->count; i++) {
        struct experiment *other = &experiments->each[i];
        known = json_same(other->resolved, fresh.resolved) &&
                other->hardware.shared_cores == fresh.hardware.shared_cores;
        if (known) {
            json_array_extend(other->runs, fresh.runs);
        }
    }
    if (!ok || known) {
        experiment_finish(&fresh);
        return ok;
    }
    size_t earlier = experiments->count - first_of_file;
    const char *part = json_string_value(json_object_get(run, "probe"));
    fresh.name = name_of(part ? part : file, &experiments->arena);
    if (earlier && !part) {
        fresh.name = arena_format(&experiments->arena, "%s #%zu", fresh.name, earlier + 1);
    }
    experiments->each = memory_reserve(experiments->each, &experiments->capacity,
                                       experiments->count + 1, sizeof fresh);
    experiments->each[experiments->count++] = fresh;
    return true;
}

bool experiments_add(struct experiments *experiments, const json_t *result, const char *file,
                     struct error *error)
{
    if (!experiments->inputs) {
        experiments->inputs = inputs_create();
    }
    bool ok = result_is_measured(result) ||
              error_input(error, "this is no measured result, as it names no server; make one with "
                                 "shardsim measure FILE --local BIN_DIR --json");
    const json_t *runs = json_object_get(result, "runs");
    size_t first = experiments->count;
    for (size_t i = 0; ok && i < (runs ? json_array_size(runs) : 1); i++) {
        json_t *run = json_pack("{sO*}", "scenario", json_object_get(result, "scenario"));
        json_object_update(run, runs ? json_array_get(runs, i) : (json_t *)result);
        ok = add_run(experiments, run, file, first, error);
        json_decref(run);
    }
    return ok || error_in_file(error, file);
}

void experiments_finish(struct experiments *experiments)
{
    for (size_t i = 0; i < experiments->count; i++) {
        experiment_finish(&experiments->each[i]);
    }
    free(experiments->each);
    if (experiments->inputs) {
        inputs_destroy(experiments->inputs);
    }
    arena_finish(&experiments->arena);
}

size_t experiments_disturbed(const struct experiments *experiments)
{
    size_t count = 0;
    for (size_t e = 0; e < experiments->count; e++) {
        const struct experiment *experiment = &experiments->each[e];
        for (size_t i = 0; i < json_array_size(experiment->runs) * experiment->phase_count; i++) {
            const json_t *run = json_array_get(experiment->runs, i / experiment->phase_count);
            const json_t *phase =
                json_array_get(json_object_get(run, "phases"), i % experiment->phase_count);
            count +=
                json_figure_at(json_object_get(phase, "utilization"), "others") > DISTURBING_SHARE;
        }
    }
    return count;
}

bool hardware_is_cost(const struct param *param)
{
    bool stated = param->offset == offsetof(struct hardware, shard_cpu) ||
                  param->offset == offsetof(struct hardware, compression);
    return param->type == PARAM_DURATION || (param->type == PARAM_REAL && !stated) ||
           param->offset == offsetof(struct hardware, network_bytes_per_second) ||
           param->offset == offsetof(struct hardware, disk_bytes_per_second);
}

double *hardware_member(struct hardware *hardware, const struct param *param)
{
    return (double *)((char *)hardware + param->offset);
}

static struct hardware with_costs(struct hardware machines, struct hardware costs)
{
    for (const struct param *param = hardware_params; param->key; param++) {
        if (hardware_is_cost(param)) {
            *hardware_member(&machines, param) = *hardware_member(&costs, param);
        }
    }
    return machines;
}

json_t *experiments_simulate(const struct experiments *experiments, const struct hardware *profiles,
                             size_t profile_count, int jobs, struct error *error)
{
    size_t count = profile_count * experiments->count;
    struct draft *drafts = memory_allocate(count, sizeof *drafts);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        const struct experiment *experiment = &experiments->each[i % experiments->count];
        struct hardware hardware = experiment->hardware;
        if (profiles) {
            hardware = with_costs(hardware, profiles[i / experiments->count]);
        }
        drafts[i] = draft_copy(&experiment->draft);
        ok = draft_set(&drafts[i], "cluster.hardware", hardware_json(&hardware), error);
    }
    const struct batch_options options = {
        .jobs = jobs, .inputs = experiments->inputs, .trim = true};
    json_t *results = ok ? batch_results(drafts, count, &options, error) : NULL;
    for (size_t i = 0; i < count; i++) {
        draft_finish(&drafts[i]);
    }
    free(drafts);
    return results;
}
