#include "models/balancers/adaptive/density.h"

#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_GROUPS = 8,
    SAMPLES_PER_GROUP = 8,
    SAMPLES_PER_PART = 14,
    SAMPLES_TO_HALVE = 4,
    REPEATS_MAX = 12
};

/* A group that is colder than its neighbour by this factor may hold the edge of a hot stretch. */
#define EDGE_CONTRAST 4

/* How many keys were sampled at least so many times. */
struct repeats {
    double keys[REPEATS_MAX + 1];
};

static int by_keys(const void *left, const void *right)
{
    const struct shardsim_operation *a = left, *b = right;
    if (a->first != b->first) {
        return a->first < b->first ? -1 : 1;
    }
    return (a->last > b->last) - (a->last < b->last);
}

static struct segment weigh(const struct survey *survey, const struct shardsim_operation *samples,
                            size_t count)
{
    double weight = 0, early = 0, late = 0, ranges = 0, repeats = 0;
    for (size_t i = 0; i < count; i++) {
        weight += samples[i].weight;
        early += samples[i].at_ns <= survey->early_ns;
        late += samples[i].at_ns >= survey->late_ns;
        ranges += samples[i].last > samples[i].first;
        repeats += i > 0 && samples[i].first == samples[i - 1].first;
    }
    double lasting = fmin(1, 6 * fmin(early, late) / (double)count); /* 2 if they fall evenly */
    return (struct segment){.samples = samples,
                            .count = count,
                            .share = lasting * weight / survey->weight,
                            .is_wide = 2 * ranges > (double)count,
                            .is_coarse =
                                2 * ranges > (double)count || 4 * repeats > 3 * (double)count};
}

static size_t end_of_run(const struct shardsim_operation *samples, size_t count, size_t first)
{
    size_t end = first;
    while (end < count && by_keys(&samples[first], &samples[end]) == 0) {
        end++;
    }
    return end;
}

static struct repeats count_repeats(const struct shardsim_operation *samples, size_t count)
{
    struct repeats repeats = {0};
    for (size_t i = 0, end; i < count; i = end) {
        end = end_of_run(samples, count, i);
        for (size_t times = 1; times <= end - i && times <= REPEATS_MAX; times++) {
            repeats.keys[times]++;
        }
    }
    return repeats;
}

/* How often a key that was sampled so many times can be expected in as many samples again. Where
 * all keys are alike, some repeat by chance, but then hardly any repeats more often still. */
static double expected_repeats(const struct repeats *repeats, size_t times)
{
    const double *repeated = repeats->keys;
    double c = (double)times, again = 2 * repeated[2] / repeated[1];
    double by_chance = repeated[1] * pow(again, c - 1) / tgamma(c + 1);
    if (times >= REPEATS_MAX || by_chance < 0.01) {
        return c - 1;
    }
    double more_often = repeated[times + 1] / repeated[times];
    return more_often > 0.2 ? fmin(c - 1, c * more_often) : 0;
}

/* The most repeated filter among the samples; its count is 0 if it is only one of many like it. */
static struct segment find_hot_key(const struct survey *survey, const struct repeats *repeats,
                                   const struct shardsim_operation *samples, size_t count)
{
    struct segment best = {0};
    size_t keys = 0;
    for (size_t i = 0, end; i < count; i = end, keys++) {
        end = end_of_run(samples, count, i);
        if (end - i > 1) {
            struct segment key = weigh(survey, samples + i, end - i);
            key.share *= expected_repeats(repeats, key.count) / (double)key.count;
            best = key.share > best.share ? key : best;
        }
    }
    bool stands_out = best.count * keys > 4 * count || 8 * best.count > count || 2 * keys > count;
    return stands_out ? best : (struct segment){0};
}

static void reverse(struct shardsim_operation *first, struct shardsim_operation *end)
{
    for (; first < --end; first++) {
        struct shardsim_operation sample = *first;
        *first = *end;
        *end = sample;
    }
}

/* Moves the segment's samples behind the others, and returns how many the others are. */
static size_t set_aside(struct density *density, size_t count, struct segment *segment)
{
    struct shardsim_operation *first = density->samples + (segment->samples - density->samples);
    reverse(first + segment->count, density->samples + count);
    reverse(first, density->samples + count);
    segment->samples = density->samples + count - segment->count;
    return count - segment->count;
}

static void add_if_loaded(struct density *density, struct segment segment)
{
    if (segment.share > 0) {
        density->segments[density->segment_count++] = segment;
    }
}

/* Returns how many samples are left. */
static size_t take_hot_keys(struct density *density, struct survey *survey, size_t count)
{
    struct repeats repeats = count_repeats(density->samples, count);
    for (size_t keys = 0; keys < DENSITY_HOT_KEYS; keys++) {
        struct segment key = find_hot_key(survey, &repeats, density->samples, count);
        if (!key.count) {
            break;
        }
        count = set_aside(density, count, &key);
        key.kind = SEGMENT_KEY;
        key.documents = survey_documents(survey, key.samples->first,
                                         key.samples->last + (key.samples->last + 1 > 0));
        density->segments[density->segment_count++] = key;
    }
    return count;
}

/* A group ends where the next sampled key begins, so it is empty if all its keys are that one. */
static struct segment group_of(struct survey *survey, const struct shardsim_operation *first,
                               const struct shardsim_operation *end)
{
    while (end > first && end[-1].first == end->first) {
        end--;
    }
    return (struct segment){
        SEGMENT_RANGE, first, (size_t)(end - first),
        .documents = end > first ? survey_documents(survey, first->first, end->first) : 1};
}

static double samples_per_document(const struct segment *group)
{
    return (double)group->count / (double)group->documents;
}

/* The cold group with the hottest neighbour; NULL if there is none to halve. */
static struct segment *find_edge(struct segment *groups, size_t count)
{
    struct segment *edge = NULL;
    double hottest = 0;
    for (size_t i = 0; i < count; i++) {
        double beside = fmax(i > 0 ? samples_per_document(&groups[i - 1]) : 0,
                             i + 1 < count ? samples_per_document(&groups[i + 1]) : 0);
        double promise = beside * (double)groups[i].count;
        if (groups[i].count >= SAMPLES_TO_HALVE && promise > hottest &&
            beside > EDGE_CONTRAST * samples_per_document(&groups[i])) {
            hottest = promise;
            edge = &groups[i];
        }
    }
    return edge;
}

/* Returns how many groups there are. The highest sampled key is in none. */
static size_t make_groups(struct survey *survey, const struct shardsim_operation *samples,
                          size_t count, struct segment groups[DENSITY_GROUPS])
{
    size_t parts = (size_t)min64(FIRST_GROUPS, (int64_t)count / SAMPLES_PER_GROUP), made = 0;
    for (size_t i = 1, first = 0; i <= parts; i++) {
        groups[made] = group_of(survey, samples + first, samples + i * (count - 1) / parts);
        first += groups[made].count;
        made += groups[made].count > 0;
    }
    for (struct segment *edge; made < DENSITY_GROUPS && (edge = find_edge(groups, made)); made++) {
        struct segment lower = group_of(survey, edge->samples, edge->samples + edge->count / 2);
        if (!lower.count) {
            break;
        }
        memmove(edge + 1, edge, (size_t)(groups + made - edge) * sizeof *edge);
        edge[1] =
            (struct segment){SEGMENT_RANGE, edge->samples + lower.count, edge->count - lower.count,
                             .documents = max64(1, edge->documents - lower.documents)};
        edge[0] = lower;
    }
    return made;
}

/* Whether chance could explain the difference of their densities, or it is too small to matter. */
static bool are_alike(const struct segment *a, const struct segment *b)
{
    double chance = 2.5 * sqrt(1 / (double)a->count + 1 / (double)b->count);
    return fabs(log(samples_per_document(a) / samples_per_document(b))) < fmax(log(1.5), chance);
}

/* A load that travels through the keys seems to last in all of them together, but in no part. */
static double lasting_share(const struct survey *survey, const struct segment *run)
{
    size_t parts = (size_t)max64(1, min64(FIRST_GROUPS, (int64_t)run->count / SAMPLES_PER_PART));
    double share = 0;
    for (size_t i = 0; i < parts; i++) {
        size_t first = i * run->count / parts, end = (i + 1) * run->count / parts;
        share += weigh(survey, run->samples + first, end - first).share;
    }
    return share;
}

/* The shard's chunks that follow the sample's without a gap, as far as they lie within the run. */
static struct segment stretch_from(const struct survey *survey, const struct segment *run,
                                   size_t first)
{
    const struct shardsim_operation *samples = run->samples;
    const struct shardsim_chunk *chunk = shardsim_chunk_at(survey->cluster, samples[first].first);
    struct segment stretch = *run;
    stretch.samples += first;
    stretch.min = first > 0 && !run->is_coarse ? chunk->min : samples[first].first;
    for (const struct shardsim_chunk *next; chunk->max < run->max &&
                                            (next = shardsim_next_chunk(survey->cluster, chunk)) &&
                                            next->shard == survey->shard;) {
        chunk = next;
    }
    stretch.max = chunk->max < run->max ? chunk->max : run->max;
    stretch.count = 1;
    while (first + stretch.count < run->count &&
           stretch.samples[stretch.count].first < stretch.max) {
        stretch.count++;
    }
    return stretch;
}

/* Each stretch needs a move of its own, so the small ones are best left to the shard. */
static struct segment longest_stretch(struct survey *survey, const struct segment *run)
{
    struct segment best = {0};
    for (size_t first = 0; first < run->count;) {
        struct segment stretch = stretch_from(survey, run, first);
        best = stretch.count >= best.count ? stretch : best;
        first += stretch.count;
    }
    best.documents = survey_documents(survey, best.min, best.max);
    best.share *= run->is_coarse ? (double)best.count / (double)run->count
                                 : (double)best.documents / (double)run->documents;
    return best;
}

static void take_groups(struct density *density, struct survey *survey, size_t count)
{
    struct segment groups[DENSITY_GROUPS];
    for (size_t i = 0, made = make_groups(survey, density->samples, count, groups); i < made;) {
        struct segment run = groups[i++];
        for (; i < made && are_alike(&run, &groups[i]); i++) {
            run.count += groups[i].count;
            run.documents += groups[i].documents;
        }
        struct segment joined = weigh(survey, run.samples, run.count);
        joined.min = run.samples->first;
        joined.max = run.samples[run.count].first;
        joined.documents = run.documents;
        joined.share = lasting_share(survey, &run);
        density->segments[density->segment_count++] = longest_stretch(survey, &joined);
    }
}

/* If the load stays in place, a late sample lies above an early one half of the time. Once it has
 * travelled by its own width, it always does, or never. */
static double turnover_ns(const struct survey *survey, const struct shardsim_operation *samples,
                          size_t count)
{
    double early = 0, late = 0, early_ns = 0, late_ns = 0, rising_pairs = 0;
    for (size_t i = 0, end; i < count; i = end) {
        double below = early, late_here = 0;
        for (end = end_of_run(samples, count, i); i < end; i++) {
            int64_t at_ns = samples[i].at_ns;
            early += at_ns <= survey->early_ns;
            early_ns += at_ns <= survey->early_ns ? (double)at_ns : 0;
            late_here += at_ns >= survey->late_ns;
            late_ns += at_ns >= survey->late_ns ? (double)at_ns : 0;
        }
        rising_pairs += late_here * (below + early) / 2;
        late += late_here;
    }
    double travel = fabs(rising_pairs / (early * late) - 0.5),
           chance = sqrt((1 / early + 1 / late) / 12);
    return travel > 3 * chance ? (late_ns / late - early_ns / early) / travel : INFINITY;
}

/* Cuts off the keys below the shard's own. False if the operation would no longer go there. */
static bool clip(const struct shardsim_cluster *cluster, int32_t shard,
                 struct shardsim_operation *operation)
{
    const struct shardsim_chunk *chunk = shardsim_chunk_at(cluster, operation->first);
    if (chunk->shard != shard && chunk->max <= operation->last &&
        (chunk = shardsim_next_chunk_on(cluster, shard, chunk))) {
        operation->first = chunk->min;
    }
    return chunk && chunk->shard == shard && operation->first <= operation->last;
}

size_t density_count_samples(const struct shardsim_cluster *cluster, int32_t shard,
                             struct evidence evidence)
{
    struct shardsim_operation samples[SHARDSIM_OPERATIONS_MAX];
    size_t count = 0;
    for (size_t i = shardsim_operations(cluster, evidence.witness, samples);
         i > 0 && samples[i - 1].at_ns >= evidence.since_ns; i--) {
        count += clip(cluster, shard, &samples[i - 1]);
    }
    return count;
}

void density_survey(struct density *density, const struct shardsim_cluster *cluster, int32_t shard,
                    struct evidence evidence, struct front *front)
{
    struct survey survey = {.cluster = cluster, .shard = shard};
    struct shardsim_operation *samples = density->samples;
    size_t count = 0;
    size_t all = shardsim_operations(cluster, evidence.witness, samples);
    for (size_t i = all > evidence.most ? all - evidence.most : 0; i < all; i++) {
        if (samples[i].at_ns >= evidence.since_ns && clip(cluster, shard, &samples[i])) {
            survey.weight += samples[i].weight / evidence.share;
            samples[count++] = samples[i];
        }
    }
    density->sample_count = count;
    density->segment_count = 0;
    density->turnover_ns = INFINITY;
    if (count < SAMPLES_PER_GROUP) {
        return;
    }
    survey.first_ns = samples->at_ns;
    survey.early_ns = samples[count / 3].at_ns;
    survey.late_ns = samples[count - 1 - count / 3].at_ns;
    qsort(samples, count, sizeof *samples, by_keys);
    bool has_front = front_is_on(front, cluster, shard);
    if (has_front) {
        struct segment latest = front_latest_documents(front, &survey, samples, count);
        count = set_aside(density, count, &latest);
        add_if_loaded(density, latest);
    }
    density->turnover_ns = turnover_ns(&survey, samples, count);
    count = take_hot_keys(density, &survey, count);
    if (!has_front) {
        add_if_loaded(density, front_find(front, &survey, samples, count));
    }
    take_groups(density, &survey, count);
}
