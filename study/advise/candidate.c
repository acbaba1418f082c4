#include "study/advise/candidate.h"

#include "models/key_rules.h"
#include "study/advise/plan.h"
#include "study/json/file.h"

#include <math.h>
#include <string.h>

enum { CARDINALITY_MIN = 100, VALUES_PER_SHARD_MIN = 10 };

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
        double own = point_of(json_array_get(shards, i), "inserts", point) * seconds;
        inserts.most = fmax(inserts.most, own);
        inserts.all += own;
        squares += own * own;
    }
    double mean = inserts.all / count, variance = (squares - count * mean * mean) / (count - 1);
    inserts.most = mean + (variance > mean ? (inserts.most - mean) * sqrt(1 - mean / variance) : 0);
    return inserts;
}

/* The busiest shard is found anew at each moment: a rising key's hot spot moves, but stays hot. */
static void read_growth(struct candidate *candidate, const json_t *series, double seconds)
{
    const json_t *shards = json_object_get(series, "shards");
    double most[GROWTH_STEPS] = {0}, all[GROWTH_STEPS] = {0};
    for (size_t point = 0; point < json_array_size(json_object_get(series, "time")); point++) {
        double start = point_of(series, "start", point), end = point_of(series, "time", point);
        if (!(start + end < 2 * seconds)) {
            break;
        }
        size_t step = (size_t)(GROWTH_STEPS * (start + end) / (2 * seconds)) % GROWTH_STEPS;
        struct inserts inserts = inserts_at(shards, point, end - start);
        most[step] += inserts.most;
        all[step] += inserts.all;
    }
    double late_most = 0, late_all = 0;
    for (size_t step = 0; step < GROWTH_STEPS; step++) {
        candidate->insert_shares[step] = most[step] / all[step];
        late_most += 2 * step >= GROWTH_STEPS ? most[step] : 0;
        late_all += 2 * step >= GROWTH_STEPS ? all[step] : 0;
    }
    candidate->insert_share = late_all > 0 ? late_most / late_all : 1;
}

static void read_load(struct candidate *candidate, const json_t *phase)
{
    const json_t *shards = json_object_get(phase, "shards");
    const json_t *targeting = json_object_get(phase, "targeting");
    double busiest = 0, all = 0;
    for (size_t i = 0; i < json_array_size(shards); i++) {
        const json_t *shard = json_array_get(shards, i);
        double served = json_figure_at(shard, "operations") - json_figure_at(shard, "inserts");
        busiest = fmax(busiest, served);
        all += served;
    }
    double filtered = json_figure_at(targeting, "single_shard") +
                      json_figure_at(targeting, "multi_shard") +
                      json_figure_at(targeting, "scatter_gather");
    candidate->query_share = filtered > 0 ? fmin(busiest / filtered, 1) : NAN;
    candidate->shards_asked = all / filtered;
    candidate->throughput = json_figure_at(phase, "throughput");
    candidate->p99_ms = json_figure_at(json_object_get(phase, "latency_ms"), "p99");
}

static void read_result(struct candidate *candidate, const struct subject *subject,
                        const json_t *result)
{
    const json_t *phases = json_object_get(result, "phases");
    const json_t *growth = json_array_get(phases, PLAN_GROW);
    const json_t *settle = json_array_get(phases, PLAN_SETTLE);
    read_growth(candidate, json_object_get(result, "series"), json_figure_at(growth, "seconds"));
    read_load(candidate, json_array_get(phases, PLAN_LOAD));
    candidate->size_imbalance = json_figure_at(settle, "size_imbalance");
    candidate->moved_bytes =
        (json_figure_at(growth, "moved_bytes") + json_figure_at(settle, "moved_bytes")) *
        (double)subject->scale;
}

/* NULL unless new keys all lie at one end. A field that never varies leaves the order to the next.
 */
static const struct field *rising_lead(const struct key_pattern *key, const struct subject *subject)
{
    const struct key_field *lead = key->fields;
    while (lead + 1 < key->fields + key->field_count &&
           documents_field(subject->grown, lead->name)->code_count == 1) {
        lead++;
    }
    const struct field *field = documents_field(subject->recorded, lead->name);
    return !lead->hashed && field->monotonic ? field : NULL;
}

/* The documents of one day, say, do not shrink with the model. They may fill several of its chunks
 * and so spread out, where at full size they would share one. */
static void undo_scale(struct candidate *candidate, const struct subject *subject)
{
    const struct field *lead = rising_lead(&candidate->key, subject);
    int64_t value_bytes = lead ? subject->file.document_count * subject->file.mean_size_bytes /
                                     (int64_t)lead->code_count
                               : 0;
    if (2 * value_bytes > subject->model_chunk_bytes &&
        2 * value_bytes < subject->chunk_size_bytes) {
        candidate->insert_share = 1;
        for (size_t step = 0; step < GROWTH_STEPS; step++) {
            candidate->insert_shares[step] = 1;
        }
    }
}

static void find_faults(struct candidate *candidate, const struct subject *subject)
{

    const struct key_traits *traits = &candidate->traits;
    double shards = (double)subject->shards;
    bool *findings = candidate->findings;
    findings[FINDING_UNIQUE_INDEX] = candidate->forbidding_index;
    findings[FINDING_LOW_CARDINALITY] =
        traits->grown_distinct < fmax(CARDINALITY_MIN, VALUES_PER_SHARD_MIN * shards);
    findings[FINDING_JUMBO] = traits->jumbo_chunks > 0;
    findings[FINDING_MONOTONIC] = rising_lead(&candidate->key, subject);
    findings[FINDING_HOT_SHARD] =
        !findings[FINDING_MONOTONIC] && candidate->insert_share * shards > 1.4;
    findings[FINDING_SCATTER] = reach_share(&candidate->reach, REACH_SCATTER_GATHER) >= 0.5;
}

/* Logs of slow or sampled operations miss most inserts, so neither side may count for too little.
 */
static double insert_weight(const struct replay *log)
{
    return log->inserted ? fmin(fmax((double)log->inserted / (double)log->total, 0.25), 0.75) : 0.5;
}

/* Mainly the busiest shard's load over an even share. The small terms settle near ties. */
static double cost_of(const struct candidate *candidate, const struct subject *subject)
{
    double share = candidate->insert_share;
    if (subject->log && !isnan(candidate->query_share)) {
        double weight = insert_weight(subject->log);
        /* Which values are hot in a log is partly chance, so the mean shard counts too. */
        double mean = candidate->shards_asked / (double)subject->shards;
        share = weight * share + (1 - weight) * (0.75 * candidate->query_share + 0.25 * mean);
    }
    double headroom = candidate->traits.first_jumbo_bytes / (double)subject_horizon_bytes(subject);
    return share * (double)subject->shards + 0.25 * fmax(candidate->size_imbalance - 1, 0) +
           0.05 * fmax(candidate->moved_bytes, 0) / (double)subject->size_bytes +
           0.15 * fmax(-log10(headroom), 0) + 0.01 * (double)(candidate->key.field_count - 1) +
           (subject->log ? 0.03 : 0.1) * (strcmp(candidate->key.fields[0].name, "_id") != 0);
}

void candidate_judge(struct candidate *candidate, const struct subject *subject,
                     const json_t *result)
{
    candidate->traits = traits_of(subject, &candidate->key);
    if (subject->log) {
        candidate->reach = usage_reach(subject->log, &candidate->key);
    }
    for (size_t i = subject->index_count; i--;) {
        if (key_refusal_of(&candidate->key,
                           &(struct collection_traits){
                               .indexes = &(struct index_spec){.pattern = subject->indexes[i]},
                               .index_count = 1},
                           subject->release)
                .fault) {
            candidate->forbidding_index = &subject->indexes[i];
        }
    }
    read_result(candidate, subject, result);
    undo_scale(candidate, subject);
    find_faults(candidate, subject);
    candidate->cost = cost_of(candidate, subject);
}

/* No load makes up for a key that MongoDB refuses, or for chunks that cannot be split. */
static int tier_of(const struct candidate *candidate)
{
    const bool *findings = candidate->findings;
    return 4 * findings[FINDING_UNIQUE_INDEX] + 2 * findings[FINDING_LOW_CARDINALITY] +
           findings[FINDING_JUMBO];
}

int candidate_compare(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (tier_of(a) != tier_of(b)) {
        return tier_of(a) - tier_of(b);
    }
    return a->cost != b->cost ? (a->cost > b->cost) - (a->cost < b->cost)
                              : (a->number > b->number) - (a->number < b->number);
}
