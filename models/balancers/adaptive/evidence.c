#include "models/balancers/adaptive/evidence.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Fewer operations per shard may show that something is wrong, but not how much to move. */
#define OPERATIONS_TO_JUDGE 64

/* A bias hides in the chance variation of the load over this many seconds. */
#define FELT_SECONDS 10

static double time_constant(const struct shardsim_cluster *cluster, int scale)
{
    return (double)cluster->window_ns / SECOND_NS / (double)(1 << 2 * (SCALES - 1 - scale));
}

void evidence_forget(struct evidence *evidence)
{
    for (int32_t i = 0; i < evidence->shard_count; i++) {
        memset(evidence->shards[i].counts, 0, sizeof evidence->shards[i].counts);
    }
    memset(evidence->seconds, 0, sizeof evidence->seconds);
    memset(evidence->square_seconds, 0, sizeof evidence->square_seconds);
    evidence->since_ns = evidence->looked_ns;
}

static void note_activity(struct evidence *evidence, int64_t now_ns)
{
    double pause_ns = (double)(now_ns - evidence->active_ns);
    if (evidence->active_ns > 0) {
        evidence->usual_pause_ns += (pause_ns - evidence->usual_pause_ns) / 8;
    }
    evidence->active_ns = now_ns;
}

/* Batches, and runs on one key, vary more than single operations. Pearson's statistic between the
 * last two steps shows by how much. One step moves the estimate only so far, as it may be a shift.
 */
static void note_lumpiness(struct evidence *evidence)
{
    double total = 0, last_total = 0, statistic = 0, freedom = -1;
    for (int32_t i = 0; i < evidence->shard_count; i++) {
        total += evidence->shards[i].step;
        last_total += evidence->shards[i].last_step;
    }
    for (int32_t i = 0; i < evidence->shard_count && total > 0 && last_total > 0; i++) {
        const struct shard_evidence *shard = &evidence->shards[i];
        if (shard->step + shard->last_step > 0) {
            statistic += pow(shard->step * last_total - shard->last_step * total, 2) /
                         (total * last_total * (shard->step + shard->last_step));
            freedom++;
        }
    }
    if (freedom > 0) {
        double surprise = log(statistic / freedom / 1.5) - evidence->lumpiness;
        evidence->lumpiness = fmax(0, evidence->lumpiness + fmax(-0.25, fmin(surprise / 2, 0.5)));
    }
}

void evidence_update(struct evidence *evidence, const struct shardsim_cluster *cluster)
{
    bool is_new_cluster = cluster->shard_count != evidence->shard_count;
    if (is_new_cluster) {
        evidence->shards =
            memory_resize(evidence->shards, cluster->shard_count, sizeof *evidence->shards);
        while (evidence->shard_count < cluster->shard_count) {
            evidence->shards[evidence->shard_count++] = (struct shard_evidence){0};
        }
    }
    double step_ns = (double)max64(cluster->now_ns - evidence->looked_ns, 1), fades[SCALES];
    for (int scale = 0; scale < SCALES; scale++) {
        double fade = fades[scale] = exp(-step_ns / SECOND_NS / time_constant(cluster, scale));
        evidence->seconds[scale] = evidence->seconds[scale] * fade + step_ns / SECOND_NS;
        evidence->square_seconds[scale] =
            evidence->square_seconds[scale] * fade * fade + step_ns / SECOND_NS;
    }

    double total = 0;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        struct shard_evidence *shard = &evidence->shards[i];
        double operations = cluster->shards[i].operations - shard->operations;
        for (int scale = 0; scale < SCALES; scale++) {
            shard->counts[scale] = shard->counts[scale] * fades[scale] + operations;
        }
        shard->utilization = (cluster->shards[i].busy_ns - shard->busy_ns) / step_ns;
        shard->operations = cluster->shards[i].operations;
        shard->busy_ns = cluster->shards[i].busy_ns;
        shard->last_step = shard->step;
        shard->step = operations;
        total += operations;
    }
    note_lumpiness(evidence);
    bool active = total > 0;
    evidence->total_rate +=
        (total * SECOND_NS / step_ns - evidence->total_rate) * -expm1(-step_ns / SECOND_NS);

    bool was_idle = evidence_is_idle(evidence);
    evidence->looked_ns = cluster->now_ns;
    if (active && cluster->moved_last_round) {
        evidence->active_ns =
            cluster->now_ns; /* the gap was a round's moves, not a pause in the load */
    } else if (active) {
        note_activity(evidence, cluster->now_ns);
    }
    if (is_new_cluster || (active && was_idle)) {
        evidence_forget(evidence);
    }
}

void evidence_finish(struct evidence *evidence)
{
    free(evidence->shards);
}

bool evidence_is_idle(const struct evidence *evidence)
{
    return (double)(evidence->looked_ns - evidence->active_ns) >
           fmax(2.0 * SECOND_NS, 10 * evidence->usual_pause_ns);
}

double evidence_rate(const struct evidence *evidence, int32_t shard, int scale)
{
    double seconds = evidence->seconds[scale];
    return seconds > 0 ? evidence->shards[shard].counts[scale] / seconds : 0;
}

/* Square roots make Poisson counts about normal, with a deviation of a half. */
static double deviations_apart(double high, double low, double seconds)
{
    return 2 * sqrt(seconds) * (sqrt(fmax(high, 0)) - sqrt(fmax(low, 0)));
}

static struct verdict weigh_scale(const struct evidence *evidence,
                                  const struct shardsim_cluster *cluster, int scale,
                                  double tolerance, struct excuse excuse)
{
    struct verdict verdict = {.scale = scale, .since_ns = evidence->since_ns};
    double least = INFINITY, live = 0;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        if (!cluster->shards[i].draining) {
            double rate = evidence_rate(evidence, i, scale);
            verdict.mean += rate;
            verdict.most = fmax(verdict.most, rate);
            least = fmin(least, rate);
            live++;
        }
    }
    verdict.mean /= live;
    if (verdict.mean == 0) {
        return verdict;
    }

    double seconds = pow(evidence->seconds[scale], 2) / evidence->square_seconds[scale];
    double age = (double)(evidence->looked_ns - evidence->since_ns) / SECOND_NS;
    double memory = time_constant(cluster, scale), burst = excuse.operations / seconds;
    double lumps = exp(evidence->lumpiness);
    seconds /= lumps;
    verdict.error = sqrt(verdict.mean / seconds);
    verdict.tolerance =
        fmax(tolerance * verdict.mean, sqrt(lumps * verdict.mean / FELT_SECONDS) / 2) + 2 * burst;
    verdict.since_ns = evidence->looked_ns - (int64_t)(fmin(age, 2 * memory) * SECOND_NS);
    verdict.is_change = scale < SCALES - 1 && age > 4 * memory;

    double level = excuse.imbalance * verdict.mean;
    if (verdict.mean * seconds >= OPERATIONS_TO_JUDGE && verdict.most - level > verdict.tolerance) {
        double high = deviations_apart(verdict.most - 2 * burst, level, seconds);
        double low = deviations_apart(verdict.mean, least + 2 * burst, seconds);
        verdict.deviations = excuse.imbalance > 1 ? high : fmax(high, low);
    }
    return verdict;
}

struct verdict evidence_weigh(const struct evidence *evidence,
                              const struct shardsim_cluster *cluster, double tolerance,
                              struct excuse excuse)
{
    struct verdict best = weigh_scale(evidence, cluster, SCALES - 1, tolerance, excuse);
    for (int scale = SCALES - 2; scale >= 0; scale--) {
        struct verdict verdict = weigh_scale(evidence, cluster, scale, tolerance, excuse);
        if (verdict.deviations > best.deviations) {
            best = verdict;
        }
    }
    return best;
}

bool evidence_repeats(struct evidence *evidence, const struct shardsim_cluster *cluster,
                      struct verdict verdict)
{
    double product = 0, then = 0, now = 0;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        struct shard_evidence *shard = &evidence->shards[i];
        double excess = cluster->shards[i].draining
                            ? 0
                            : evidence_rate(evidence, i, verdict.scale) - verdict.mean;
        product += excess * shard->suspected;
        then += shard->suspected * shard->suspected;
        now += excess * excess;
        shard->suspected = excess;
    }
    return product > 0.6 * sqrt(then * now); /* their correlation */
}
