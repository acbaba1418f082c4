#include "study/search/outcome.h"

#include "study/estimate.h"
#include "study/json/file.h"
#include "study/result_json.h"

static json_t *value_json(const struct search *search, const struct trial *trial)
{
    if (search->goal_axis < 0) {
        return json_figure(trial_figure(search, trial));
    }
    return json_incref(json_array_get(search->axes[search->goal_axis].values,
                                      (size_t)trial->point.at[search->goal_axis]));
}

static json_t *trial_json(const struct search *search, const struct trial *trial)
{
    json_t *verdicts = json_array(), *places = json_array(), *verdict;
    const char *key;
    json_object_foreach(trial->verdicts, key, verdict)
    {
        json_array_append(verdicts, verdict);
    }
    for (int i = 0; i < search->axis_count; i++) {
        json_array_append_new(places,
                              json_figure(axis_place(&search->axes[i], trial->point.at[i])));
    }
    return json_pack("{sososbsosisososO*sO*sO*}", "parameters",
                     point_parameters(search, &trial->point), "value", value_json(search, trial),
                     "passed", trial->miss == 0, "miss", json_figure(trial->miss), "seeds",
                     trial->seeds, "expect", verdicts, "places", places, "refused", trial->refusal,
                     "bottleneck", json_object_get(trial->sample, "bottleneck"), "headroom",
                     json_object_get(trial->sample, "headroom"));
}

static json_t *best_json(const struct search *search, const struct trial *best)
{
    json_t *json = trial_json(search, best);
    const double *fresh = best->figures + best->seeds - search->seeds;
    if (search->goal_axis < 0) {
        json_object_set_new(json, "fresh",
                            estimate_json(estimate_of(fresh, (size_t)search->seeds)));
    }
    json_object_set(json, "findings", json_object_get(best->sample, "findings"));
    json_object_set(json, "phases", json_object_get(best->sample, "phases"));
    return json;
}

/* The points that might have beaten the best one, and that the search did not try. */
static double untried(const struct search *search, const struct trial *best)
{
    int goal = best ? search->goal_axis : -1;
    int sign = search->request->maximizes ? -1 : 1;
    double count = 1;
    for (int i = 0; i < search->axis_count; i++) {
        int size = axis_size(&search->axes[i]);
        count *= i != goal ? size : sign > 0 ? best->point.at[i] : size - 1 - best->point.at[i];
    }
    for (int i = 0; i < search->trial_count; i++) {
        count -= goal < 0 || sign * search->trials[i].point.at[goal] < sign * best->point.at[goal];
    }
    return count;
}

json_t *search_json(const struct search *search, const struct trial *best, bool out_of_tries)
{
    json_t *tried = json_array(), *ranges = json_object();
    for (int i = 0; i < search->trial_count; i++) {
        json_array_append_new(tried, trial_json(search, &search->trials[i]));
    }
    for (const struct axis *axis = search->axes; axis < search->axes + search->axis_count; axis++) {
        json_object_set_new(
            ranges, axis->path,
            axis->is_range ? json_pack("{sOsO}", "low", json_array_get(axis->values, 0), "high",
                                       json_array_get(axis->values, axis_size(axis) - 1U))
                           : json_incref(axis->values));
    }
    return json_pack("{siss so so si sI so sb so? so}", "format", RESULT_FORMAT, "version",
                     SHARDSIM_VERSION, search->request->maximizes ? "maximize" : "minimize",
                     json_text(search->goal_axis < 0 ? search->request->goal
                                                     : search->axes[search->goal_axis].path),
                     "vary", ranges, "seeds", search->seeds, "simulations",
                     (json_int_t)search->run_count, "untried", json_figure(untried(search, best)),
                     "out_of_tries", out_of_tries, "best", best ? best_json(search, best) : NULL,
                     "tried", tried);
}
