#include "real/comparison.h"

#include "base/numbers.h"
#include "study/json/file.h"
#include "study/metrics.h"
#include "study/result_json.h"
#include "study/same_json.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

/* A paced load's throughput is given, not predicted, unless one side falls this far behind. */
static const double SAME_PACE = 0.05;

static const enum metric_id compared[] = {
    [METRIC_THROUGHPUT] = M_THROUGHPUT, [METRIC_P50] = M_P50, [METRIC_P99] = M_P99};

/* A together has those of all its members. */
static json_int_t clients_of(const json_t *phase)
{
    const json_t *members = json_object_get(phase, "of");
    json_int_t clients = json_integer_value(json_object_get(phase, "clients"));
    for (size_t i = 0; i < json_array_size(members); i++) {
        clients += json_integer_value(json_object_get(json_array_get(members, i), "clients"));
    }
    return clients;
}

static bool is_closed_loop(const json_t *phase)
{
    return json_object_get(phase, "clients") && !json_object_get(phase, "rate") &&
           !json_is_true(json_object_get(phase, "paced"));
}

/* Whether the scenario sets the pace of a load, or of every load of a together. */
static bool is_paced(const json_t *phase)
{
    const json_t *members = json_object_get(phase, "of");
    bool paced = !is_closed_loop(phase);
    for (size_t i = 0; i < json_array_size(members); i++) {
        paced = paced && !is_closed_loop(json_array_get(members, i));
    }
    return paced;
}

static json_t *compare_phase(const struct experiment *experiment, const json_t *simulated,
                             size_t phase)
{
    const json_t *spec = json_array_get(json_object_get(experiment->resolved, "phases"), phase);
    json_t *row = json_pack("{ss sI sO sI sb sI}", "scenario", "", "phase", (json_int_t)phase, "do",
                            json_object_get(spec, "do"), "clients", clients_of(spec), "paced",
                            is_paced(spec), "runs", (json_int_t)json_array_size(experiment->runs));
    json_object_set_new(row, "scenario", json_string(experiment->name)); /* if it is UTF-8 */
    for (enum metric metric = 0; metric < COUNT_OF(compared); metric++) {
        struct observed real = experiment_observed(experiment, phase, metric);
        double predicted = metric_of(simulated, phase, metric);
        double error = predicted / real.median - 1;
        if (metric == METRIC_THROUGHPUT && is_paced(spec) && fabs(error) < SAME_PACE) {
            error = real.spread = NAN;
        }
        json_object_set_new(row, metric_name(compared[metric]),
                            json_pack("{so so so so}", "measured", json_figure(real.median),
                                      "spread", json_figure(real.spread), "simulated",
                                      json_figure(predicted), "error", json_figure(error)));
    }
    return row;
}

/* Of the sizes of one figure in all rows. */
static json_t *quantile(const json_t *rows, const char *metric, const char *key, double share)
{
    double *sizes = memory_allocate(json_array_size(rows), sizeof *sizes);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *value =
            json_object_get(json_object_get(json_array_get(rows, i), metric), key);
        if (json_is_number(value)) {
            sizes[count++] = fabs(json_number_value(value));
        }
    }
    gsl_sort(sizes, 1, count);
    double size = count ? gsl_stats_quantile_from_sorted_data(sizes, 1, count, share) : NAN;
    free(sizes);
    return json_figure(size);
}

json_t *comparison_json(const struct experiments *experiments, const json_t *simulated)
{
    json_t *rows = json_array();
    for (size_t e = 0; e < experiments->count; e++) {
        const struct experiment *experiment = &experiments->each[e];
        for (size_t phase = 0; phase < experiment->phase_count; phase++) {
            if (!isnan(experiment_observed(experiment, phase, METRIC_THROUGHPUT).median)) {
                json_array_append_new(
                    rows, compare_phase(experiment, json_array_get(simulated, e), phase));
            }
        }
    }
    json_t *errors = json_object();
    for (size_t i = 0; i < COUNT_OF(compared); i++) {
        const char *metric = metric_name(compared[i]);
        json_object_set_new(errors, metric,
                            json_pack("{so so so so so}", "median",
                                      quantile(rows, metric, "error", 0.5), "p90",
                                      quantile(rows, metric, "error", 0.9), "max",
                                      quantile(rows, metric, "error", 1), "median_spread",
                                      quantile(rows, metric, "spread", 0.5), "p90_spread",
                                      quantile(rows, metric, "spread", 0.9)));
    }
    return json_pack("{si ss so so}", "format", RESULT_FORMAT, "version", SHARDSIM_VERSION,
                     "errors", errors, "comparison", rows);
}

static json_int_t shards_of(const json_t *cluster)
{
    const json_t *shards = json_object_get(cluster, "shards");
    return json_is_array(shards) ? (json_int_t)json_array_size(shards) : json_integer_value(shards);
}

/* The hardware may differ, as that is what people vary; so may the wording. */
static bool same_work(const json_t *a, const json_t *b)
{
    static const char *const parts[] = {"collection", "collections", "databases", "phases",
                                        "balancer"};
    static const char *const settings[] = {"mongodb", "routers", "replicas", "write_concern",
                                           "chunk_size"};
    const json_t *first = json_object_get(a, "cluster"), *second = json_object_get(b, "cluster");
    bool same = shards_of(first) == shards_of(second);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        same = same && json_same(json_object_get(a, parts[i]), json_object_get(b, parts[i]));
    }
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        same = same &&
               json_same(json_object_get(first, settings[i]), json_object_get(second, settings[i]));
    }
    return same;
}

json_t *comparison_match(const struct experiments *experiments, const json_t *candidates,
                         struct error *error)
{
    json_t *left = json_copy((json_t *)candidates), *matched = json_array();
    for (size_t e = 0; matched && e < experiments->count; e++) {
        const struct experiment *experiment = &experiments->each[e];
        size_t i = 0;
        while (i < json_array_size(left) &&
               !same_work(experiment->resolved,
                          json_object_get(json_array_get(left, i), "scenario"))) {
            i++;
        }
        if (json_array_append(matched, json_array_get(left, i))) {
            error_input(error,
                        "no simulated result has its cluster, collection and phases; give only the "
                        "measured results, and their scenarios are simulated for you");
            error_in_file(error, experiment->draft.file);
            json_decref(matched);
            matched = NULL;
        }
        json_array_remove(left, i);
    }
    json_decref(left);
    return matched;
}
