#include "models/monitor/key_space.h"

#include <math.h>

enum { HOT_KEY_COUNTERS = 1024 };

static void update_bins(struct key_space *space)
{
    const struct collection *collection = space->collection;
    const struct key_order *scale =
        codec_scale(collection->layout.codec, collection->cluster->scenario);
    for (size_t bin = 1; scale != space->scale && bin < KEY_SPACE_BINS; bin++) {
        space->bin_mins[bin] = scale->keys[bin * scale->count / KEY_SPACE_BINS];
    }
    if (space->scale && scale != space->scale) {
        space->since_ns = collection->cluster->sim.now_ns;
    }
    space->scale = scale;
}

void key_space_init(struct key_space *space, const struct collection *collection)
{
    space->collection = collection;
    space->step_ns = 1;
}

/* Where the shard has no place, it takes that of the smallest share, if its own is larger. */
static void add_share(struct bin_share shares[BIN_SHARES], struct bin_share share)
{
    struct bin_share *smallest = shares;
    for (struct bin_share *each = shares; each < shares + BIN_SHARES; each++) {
        if (each->shard == share.shard && each->operations > 0) {
            each->operations += share.operations;
            return;
        }
        smallest = each->operations < smallest->operations ? each : smallest;
    }
    *smallest = share.operations > smallest->operations ? share : *smallest;
}

/* A key that fills several bins shares its operations among them. */
static void add_sample(struct key_space *space, const struct key_sample *sample)
{
    size_t last = key_search(space->bin_mins, KEY_SPACE_BINS, sample->key);
    size_t first = last;
    while (first > 0 && space->bin_mins[first - 1] == sample->key) {
        first--;
    }
    struct key_space_frame *frame = &space->frames[space->count];
    double operations = (double)sample->weight / (double)(last - first + 1);
    for (size_t bin = first; bin <= last; bin++) {
        frame->operations[bin] += operations;
        add_share(frame->shares[bin], (struct bin_share){(float)operations, sample->shard});
    }
}

double key_space_drain(struct key_space *space, struct collection *collection)
{
    struct key_meter *meter = &collection->keys;
    if (!meter->count) {
        return 0;
    }
    update_bins(space);
    /* Keys share counters by hash, so the highest one is the hottest key and an average crowd. */
    int64_t counters[HOT_KEY_COUNTERS] = {0};
    int32_t hits[HOT_KEY_COUNTERS] = {0};
    int64_t highest = 0;
    int64_t total = 0;
    double crowd = (double)meter->count / HOT_KEY_COUNTERS;
    double enough = crowd + 6 * sqrt(crowd) + 4; /* samples, more than luck would bring together */
    for (const struct key_sample *sample = meter->samples; sample < meter->samples + meter->count;
         sample++) {
        uint64_t hash = random_mix_wide(sample->key);
        int64_t weight = counters[hash % HOT_KEY_COUNTERS] += sample->weight;
        highest = max64(highest, ++hits[hash % HOT_KEY_COUNTERS] >= enough ? weight : 0);
        total += sample->weight;
        if (collection == space->collection) {
            add_sample(space, sample);
        }
    }
    key_meter_clear(meter);
    return fmax(0, (double)highest - (double)(total - highest) / HOT_KEY_COUNTERS);
}

static struct key_space_frame join(const struct key_space_frame *early,
                                   const struct key_space_frame *late)
{
    struct key_space_frame joined = *late;
    joined.start_ns = early->start_ns;
    for (size_t bin = 0; bin < KEY_SPACE_BINS; bin++) {
        joined.operations[bin] += early->operations[bin];
        for (size_t i = 0; i < BIN_SHARES; i++) {
            add_share(joined.shares[bin], early->shares[bin][i]);
        }
    }
    return joined;
}

static void coarsen(struct key_space *space)
{
    for (size_t i = 0; i < KEY_SPACE_FRAMES_MAX / 2; i++) {
        space->frames[i] = join(&space->frames[2 * i], &space->frames[2 * i + 1]);
    }
    space->count = KEY_SPACE_FRAMES_MAX / 2;
    space->step_ns = space->frames[space->count - 1].end_ns / (int64_t)space->count;
}

void key_space_advance(struct key_space *space, bool last)
{
    const struct cluster *cluster = space->collection->cluster;
    update_bins(space);
    struct key_space_frame *frame = &space->frames[space->count];
    frame->end_ns = cluster->sim.now_ns;
    int64_t span_ns = frame->end_ns - frame->start_ns;
    bool sliver = space->count && span_ns < min64(frame[-1].end_ns - frame[-1].start_ns,
                                                  cluster->scenario->monitor_interval_ns) /
                                                10;
    if (span_ns < (last ? 1 : space->step_ns) || (sliver && !last)) {
        return;
    }
    if (sliver) {
        frame[-1] = join(&frame[-1], frame);
        frame = &space->frames[--space->count];
    }
    for (size_t bin = 0; bin < KEY_SPACE_BINS; bin++) {
        shardsim_key middle =
            space->scale->keys[(2 * bin + 1) * space->scale->count / KEY_SPACE_BINS / 2];
        frame->owner[bin] =
            (int16_t)chunks_find(&space->collection->layout.table, middle)->view.shard;
    }
    if (++space->count == KEY_SPACE_FRAMES_MAX) {
        coarsen(space);
    }
    space->frames[space->count] = (struct key_space_frame){.start_ns = cluster->sim.now_ns};
}
