#include "study/advise/ranking.h"

#include <math.h>
#include <stdlib.h>

#define CHANCE_FACTOR_MAX 1.25

/* The weights are a judgement, which is why they only settle ties. */
static double burden_of(const struct candidate *candidate, const struct subject *subject,
                        enum burden burden)
{
    double shards = (double)subject->shards, sum = 0;
    switch (burden) {
    case BURDEN_NEW:
        return subject_has_key(subject, &candidate->key) ? -1 : 0;
    case BURDEN_CHANGES:
        return candidate->findings[FINDING_CHANGES];
    case BURDEN_HOT_SHARD: /* a tenth above an even share is within the balancer's slack */
        return 0.5 * log2(fmax(candidate->insert_share * shards / 1.1, 1));
    case BURDEN_FAN_OUT:
        for (size_t i = 0; i < subject->start_count; i++) {
            sum += log2(fmax(candidate->starts[i].shards_asked, 1));
        }
        return 0.5 * sum / (double)subject->start_count;
    case BURDEN_LOOSE:
        return 0.1 * candidate->loose_share;
    case BURDEN_JUMBO:
        return 0.15 * fmax(log10((double)subject_horizon_bytes(subject) /
                                 candidate->traits.first_jumbo_bytes),
                           0);
    case BURDEN_MIGRATIONS:
        for (size_t i = 0; i < subject->start_count; i++) {
            sum += candidate->starts[i].moved_bytes;
        }
        return 0.05 * sum / (double)subject->size_bytes;
    case BURDEN_ID:
        return (subject->log ? 0.03 : 0.1) * (strcmp(candidate->key.fields[0].name, "_id") != 0);
    case BURDEN_INDEX:
        return 0.02 *
               (subject->indexes_known && !key_has_index(&candidate->key, &subject->collection));
    default:
        return 0.01 * (double)(candidate->key.field_count - 1);
    }
}

enum burden ranking_reason(const struct candidate *ahead, const struct candidate *behind,
                           const struct subject *subject)
{
    enum burden reason = BURDENS;
    double most = 0.0005;
    for (enum burden burden = 0; burden < BURDENS; burden++) {
        double gap = burden_of(behind, subject, burden) - burden_of(ahead, subject, burden);
        if (gap > most) {
            reason = burden;
            most = gap;
        }
    }
    return reason;
}

static int order_of(double a, double b)
{
    return (a > b) - (a < b);
}

/* Of two keys that break writes, the one that breaks fewer is better. */
static double flaw_size(const struct candidate *candidate, enum finding flaw)
{
    return flaw == FINDING_BREAKS_WRITES ? (double)candidate->writes.failing.count
                                         : candidate->findings[flaw];
}

enum finding ranking_flaw(const struct candidate *a, const struct candidate *b)
{
    for (enum finding flaw = 0; flaw <= FINDING_JUMBO; flaw++) {
        if (flaw_size(a, flaw) != flaw_size(b, flaw)) {
            return flaw;
        }
    }
    return FINDINGS;
}

static int compare_flaws(const struct candidate *a, const struct candidate *b)
{
    enum finding flaw = ranking_flaw(a, b);
    return flaw == FINDINGS ? 0 : order_of(flaw_size(a, flaw), flaw_size(b, flaw));
}

static double throughput_of(const struct candidate *candidate)
{
    return fmax(candidate_outcome(candidate)->throughput, 0);
}

static int compare_results(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    int order = compare_flaws(a, b);
    order = order ? order : order_of(throughput_of(b), throughput_of(a));
    return order ? order : order_of((double)a->number, (double)b->number);
}

static int compare_burdens(const void *left, const void *right, void *subject)
{
    const struct candidate *a = left, *b = right;
    double gap = 0;
    for (enum burden burden = 0; burden < BURDENS; burden++) {
        gap += burden_of(a, subject, burden) - burden_of(b, subject, burden);
    }
    return gap != 0 ? order_of(gap, 0) : order_of((double)a->number, (double)b->number);
}

/* A short log loads the shards unevenly by chance, all the more if a few writes of many documents
 * are most of its work. This is about the largest of the shards' Poisson counts over their mean. */
static double chance_imbalance(const struct candidate *candidate, const struct subject *subject)
{
    if (!subject->log) {
        return 1;
    }
    double shards = (double)subject->shards;
    int64_t count =
        candidate->writes.multi ? candidate->writes.multi : (int64_t)subject->log->operation_count;
    return fmin(1 + sqrt(log(shards) * (shards - 1) / (double)count), CHANCE_FACTOR_MAX);
}

/* A key is not held to an imbalance that chance would explain. */
static bool ties_with(const struct candidate *fastest, const struct candidate *other,
                      const struct subject *subject)
{
    double luck = fmin(candidate_outcome(other)->work_imbalance, chance_imbalance(other, subject));
    return !compare_flaws(fastest, other) &&
           throughput_of(other) * fmax(TIE_FACTOR, luck) >= throughput_of(fastest);
}

void ranking_sort(struct candidate *candidates, size_t count, const struct subject *subject)
{
    qsort(candidates, count, sizeof *candidates, compare_results);
    double best = throughput_of(candidates);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        for (size_t i = end; i < count; i++) {
            end = ties_with(&candidates[first], &candidates[i], subject) ? i + 1 : end;
        }
        qsort_r(&candidates[first], end - first, sizeof *candidates, compare_burdens,
                (void *)subject);
        for (size_t i = first; i < end; i++) {
            candidates[i].rank = first + 1;
            candidates[i].cost = best / throughput_of(&candidates[i]);
        }
    }
}
