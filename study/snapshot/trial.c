#include "study/snapshot/trial.h"

json_t *twin_run(const struct twin_place *place, json_t *scenario, bool trim, struct error *error)
{
    json_t *results = batch_results(
        &(struct draft){.json = scenario, .file = place->file}, 1,
        &(struct batch_options){.inputs = place->inputs, .trim = trim, .progress = place->progress},
        error);
    json_t *result = json_incref(json_array_get(results, 0));
    json_decref(results);
    return result;
}

double *shard_figures(const json_t *owner, enum metric_id id, size_t count, struct arena *arena)
{
    double *figures = arena_allocate(arena, count, sizeof *figures);
    for (size_t i = 0; i < count; i++) {
        figures[i] = metric_get(json_array_get(json_object_get(owner, "shards"), i), id);
    }
    return figures;
}
