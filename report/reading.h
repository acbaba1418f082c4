/* Reads the result's JSON. What is absent reads as NULL, NAN or "", so that callers need not care
 * which command made the result. */
#pragma once

#include "base/format.h"
#include "base/memory.h"
#include "study/metrics.h"

/* A path is keys joined by dots: "latency_ms.p99". */
json_t *read_value(const json_t *json, const char *path);
double read_number(const json_t *json, const char *path);
const char *read_text(const json_t *json, const char *path);
double read_number_at(const json_t *array, size_t index);
json_t *read_last(const json_t *array);

/* A lone run counts as a sweep of one. */
size_t read_run_count(const json_t *result);
const json_t *read_run(const json_t *result, size_t index);
/* The first run of each entry of the sweep's summary, or null: a new array. */
json_t *read_first_runs(const json_t *result);

/* Each phase followed by its members, as copies with a `number` such as "2" or "2.1": a new array.
 */
json_t *read_numbered_phases(const json_t *phases);
/* The shards' indexes, as they come or with the most of a metric first. */
size_t *read_shard_order(struct arena *arena, const json_t *shards, enum metric_id id, bool sorted);

/* The paths of the sweep's parameters that tell its combinations apart, as a new object's keys. */
json_t *read_varied_parameters(const json_t *summary);

/* The indexes of the summary's last phases that served a load, or else of its last phase. */
size_t read_compared_phases(const json_t *summary, size_t *indexes, size_t count_max);

/* A value without quotes or Extended JSON's wrappers: {Month: 3, Label: MinKey}. */
const char *value_label(struct arena *arena, const json_t *value);
/* "balancer.policy = fodo, cluster.shards = 4", or without `with_paths` "fodo, shards = 4". */
const char *combination_label(struct arena *arena, const json_t *combination, json_t *varied,
                              bool with_paths);
/* "phase 2 (query)" */
const char *phase_label(struct arena *arena, const json_t *result, size_t index);

/* A figure of a sweep's summary. */
struct estimate {
    double mean, low, high;
};
struct estimate read_estimate_in(const json_t *phase, enum metric_id id);
struct estimate read_estimate(const json_t *combination, size_t phase, enum metric_id id);

/* These give a dash for NAN. */
struct formatted format_metric(enum metric_id id, double figure);
struct formatted format_seconds(double seconds);
struct formatted format_milliseconds(double milliseconds);
struct formatted format_rate(double per_second); /* 5,004/s */
struct formatted format_ratio(double ratio);     /* 1.07 */
