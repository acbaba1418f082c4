#include "models/monitor/scores.h"

#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>

/* A load counts as balanced within this factor of the least imbalance that it allows. */
#define BALANCED 1.1

/* The points [first, end) of the series. */
struct span {
    const struct series_point *first, *end;
};

/* CockroachDB's measure, on the shards' bytes: their load would score the noise of the workload. */
static double thrashing(struct span span, size_t shard_count)
{
    double lowest = INFINITY, highest = 0, sum = 0;
    for (size_t shard = 0; shard < shard_count; shard++) {
        double rises = 0, falls = 0;
        for (const struct series_point *point = span.first; point < span.end; point++) {
            double bytes = (double)point->shards[shard].data_bytes;
            double step =
                point > span.first ? bytes - (double)point[-1].shards[shard].data_bytes : 0;
            rises += fmax(step, 0);
            falls += fmax(-step, 0);
            lowest = fmin(lowest, bytes);
            highest = fmax(highest, bytes);
        }
        double undone = fmin(rises, falls);
        if (undone > 0) {
            double weight = pow(undone / fmax(rises, falls), 0.8);
            sum += weight * (rises + falls) + (1 - weight) * undone;
        }
    }
    return sum > 0 ? 100 * sum / (highest - lowest) / (double)shard_count : 0;
}

/* How long the load stays the same: until its hot spot jumps, or for the whole phase. */
static int64_t steady_ns(const struct phase_spec *phase)
{
    int64_t shortest = TIME_MAX_NS;
    for (size_t i = 0; i < phase->load.operation_count; i++) {
        const struct pick_spec *pick = &phase->load.operations[i].pick;
        if (pick->distribution == PICK_HOTSPOT && pick->shift_every_ns > 0 &&
            pick->shift_every_ns < shortest) {
            shortest = pick->shift_every_ns;
        }
    }
    for (size_t i = 0; i < phase->member_count; i++) {
        shortest = min64(shortest, steady_ns(&phase->members[i]));
    }
    return shortest;
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The median, over the changes of load, of the time after which it stayed balanced. */
static double converge_ns(struct span span, int64_t start_ns, int64_t period_ns)
{
    double *times = memory_allocate((size_t)(span.end - span.first) + 1, sizeof *times);
    size_t count = 0;
    int64_t changed_ns = -1;
    for (const struct series_point *point = span.first; point < span.end; point++) {
        if (isnan(point->load_imbalance)) {
            continue;
        }
        int64_t change_ns = start_ns + (point->end_ns - 1 - start_ns) / period_ns * period_ns;
        if (change_ns != changed_ns) {
            changed_ns = change_ns;
            times[count++] = 0;
        }
        if (point->load_imbalance > BALANCED * fmax(point->load_floor, 1)) {
            times[count - 1] = INFINITY;
        } else if (isinf(times[count - 1])) {
            times[count - 1] = (double)(point->start_ns - change_ns);
        }
    }
    qsort(times, count, sizeof *times, ascending);
    double median = count ? times[count / 2] : NAN;
    free(times);
    return isfinite(median) ? median : NAN;
}

void scores_fill(const struct scenario *scenario, struct result *result)
{
    size_t next = 0;
    for (size_t i = 0; i < scenario->phase_count; i++) {
        struct result_phase *phase = &result->phases[i];
        size_t first = next;
        while (next < result->series_count &&
               result->series[next].end_ns <= phase->start_ns + phase->elapsed_ns) {
            next++;
        }
        phase->thrashing = 0;
        phase->converge_ns = NAN;
        if (next == first) {
            continue;
        }
        /* The point before the phase has the sizes at its start. */
        struct span own = {result->series + first, result->series + next};
        phase->thrashing =
            thrashing((struct span){own.first - (first > 0), own.end}, phase->shard_count);
        if (phase_has_load(&scenario->phases[i])) {
            phase->converge_ns = converge_ns(own, phase->start_ns, steady_ns(&scenario->phases[i]));
        }
    }
}
