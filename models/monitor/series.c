#include "models/monitor/series.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The mean of two figures by their weights; an unknown one has none. */
static double blend(double a, double a_weight, double b, double b_weight)
{
    if (isnan(a) || isnan(b) || a_weight + b_weight == 0) {
        return isnan(b) ? a : b;
    }
    return (a * a_weight + b * b_weight) / (a_weight + b_weight);
}

/* The later point keeps its sizes. Joined percentiles are estimates: the p99 is the worse one. */
static void join(const struct series_point *early, struct series_point *late, size_t shards)
{
    double a = (double)early->operations;
    double b = (double)late->operations;
    late->start_ns = early->start_ns;
    late->operations += early->operations;
    late->failed_operations += early->failed_operations;
    late->p50_ns = blend(early->p50_ns, a, late->p50_ns, b);
    late->p99_ns = fmax(early->p99_ns, late->p99_ns);
    late->load_imbalance = blend(early->load_imbalance, a, late->load_imbalance, b);
    late->load_floor = blend(early->load_floor, a, late->load_floor, b);
    for (size_t i = 0; i < shards; i++) {
        const struct series_shard *from = &early->shards[i];
        struct series_shard *to = &late->shards[i];
        to->reads += from->reads;
        to->writes += from->writes;
        to->inserts += from->inserts;
        to->read_requests += from->read_requests;
        to->write_requests += from->write_requests;
        to->read_ns += from->read_ns;
        to->write_ns += from->write_ns;
    }
}

static void coarsen(struct series *series)
{
    series->count /= 2;
    for (size_t i = 0; i < series->count; i++) {
        join(&series->points[2 * i], &series->points[2 * i + 1], series->shard_total);
        free(series->points[2 * i].shards);
        series->points[i] = series->points[2 * i + 1];
    }
    series->step_ns = series->points[series->count - 1].end_ns / (int64_t)series->count;
}

struct series_point *series_append(struct series *series)
{
    if (series->count == SERIES_POINTS_MAX) {
        coarsen(series);
    }
    series->points = memory_reserve(series->points, &series->capacity, series->count + 1,
                                    sizeof *series->points);
    struct series_point *point = &series->points[series->count++];
    *point = (struct series_point){.shards =
                                       memory_allocate(series->shard_total, sizeof *point->shards)};
    return point;
}

void series_absorb_sliver(struct series *series, int64_t since_ns)
{
    if (series->count < 2) {
        return;
    }
    struct series_point *last = &series->points[series->count - 1];
    struct series_point *before = last - 1;
    if (before->start_ns >= since_ns &&
        last->end_ns - last->start_ns < (before->end_ns - before->start_ns) / 10) {
        join(before, last, series->shard_total);
        free(before->shards);
        *before = *last;
        series->count--;
    }
}

void series_publish(const struct series *series, struct result *result)
{
    size_t shards = series->shard_total;
    result->series_count = series->count;
    result->series = arena_allocate(&result->arena, series->count, sizeof *result->series);
    for (size_t i = 0; i < series->count; i++) {
        struct series_shard *copy = arena_allocate(&result->arena, shards, sizeof *copy);
        result->series[i] = series->points[i];
        result->series[i].shards = memcpy(copy, series->points[i].shards, shards * sizeof *copy);
    }
}

void series_finish(struct series *series)
{
    for (size_t i = 0; i < series->count; i++) {
        free(series->points[i].shards);
    }
    free(series->points);
}
