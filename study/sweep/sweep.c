#include "study/sweep/sweep.h"

#include "base/format.h"
#include "study/expect.h"
#include "study/json/file.h"
#include "study/load/loader.h"

#include <stdlib.h>
#include <string.h>

bool draft_is_sweep(const struct draft *draft)
{
    return json_object_get(draft->json, "sweep") || json_object_get(draft->json, "repeat");
}

/* A double, as it may be far past any limit. */
static double grid_size(json_t *grid)
{
    double size = 1;
    const char *path;
    json_t *values;
    json_object_foreach(grid, path, values)
    {
        size *= (double)json_array_size(values);
    }
    return size;
}

static bool check_grid(json_t *grid, struct error *error)
{
    const char *path;
    json_t *values;
    json_object_foreach(grid, path, values)
    {
        if (json_array_size(values) == 0) {
            error_input(error, "give a list of at least one value, like [3, 6, 12]");
            return error_prepend_key(error, path);
        }
    }
    return true;
}

static bool grids_load(struct sweep *sweep, json_t *given, struct error *error)
{
    sweep->grids = json_is_array(given)
                       ? json_incref(given)
                       : json_pack("[o]", given ? json_incref(given) : json_object());
    double runs = 0;
    for (size_t i = 0; i < json_array_size(sweep->grids); i++) {
        if (!check_grid(json_array_get(sweep->grids, i), error)) {
            return json_is_array(given) && error_prepend_index(error, i);
        }
        runs += grid_size(json_array_get(sweep->grids, i)) * (double)sweep->repeat;
    }
    if (runs == 0) {
        return error_input(error, "the list is empty; write it like {\"cluster.shards\": [3, 6]}");
    }
    if (runs > SWEEP_RUNS_MAX) {
        return error_input(error, "that makes %s runs; use fewer values or seeds, for at most %s",
                           format_count(runs).text, format_count(SWEEP_RUNS_MAX).text);
    }
    sweep->run_count = (size_t)runs;
    return true;
}

static void take_own_expectations(struct sweep *sweep, json_t *root)
{
    json_t *of_runs = json_array();
    size_t index;
    json_t *expectation;
    json_array_foreach(json_object_get(root, "expect"), index, expectation)
    {
        json_array_append(expect_is_of_sweep(expectation) ? sweep->expect : of_runs, expectation);
    }
    json_object_del(root, "expect");
    if (json_array_size(of_runs)) {
        json_object_set(root, "expect", of_runs);
    }
    json_decref(of_runs);
}

static bool read_keys(struct sweep *sweep, json_t *root, struct error *error)
{
    static const struct param repeat = {"repeat", COUNT_AT(struct sweep, repeat), .preset = "1",
                                        .min = "1", .max = "1e5"};
    if (!param_read(&repeat, root, sweep, error) ||
        !param_read(params_find(scenario_section.params, "sweep"), root, NULL, error) ||
        !param_read(params_find(scenario_section.params, "expect"), root, NULL, error) ||
        !expect_load(json_object_get(root, "expect"), error)) {
        return false;
    }
    if (!grids_load(sweep, json_object_get(root, "sweep"), error)) {
        return error_prepend_key(error, "sweep");
    }
    take_own_expectations(sweep, root);
    json_object_del(root, "sweep");
    json_object_del(root, "repeat");
    return true;
}

bool sweep_init(struct sweep *sweep, const struct draft *draft, struct error *error)
{
    *sweep = (struct sweep){.base = draft_copy(draft), .expect = json_array()};
    if (!read_keys(sweep, sweep->base.json, error)) {
        return error_in_file(error, draft->file ? draft->file : "");
    }
    sweep->grid_ends = memory_allocate(json_array_size(sweep->grids), sizeof *sweep->grid_ends);
    for (size_t i = 0, end = 0; i < json_array_size(sweep->grids); i++) {
        end += (size_t)grid_size(json_array_get(sweep->grids, i));
        sweep->grid_ends[i] = end;
    }
    return true;
}

void sweep_finish(struct sweep *sweep)
{
    draft_finish(&sweep->base);
    json_decref(sweep->grids);
    json_decref(sweep->expect);
    free(sweep->grid_ends);
}

json_t *sweep_parameters(const struct sweep *sweep, size_t run)
{
    size_t combination = run / sweep->repeat;
    size_t low = 0;
    for (size_t high = json_array_size(sweep->grids) - 1; low < high;) {
        size_t middle = (low + high) / 2;
        if (sweep->grid_ends[middle] > combination) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    size_t first = low ? sweep->grid_ends[low - 1] : 0;
    size_t stride = sweep->grid_ends[low] - first;
    json_t *parameters = json_object();
    const char *path;
    json_t *values;
    json_object_foreach(json_array_get(sweep->grids, low), path, values)
    {
        stride /= json_array_size(values);
        size_t index = (combination - first) / stride % json_array_size(values);
        json_object_set_new(parameters, path, json_deep_copy(json_array_get(values, index)));
    }
    return parameters;
}

static bool advance_seed(json_t *root, size_t steps, struct error *error)
{
    struct scenario scenario;
    if (!param_read(params_find(scenario_section.params, "seed"), root, &scenario, error)) {
        return false;
    }
    json_object_set_new(root, "seed",
                        json_integer((json_int_t)((scenario.seed + steps) & INT64_MAX)));
    return true;
}

bool sweep_draft_of(const struct sweep *sweep, size_t combination, size_t seed, struct draft *draft,
                    struct error *error)
{
    *draft = draft_copy(&sweep->base);
    json_t *parameters = sweep_parameters(sweep, combination * sweep->repeat);
    bool valid = true;
    const char *path;
    json_t *value;
    json_object_foreach(parameters, path, value)
    {
        if (valid && !draft_set(draft, path, json_incref(value), error)) {
            error_prepend_key(error, path);
            valid = error_prepend_key(error, "sweep");
        }
    }
    json_decref(parameters);
    return valid && advance_seed(draft->json, seed, error);
}

bool sweep_draft(const struct sweep *sweep, size_t run, struct draft *draft, struct error *error)
{
    return sweep_draft_of(sweep, run / sweep->repeat, run % sweep->repeat, draft, error);
}

bool sweep_blame(const struct sweep *sweep, size_t run, struct error *error)
{
    json_t *parameters = sweep_parameters(sweep, run);
    char *text = json_dumps(parameters, JSON_PRINT_FLAGS);
    size_t used = strlen(error->message);
    if (error->kind == ERROR_INPUT && json_object_size(parameters)) {
        snprintf(error->message + used, sizeof error->message - used, " (in the run with %.300s)",
                 text);
    }
    free(text);
    json_decref(parameters);
    return false;
}
