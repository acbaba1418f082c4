#include "models/balancers/adaptive/density.h"

#include "base/numbers.h"

#include <math.h>

/* The log-likelihood ratio that justifies a division. Even samples reach it about once in 200. */
#define EVIDENCE_TO_DIVIDE 9.0

enum { SAMPLES_OF_A_HOT_KEY = 3, SAMPLES_TO_TIME = 8 };

struct sampled_rate density_rate(const struct shardsim_cluster *cluster,
                                 const struct shardsim_chunk *chunk, struct sample_filter filter)
{
    struct shardsim_sample samples[SHARDSIM_SAMPLES_MAX];
    size_t count = shardsim_samples(cluster, chunk, samples), recent = 0, below = 0;
    for (size_t i = count; i > 0 && samples[i - 1].at_ns >= filter.since_ns; i--) {
        recent++;
        below += samples[i - 1].key < filter.below;
    }
    /* If all are recent, there were probably more, and these cover a shorter time. */
    int64_t from_ns =
        recent == count && count >= SAMPLES_TO_TIME ? samples[0].at_ns : filter.since_ns;
    double seconds = (double)max64(cluster->now_ns - from_ns, MILLISECOND_NS) / SECOND_NS;
    return (struct sampled_rate){(double)recent / seconds, (double)below / seconds};
}

/* A place where the chunk could be cut: just before or just after a sampled key. */
struct edge {
    shardsim_key key;
    int64_t documents, samples; /* below it */
};

/* Edges 1 and 2 enclose the first sampled key, 3 and 4 the second, and so on. */
struct map {
    struct edge edges[2 * SHARDSIM_SAMPLES_MAX + 2];
    size_t last;
    struct segments *segments;
    struct piece *piece;
};

static int64_t samples_between(const struct map *map, size_t from, size_t to)
{
    return map->edges[to].samples - map->edges[from].samples;
}

static double likelihood(const struct map *map, size_t from, size_t to)
{
    double samples = (double)samples_between(map, from, to);
    double documents = (double)max64(map->edges[to].documents - map->edges[from].documents, 1);
    return samples > 0 ? samples * log(samples / documents) : 0;
}

static void append(struct segments *segments, struct segment segment)
{
    if (segment.load > 0) {
        segments->items = memory_reserve(segments->items, &segments->capacity, segments->count + 1,
                                         sizeof *segments->items);
        segments->items[segments->count++] = segment;
    }
}

static void emit(const struct map *map, size_t from, size_t to)
{
    double samples = (double)samples_between(map, from, to);
    bool is_one_key = from % 2 == 1 && to == from + 1;
    /* Of many keys, those that stand out have also been lucky, by about one sample. */
    double share = (samples - is_one_key) / (double)map->edges[map->last].samples;
    append(map->segments,
           (struct segment){.piece = map->piece,
                            .min = map->edges[from].key,
                            .max = map->edges[to].key,
                            .documents = map->edges[to].documents - map->edges[from].documents,
                            .load = map->piece->load * share,
                            .is_one_key = is_one_key});
}

/* Tries a cut in two at each edge, and a cut in three around each key. */
static void divide(const struct map *map, size_t from, size_t to)
{
    double best = likelihood(map, from, to) + EVIDENCE_TO_DIVIDE;
    size_t first = from, second = from;
    for (size_t edge = from + 1; edge < to; edge++) {
        double below = likelihood(map, from, edge);
        double in_two = below + likelihood(map, edge, to);
        if (in_two > best && max64(samples_between(map, from, edge),
                                   samples_between(map, edge, to)) >= SAMPLES_OF_A_HOT_KEY) {
            best = in_two;
            first = second = edge;
        }
        if (edge % 2 == 1 && samples_between(map, edge, edge + 1) >= SAMPLES_OF_A_HOT_KEY) {
            double in_three =
                below + likelihood(map, edge, edge + 1) + likelihood(map, edge + 1, to);
            if (in_three > best) {
                best = in_three;
                first = edge;
                second = edge + 1;
            }
        }
    }
    if (first == from) {
        emit(map, from, to);
        return;
    }
    divide(map, from, first);
    divide(map, first, second);
    divide(map, second, to);
}

static struct edge edge_at(const struct shardsim_cluster *cluster,
                           const struct shardsim_chunk *chunk, shardsim_key key, size_t samples)
{
    int64_t documents =
        key < chunk->max ? shardsim_documents_below(cluster, chunk, key) : chunk->documents;
    return (struct edge){key, documents, (int64_t)samples};
}

void density_map(struct segments *segments, const struct shardsim_cluster *cluster,
                 struct piece *piece, struct sample_filter filter, bool in_detail)
{
    const struct shardsim_chunk *chunk = piece->chunk;
    struct shardsim_sample samples[SHARDSIM_SAMPLES_MAX];
    size_t all = in_detail ? shardsim_samples(cluster, chunk, samples) : 0, count = 0;
    shardsim_key end = chunk->max < filter.below ? chunk->max : filter.below;
    for (size_t i = 0; i < all; i++) {
        if (samples[i].at_ns >= filter.since_ns && samples[i].key < end) {
            samples[count++] = samples[i];
        }
    }
    if (count == 0) {
        append(segments, (struct segment){.piece = piece,
                                          .min = chunk->min,
                                          .max = end,
                                          .documents = edge_at(cluster, chunk, end, 0).documents,
                                          .load = piece->load});
        return;
    }

    samples_sort(samples, count);
    struct map map = {.edges = {{.key = chunk->min}}, .segments = segments, .piece = piece};
    for (size_t i = 0, next = 0; i < count; i = next) {
        while (next < count && samples[next].key == samples[i].key) {
            next++;
        }
        map.edges[++map.last] = edge_at(cluster, chunk, samples[i].key, i);
        map.edges[++map.last] = edge_at(cluster, chunk, samples[i].key + 1, next);
    }
    map.edges[++map.last] = edge_at(cluster, chunk, end, count);
    divide(&map, 0, map.last);
}
