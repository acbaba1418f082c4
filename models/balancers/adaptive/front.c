#include "models/balancers/adaptive/front.h"

#include "base/numbers.h"

/* So many recent samples in a row are too many for chance: at the highest keys, and anywhere. */
enum { RUN_AT_THE_TOP = 8, RUN_ANYWHERE = 10 };

/* The latest third of the samples stands for all the time. */
#define THIRDS 3

/* A drifting load has been on the keys that it has entered for only a part of that third. */
#define ENTERED_PART 0.75

/* A load drifts if so many times more documents lie ahead of it than it has just entered. */
#define ROOM_TO_DRIFT 4

/* The part of the relief that lasts, as reads soon turn to yet newer documents. */
#define LASTING_PART 0.5

struct front front_at(const struct shardsim_cluster *cluster, shardsim_key key)
{
    const struct shardsim_chunk *chunk = shardsim_chunk_at(cluster, key);
    return (struct front){chunk->max - 1, chunk->documents, cluster->now_ns};
}

static bool is_small(const struct shardsim_cluster *cluster, const struct shardsim_chunk *chunk)
{
    return chunk->bytes <= cluster->chunk_size_bytes;
}

bool front_is_on(const struct front *front, const struct shardsim_cluster *cluster, int32_t shard)
{
    const struct shardsim_chunk *chunk = shardsim_chunk_at(cluster, front->key);
    bool may_grow =
        chunk->documents > front->documents || cluster->now_ns < front->seen_ns + SECOND_NS;
    return front->seen_ns && chunk->shard == shard && is_small(cluster, chunk) && may_grow;
}

static double operations_of(const struct segment *segment)
{
    double operations = 0;
    for (size_t i = 0; i < segment->count; i++) {
        operations += segment->samples[i].weight;
    }
    return operations;
}

static size_t count_below(const struct shardsim_operation *samples, size_t count, shardsim_key key)
{
    while (count > 0 && samples[count - 1].first >= key) {
        count--;
    }
    return count;
}

struct segment front_latest_documents(const struct front *front, const struct survey *survey,
                                      const struct shardsim_operation *samples, size_t count)
{
    const struct shardsim_cluster *cluster = survey->cluster;
    const struct shardsim_chunk *chunk = shardsim_chunk_at(cluster, front->key);
    size_t first = count_below(samples, count, chunk->min);
    struct segment latest = {SEGMENT_LATEST, samples + first,
                             count_below(samples, count, chunk->max) - first, chunk->min,
                             .documents = chunk->documents};
    double grown = (double)(chunk->documents - front->documents);
    double inserts = grown * (double)(cluster->now_ns - survey->first_ns) /
                     (double)max64(1, cluster->now_ns - front->seen_ns);
    double others = operations_of(&latest) - inserts;
    if (grown > 0 && others > 0) {
        latest.max = shardsim_key_at(cluster, chunk, chunk->documents - 1);
        latest.share = LASTING_PART * others / survey->weight;
    }
    return latest;
}

static struct segment longest_recent_run(const struct survey *survey,
                                         const struct shardsim_operation *samples, size_t count)
{
    struct segment run = {.samples = samples};
    for (size_t i = 0, first = 0; i < count; i++) {
        first = samples[i].at_ns < survey->late_ns ? i + 1 : first;
        if (i + 1 - first > run.count) {
            run = (struct segment){.samples = samples + first, .count = i + 1 - first};
        }
    }
    return run;
}

struct segment front_find(struct front *front, struct survey *survey,
                          const struct shardsim_operation *samples, size_t count)
{
    struct segment run = longest_recent_run(survey, samples, count);
    bool is_top = run.samples + run.count == samples + count;
    if (run.count < (is_top ? RUN_AT_THE_TOP : RUN_ANYWHERE)) {
        return (struct segment){0};
    }
    const struct shardsim_chunk *chunk =
        shardsim_chunk_at(survey->cluster, run.samples[run.count - 1].first);
    size_t earlier = count_below(run.samples, run.count, chunk->min);
    run.samples += earlier;
    run.count -= earlier;
    /* The run's last samples may be of other load, far beyond it. */
    int64_t reached = survey_rank(survey, chunk, run.samples[(run.count - 1) * 3 / 4].first);
    int64_t entered = reached - survey_rank(survey, chunk, run.samples->first);
    double share = THIRDS * operations_of(&run) / survey->weight;
    run.min = run.samples->first;
    run.max = chunk->max;
    /* In a chunk that has just arrived, all samples are recent. */
    if (run.count >= RUN_AT_THE_TOP && entered > 0 &&
        chunk->documents - reached > ROOM_TO_DRIFT * entered &&
        chunk->moved_ns < survey->early_ns) {
        run.kind = SEGMENT_AHEAD;
        run.documents = entered;
        run.share = share / ENTERED_PART;
    } else if (is_top && is_small(survey->cluster, chunk)) {
        *front = front_at(survey->cluster, chunk->min);
    } else if (is_top) {
        run.kind = SEGMENT_TOP;
        run.documents = survey_documents(survey, run.min, run.max);
        run.share = share;
    }
    return run;
}
