#include "study/advise/outcome.h"

#include "study/advise/plan.h"
#include "study/metrics.h"

#include <math.h>

static double point_of(const json_t *object, const char *column, size_t point)
{
    return json_number_value(json_array_get(json_object_get(object, column), point));
}

struct inserts {
    double most, all;
};

/* A scale model has few inserts in each interval, so the busiest shard's lead is cut by the part
 * of the shards' variance that chance alone would give. */
static struct inserts inserts_at(const json_t *shards, size_t point, double seconds)
{
    struct inserts inserts = {0};
    double squares = 0, count = (double)json_array_size(shards);
    for (size_t i = 0; i < json_array_size(shards); i++) {
        double own = point_of(json_array_get(shards, i), metric_name(M_INSERTS), point) * seconds;
        inserts.most = fmax(inserts.most, own);
        inserts.all += own;
        squares += own * own;
    }
    double mean = inserts.all / count, variance = (squares - count * mean * mean) / (count - 1);
    inserts.most = mean + (variance > mean ? (inserts.most - mean) * sqrt(1 - mean / variance) : 0);
    return inserts;
}

/* The busiest shard is found anew at each moment: a rising key's hot spot moves, but stays hot. */
static void read_growth(struct outcome *outcome, const json_t *series, const json_t *phase)
{
    double begun = metric_get(phase, M_START), seconds = metric_get(phase, M_SECONDS);
    const json_t *shards = json_object_get(series, "shards");
    double most[GROWTH_STEPS] = {0}, all[GROWTH_STEPS] = {0};
    for (size_t point = 0; point < json_array_size(json_object_get(series, "time")); point++) {
        double start = point_of(series, metric_name(M_START), point),
               end = point_of(series, "time", point);
        double done = ((start + end) / 2 - begun) / seconds;
        if (!(done >= 0 && done < 1)) {
            continue;
        }
        size_t step = (size_t)(GROWTH_STEPS * done);
        struct inserts inserts = inserts_at(shards, point, end - start);
        most[step] += inserts.most;
        all[step] += inserts.all;
    }
    double late_most = 0, late_all = 0;
    for (size_t step = 0; step < GROWTH_STEPS; step++) {
        outcome->insert_shares[step] = most[step] / all[step];
        late_most += 2 * step >= GROWTH_STEPS ? most[step] : 0;
        late_all += 2 * step >= GROWTH_STEPS ? all[step] : 0;
    }
    outcome->insert_share = late_all > 0 ? late_most / late_all : 1;
}

static void read_load(struct outcome *outcome, const json_t *phase)
{
    const json_t *shards = json_object_get(phase, "shards");
    double busiest = 0, all = 0, most_work = 0, work = 0;
    for (size_t i = 0; i < json_array_size(shards); i++) {
        const json_t *shard = json_array_get(shards, i);
        double served = metric_get(shard, M_SHARD_OPERATIONS) - metric_get(shard, M_INSERTS);
        busiest = fmax(busiest, served);
        all += served;
        most_work = fmax(most_work, metric_get(shard, M_SHARD_USE));
        work += metric_get(shard, M_SHARD_USE);
    }
    outcome->work_imbalance = most_work * (double)json_array_size(shards) / work;
    double filtered = metric_get(phase, M_SINGLE_SHARD) + metric_get(phase, M_MULTI_SHARD) +
                      metric_get(phase, M_SCATTER_GATHER);
    outcome->query_share = filtered > 0 ? fmin(busiest / filtered, 1) : NAN;
    outcome->shards_asked = all / filtered;
    outcome->throughput = metric_get(phase, M_THROUGHPUT);
    outcome->p99_ms = metric_get(phase, M_P99);
}

void outcome_read(struct outcome *outcome, const struct subject *subject, const json_t *result)
{
    const json_t *phases = json_object_get(result, "phases");
    const json_t *balance = json_array_get(phases, TRIAL_BALANCE);
    const json_t *growth = json_array_get(phases, TRIAL_GROW);
    const json_t *settle = json_array_get(phases, TRIAL_SETTLE);
    read_growth(outcome, json_object_get(result, "series"), growth);
    read_load(outcome, json_array_get(phases, TRIAL_LOAD));
    outcome->size_imbalance = metric_get(settle, M_SIZE_IMBALANCE);

    double scale = (double)subject->scale;
    outcome->balance_bytes = scale * metric_get(balance, M_MOVED_BYTES);
    outcome->moved_bytes = outcome->balance_bytes + scale * (metric_get(growth, M_MOVED_BYTES) +
                                                             metric_get(settle, M_MOVED_BYTES));
    double chunks_for_one =
        scale * (double)subject->model_chunk_bytes / (double)subject->chunk_size_bytes;
    outcome->balance_seconds =
        metric_get(balance, M_SETTLED) > 0 ? chunks_for_one * metric_get(balance, M_SECONDS) : NAN;
}

void outcome_add_copying(struct outcome *outcome, const struct subject *subject,
                         const json_t *phases)
{
    const json_t *move = json_array_get(phases, json_array_size(phases) - 1);
    double left_out = 1 - (double)subject->model_chunk_bytes / (double)subject->chunk_size_bytes;
    outcome->balance_seconds += outcome->balance_bytes * left_out * metric_get(move, M_SECONDS) /
                                metric_get(move, M_MOVED_BYTES);
}
