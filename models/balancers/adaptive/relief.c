#include "models/balancers/adaptive/relief.h"

#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>

enum {
    PIECES_IN_DETAIL = 8, /* of each shard, hottest first */
    ESCORT_DOCUMENTS = 256,
    STRIPES = 10, /* per shard; fewer than while idle, as these moves are rationed */
};

/* Of the mean load: from this, single keys are worth keeping apart. */
#define HOT_KEY_SHARE 0.1

struct relief {
    struct plan *plan;
    struct relief_terms terms;
    struct segments *segments; /* of each shard */
    double *hot_keys;          /* each shard's load from single keys that no cut could share out */
    double level;              /* to bring every shard down to */
    double *floors;            /* where each donor stops */
    double document_bytes;
};

struct slice {
    struct segment *segment; /* NULL for none */
    int32_t recipient;
    int64_t documents; /* from the segment's start */
    double score;
};

static int hottest_first(const void *left, const void *right)
{
    const struct piece *a = *(struct piece *const *)left, *b = *(struct piece *const *)right;
    if (a->load != b->load) {
        return a->load > b->load ? -1 : 1;
    }
    return a->chunk->min < b->chunk->min ? -1 : 1;
}

static void map_shard(struct relief *relief, int32_t shard)
{
    const struct planned_shard *owner = &relief->plan->shards[shard];
    struct piece **pieces = memory_allocate(owner->piece_count + 1, sizeof *pieces);
    size_t count = 0;
    for (size_t i = 0; i < owner->piece_count; i++) {
        struct piece *piece = owner->pieces[i];
        if (piece->load > 0 && !piece->why && plan_can_move(relief->plan, piece)) {
            pieces[count++] = piece;
        }
    }
    qsort(pieces, count, sizeof *pieces, hottest_first);
    bool is_donor = owner->load > relief->plan->mean_load + relief->terms.grain;
    for (size_t i = 0; i < count; i++) {
        bool matters = is_donor || pieces[i]->load > HOT_KEY_SHARE * relief->plan->mean_load;
        density_map(&relief->segments[shard], relief->plan->cluster, pieces[i],
                    relief->terms.filter, matters && i < PIECES_IN_DETAIL);
    }
    free(pieces);
}

static bool is_hot_key(const struct relief *relief, const struct segment *segment)
{
    return segment->is_one_key && segment->load > HOT_KEY_SHARE * relief->plan->mean_load;
}

/* A key with more than a shard's share sets the pace, and the others need only stay below it. */
static void find_level(struct relief *relief)
{
    const struct plan *plan = relief->plan;
    double hottest = 0;
    for (int32_t shard = 0; shard < plan->cluster->shard_count; shard++) {
        for (size_t i = 0; i < relief->segments[shard].count; i++) {
            const struct segment *segment = &relief->segments[shard].items[i];
            if (is_hot_key(relief, segment)) {
                relief->hot_keys[shard] += segment->load;
                hottest = fmax(hottest, segment->load);
            }
        }
    }
    relief->level = fmax(plan->mean_load, 0.85 * hottest);

    /* A donor gives a little too little: its orphans would keep it from taking any back. */
    for (int32_t shard = 0; shard < plan->cluster->shard_count; shard++) {
        relief->floors[shard] =
            relief->level + 0.04 * fmax(plan->shards[shard].load - relief->level, 0);
    }
}

static struct piece *piece_of(struct segment *segment)
{
    while (segment->piece->chunk->max <= segment->min) {
        segment->piece = segment->piece->next;
    }
    return segment->piece;
}

/* The load to pass from one shard to the other. */
static double wanted_load(const struct relief *relief, int32_t donor, int32_t recipient)
{
    double high = relief->plan->shards[donor].load, low = relief->plan->shards[recipient].load;
    double excess = high - relief->floors[donor], room = relief->level - low;
    double grain = relief->terms.grain;
    if (room < grain / 2) {
        /* Zones or orphans bar the colder shards. A small gap between these two is chance. */
        return high - low > 4 * grain ? fmin(excess, (high - low) / 2) : 0;
    }
    return excess <= room + grain ? excess : fmax(room, grain);
}

static struct slice weigh_slice(const struct relief *relief, int32_t donor, struct segment *segment,
                                int32_t recipient)
{
    const struct plan *plan = relief->plan;
    double wanted = wanted_load(relief, donor, recipient), share = 1;
    if (!segment->is_one_key && segment->load > wanted + relief->terms.grain / 2) {
        share = wanted / segment->load;
    }
    /* Data that is no hotter than the rest moves in stripes, which prepares for hot spots. */
    double segment_bytes = (double)segment->documents * relief->document_bytes;
    if (!segment->is_one_key && !plan_is_hot(plan, segment->load, segment_bytes) &&
        share * segment_bytes > 1.25 * plan->mean_bytes / STRIPES) {
        share = plan->mean_bytes / STRIPES / segment_bytes;
    }
    int64_t documents = llround(ceil(share * (double)segment->documents));
    double load =
        segment->load * (double)max64(documents, 1) / (double)max64(segment->documents, 1);
    double gap = plan->shards[donor].load - plan->shards[recipient].load;
    double gain = fmin(fmin(load, 2 * wanted - load), gap - load - relief->terms.grain / 2);
    double bytes = (double)documents * relief->document_bytes;
    bool fits = !plan_would_overfill(plan, donor, recipient, (int64_t)bytes, load);
    return (struct slice){fits ? segment : NULL, recipient, documents,
                          gain / (bytes + relief->terms.move_cost_bytes)};
}

/* The slice of this segment for the coldest shard that can have one. */
static struct slice offer(const struct relief *relief, int32_t donor, struct segment *segment)
{
    const struct plan *plan = relief->plan;
    if (segment->load <= 0 || piece_of(segment)->why) {
        return (struct slice){0};
    }
    for (int32_t place = 0; plan->by_load[place] != donor; place++) {
        if (plan_may_hold(plan, plan->by_load[place], segment->piece)) {
            struct slice slice = weigh_slice(relief, donor, segment, plan->by_load[place]);
            if (slice.segment) {
                return slice;
            }
        }
    }
    return (struct slice){0};
}

static struct slice best_slice(const struct relief *relief, int32_t donor)
{
    struct slice best = {0};
    for (size_t i = 0; i < relief->segments[donor].count; i++) {
        struct slice slice = offer(relief, donor, &relief->segments[donor].items[i]);
        if (slice.score > best.score) {
            best = slice;
        }
    }
    return best;
}

/* Makes a piece of the documents ranked `first` to `end`. It stops at the last document rather than
 * at the end of the keys: orphans of that range would keep the next inserts from coming back. */
static struct piece *cut_out(struct plan *plan, struct piece *piece, int64_t first, int64_t end)
{
    const struct shardsim_chunk *chunk = piece->chunk;
    shardsim_key min = first > 0 ? shardsim_key_at(plan->cluster, chunk, first) : chunk->min;
    shardsim_key last = shardsim_key_at(plan->cluster, chunk, end - 1);
    shardsim_key max = key_after(plan->cluster, chunk, last);
    if (max == chunk->max && !piece->next && last < max) {
        max = last + 1;
    }
    if (max < chunk->max && !plan_split(plan, piece, max, "the end of a hot slice")) {
        return NULL;
    }
    return min > chunk->min ? plan_split(plan, piece, min, "the start of a hot slice") : piece;
}

/* A hot key takes its next neighbours along if that is cheap, for the scans that start at it. */
static int64_t escort_documents(const struct relief *relief, const struct segment *key,
                                const struct segments *segments)
{
    const struct segment *next = key + 1;
    double documents =
        fmin(ESCORT_DOCUMENTS, relief->terms.move_cost_bytes / 2 / relief->document_bytes);
    if (next < segments->items + segments->count && next->min == key->max && next->load > 0) {
        double share = fmin(0.5, 0.05 * key->load / next->load);
        return (int64_t)fmin(documents, share * (double)next->documents);
    }
    return 0;
}

static void drop_front(struct segment *segment, shardsim_key min, int64_t documents)
{
    documents = min64(documents, segment->documents);
    bool is_used_up = documents == segment->documents || min >= segment->max;
    segment->load *= is_used_up ? 0 : 1 - (double)documents / (double)segment->documents;
    segment->documents -= documents;
    segment->min = min;
}

/* Leaves the donor its share of the segment between the slices, so that a hot spot which later
 * covers part of them is already spread. */
static void leave_gap(const struct relief *relief, int32_t donor, struct segment *segment,
                      int64_t slice_documents)
{
    double excess = relief->plan->shards[donor].load - relief->floors[donor];
    if (excess > relief->terms.grain && segment->load > excess) {
        double kept = 0.9 * (segment->load - excess) / excess;
        const struct shardsim_chunk *chunk = piece_of(segment)->chunk;
        int64_t gap = (int64_t)(kept * (double)slice_documents);
        if (kept < 1 && gap > 0) {
            drop_front(segment, shardsim_key_at(relief->plan->cluster, chunk, gap), gap);
        }
    }
}

static void move_slice(struct relief *relief, int32_t donor, struct slice slice)
{
    struct plan *plan = relief->plan;
    struct segment *segment = slice.segment;
    struct piece *piece = piece_of(segment);
    int64_t first = segment->min > piece->chunk->min
                        ? shardsim_documents_below(plan->cluster, piece->chunk, segment->min)
                        : 0;
    int64_t escort =
        segment->is_one_key ? escort_documents(relief, segment, &relief->segments[donor]) : 0;
    int64_t end = min64(first + max64(slice.documents, 1) + escort, piece->chunk->documents);
    piece = end > first ? cut_out(plan, piece, first, end) : NULL;
    if (!piece) {
        segment->load = 0;
        return;
    }

    double before = segment->load;
    drop_front(segment, piece->chunk->max, piece->chunk->documents);
    piece->load = before - segment->load;
    if (escort > 0) {
        drop_front(segment + 1, piece->chunk->max, piece->chunk->documents - slice.documents);
    }
    /* Where many documents share a key, the slice may have come out too large to help. */
    if (slice.score == INFINITY ||
        piece->load < plan->shards[donor].load - plan->shards[slice.recipient].load) {
        plan_assign(plan, piece, slice.recipient,
                    segment->is_one_key ? "a hot key" : "a hot slice");
        leave_gap(relief, donor, segment, piece->chunk->documents);
    }
}

/* Hot keys that are together too much for a shard must part, even though the recipient then has to
 * shed other load. */
static void part_hot_keys(struct relief *relief, int32_t donor)
{
    struct plan *plan = relief->plan;
    struct slice best = {.recipient = -1, .score = INFINITY};
    double least = relief->hot_keys[donor] - relief->terms.grain;
    for (size_t i = 0; i < relief->segments[donor].count; i++) {
        struct segment *key = &relief->segments[donor].items[i];
        for (int32_t place = 0; is_hot_key(relief, key) && place < plan->live_count; place++) {
            int32_t shard = plan->by_load[place];
            double worst =
                fmax(relief->hot_keys[donor] - key->load, relief->hot_keys[shard] + key->load);
            if (worst < least && plan_may_hold(plan, shard, piece_of(key))) {
                least = worst;
                best = (struct slice){key, shard, key->documents, INFINITY};
            }
        }
    }
    if (best.segment) {
        relief->hot_keys[donor] -= best.segment->load;
        relief->hot_keys[best.recipient] += best.segment->load;
        move_slice(relief, donor, best);
    }
}

void relief_plan(struct plan *plan, struct relief_terms terms)
{
    const struct shardsim_cluster *cluster = plan->cluster;
    struct relief relief = {.plan = plan, .terms = terms};
    relief.segments = arena_allocate(&plan->arena, cluster->shard_count, sizeof *relief.segments);
    relief.hot_keys = arena_allocate(&plan->arena, cluster->shard_count, sizeof *relief.hot_keys);
    relief.floors = arena_allocate(&plan->arena, cluster->shard_count, sizeof *relief.floors);
    relief.document_bytes = cluster_document_bytes(cluster);
    for (int32_t shard = 0; shard < cluster->shard_count; shard++) {
        map_shard(&relief, shard);
    }
    find_level(&relief);

    for (int32_t donor; (donor = plan_hottest(plan)) >= 0 &&
                        plan->shards[donor].load > relief.level + terms.grain;) {
        if (relief.hot_keys[donor] > relief.level + terms.grain) {
            double before = relief.hot_keys[donor];
            part_hot_keys(&relief, donor);
            if (relief.hot_keys[donor] < before) {
                continue;
            }
        }
        bool is_relieved = plan->shards[donor].load <= relief.floors[donor] + terms.grain;
        struct slice slice = is_relieved ? (struct slice){0} : best_slice(&relief, donor);
        if (slice.segment) {
            move_slice(&relief, donor, slice);
        } else {
            plan->shards[donor].set_aside = true;
        }
    }
    for (int32_t shard = 0; shard < cluster->shard_count; shard++) {
        free(relief.segments[shard].items);
    }
}
