#include "models/balancers/adaptive/density.h"

#include "base/numbers.h"
#include "models/balancers/builtin.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLES_PER_GROUP = 16, SAMPLES_OF_A_HOT_KEY = 5 };

struct survey {
    const struct shardsim_cluster *cluster;
    int32_t shard;
    double weight;             /* of all samples */
    int64_t early_ns, late_ns; /* a third of the samples are from before, and a third from after */
    shardsim_key last_key;     /* of the latest lookup, which the next count often starts from */
    int64_t last_rank;
};

static int by_keys(const void *left, const void *right)
{
    const struct shardsim_operation *a = left, *b = right;
    if (a->first != b->first) {
        return a->first < b->first ? -1 : 1;
    }
    return (a->last > b->last) - (a->last < b->last);
}

/* The shard's documents from `min` up to `max`. */
static int64_t count_documents(struct survey *survey, shardsim_key min, shardsim_key max)
{
    const struct shardsim_cluster *cluster = survey->cluster;
    const struct shardsim_chunk *chunk = shardsim_chunk_at(cluster, min);
    int64_t documents = -(min == survey->last_key ? survey->last_rank
                                                  : shardsim_documents_below(cluster, chunk, min));
    for (; chunk && chunk->min < max;
         chunk = shardsim_next_chunk_on(cluster, survey->shard, chunk)) {
        int64_t rank = shardsim_documents_below(cluster, chunk, max);
        documents += rank;
        if (max < chunk->max) {
            survey->last_key = max;
            survey->last_rank = rank;
        }
    }
    return max64(documents, 1);
}

shardsim_key operation_end(const struct shardsim_cluster *cluster,
                           const struct shardsim_operation *operation)
{
    const struct shardsim_chunk *chunk = shardsim_chunk_at(cluster, operation->last);
    if (operation->last > operation->first && operation->last < chunk->max) {
        return operation->last + 1; /* the next document's key would cut into the next range */
    }
    return key_after(cluster, chunk, operation->last);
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

/* The most repeated filter among the samples; its count is 0 if it is only one of many like it. */
static struct segment find_hot_key(const struct shardsim_operation *samples, size_t count)
{
    struct segment best = {0};
    size_t keys = 0;
    for (size_t i = 0, next = 0; i < count; i = next, keys++) {
        while (next < count && by_keys(&samples[i], &samples[next]) == 0) {
            next++;
        }
        if (next - i > best.count) {
            best = (struct segment){.samples = samples + i, .count = next - i};
        }
    }
    bool stands_out = best.count * keys > 4 * count || 8 * best.count > count;
    bool matters = best.count >= SAMPLES_OF_A_HOT_KEY && 200 * best.count > count;
    return stands_out && matters ? best : (struct segment){0};
}

static void reverse(struct shardsim_operation *first, struct shardsim_operation *end)
{
    for (; first < --end; first++) {
        struct shardsim_operation sample = *first;
        *first = *end;
        *end = sample;
    }
}

/* Moves the hot keys' samples behind the others, and returns how many the others are. */
static size_t take_hot_keys(struct density *density, struct survey *survey, size_t count)
{
    for (size_t keys = 0; keys < DENSITY_HOT_KEYS; keys++) {
        struct segment key = find_hot_key(density->samples, count);
        if (!key.count) {
            break;
        }
        struct shardsim_operation *first = density->samples + (key.samples - density->samples);
        reverse(first + key.count, density->samples + count);
        reverse(first, density->samples + count);
        count -= key.count;
        key = weigh(survey, density->samples + count, key.count);
        key.is_whole = true;
        key.documents = count_documents(survey, key.samples->first,
                                        key.samples->last + (key.samples->last + 1 > 0));
        density->segments[density->segment_count++] = key;
    }
    return count;
}

static bool are_alike(const struct segment *a, const struct segment *b)
{
    double ratio = density_of(a) / density_of(b);
    return ratio > 0.5 && ratio < 2;
}

static void take_groups(struct density *density, struct survey *survey, size_t count)
{
    size_t groups = (size_t)min64(DENSITY_GROUPS, (int64_t)count / SAMPLES_PER_GROUP);
    struct segment *last = NULL;
    const struct shardsim_operation *samples = density->samples;
    for (size_t i = 1, first = 0, end; i <= groups; i++, first = end) {
        /* A group ends where the next sampled key begins, so the highest key is in none. */
        end = i * (count - 1) / groups;
        while (end > first && samples[end - 1].first == samples[end].first) {
            end--;
        }
        if (end == first) {
            continue;
        }
        struct segment group = weigh(survey, samples + first, end - first);
        group.documents = count_documents(survey, samples[first].first, samples[end].first);
        if (last && are_alike(last, &group)) {
            last->count += group.count;
            last->documents += group.documents;
            last->share += group.share;
            last->is_wide |= group.is_wide;
            last->is_coarse |= group.is_coarse;
        } else {
            last = &density->segments[density->segment_count++];
            *last = group;
        }
    }
}

/* Whether the operation would still go to the shard. */
static bool reaches(const struct shardsim_cluster *cluster, int32_t shard,
                    const struct shardsim_operation *operation)
{
    const struct shardsim_chunk *chunk = chunk_from(cluster, shard, operation->first);
    return chunk && chunk->min <= operation->last;
}

size_t density_count_samples(const struct shardsim_cluster *cluster, int32_t shard,
                             int64_t since_ns)
{
    struct shardsim_operation samples[SHARDSIM_OPERATIONS_MAX];
    size_t count = 0;
    for (size_t i = shardsim_operations(cluster, shard, samples);
         i > 0 && samples[i - 1].at_ns >= since_ns; i--) {
        count += reaches(cluster, shard, &samples[i - 1]);
    }
    return count;
}

void density_survey(struct density *density, const struct shardsim_cluster *cluster, int32_t shard,
                    int64_t since_ns)
{
    struct survey survey = {.cluster = cluster, .shard = shard};
    struct shardsim_operation *samples = density->samples;
    size_t count = 0;
    for (size_t i = 0, all = shardsim_operations(cluster, shard, samples); i < all; i++) {
        if (samples[i].at_ns >= since_ns && reaches(cluster, shard, &samples[i])) {
            survey.weight += samples[i].weight;
            samples[count] = samples[i];
            /* A range that starts on another shard is load here too, but none that could move. */
            count += shardsim_chunk_at(cluster, samples[i].first)->shard == shard;
        }
    }
    density->sample_count = count;
    density->segment_count = 0;
    if (count >= SAMPLES_PER_GROUP) {
        survey.early_ns = samples[count / 3].at_ns;
        survey.late_ns = samples[count - 1 - count / 3].at_ns;
        qsort(samples, count, sizeof *samples, by_keys);
        take_groups(density, &survey, take_hot_keys(density, &survey, count));
    }
}
