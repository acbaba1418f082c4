/* How a chunk that is too big to move gives up a slice. Only the slice is cut, and only when it
 * moves, so a shard that holds terabytes in one chunk is not cut into thousands. */
#include "base/numbers.h"
#include "models/balancers/plan.h"

#include <math.h>

/* The samples mark off so many stretches of equal load, each of at least so many. */
enum { STRETCHES = 8, SAMPLES_PER_STRETCH = 8, SAMPLES_OF_A_HOT_KEY = 3 };

static double load_of_first_move(const struct slice *slice, int64_t full_documents)
{
    return slice->document_load * (double)min64(slice->documents, full_documents);
}

/* The key with the most samples, as the start of a slice. */
static void try_hottest_key(const struct plan *plan, const struct piece *whole,
                            const struct shardsim_sample *samples, size_t count, struct slice *best)
{
    size_t longest = 0, start = 0;
    for (size_t i = 0, next = 0; i < count; i = next) {
        while (next < count && samples[next].key == samples[i].key) {
            next++;
        }
        if (next - i > longest) {
            longest = next - i;
            start = i;
        }
    }
    int64_t full = documents_per_move(plan->cluster, whole->chunk);
    double load = whole->load * (double)longest / (double)count;
    if (longest >= SAMPLES_OF_A_HOT_KEY && load > load_of_first_move(best, full)) {
        best->min = samples[start].key;
        best->rank = shardsim_documents_below(plan->cluster, whole->chunk, best->min);
        best->documents = max64(1, min64(full, whole->chunk->documents - best->rank));
        best->document_load = load / (double)best->documents;
    }
}

/* Leaves `best` alone unless the samples show a hotter place. */
static void find_hottest(const struct plan *plan, const struct piece *whole, struct slice *best)
{
    struct shardsim_sample samples[SHARDSIM_SAMPLES_MAX];
    size_t count = shardsim_samples(plan->cluster, whole->chunk, samples);
    size_t stretches = (size_t)min64(STRETCHES, (int64_t)count / SAMPLES_PER_STRETCH);
    if (!stretches) {
        return;
    }
    samples_sort(samples, count);
    int64_t full = documents_per_move(plan->cluster, whole->chunk);
    double even_load = load_of_first_move(best, full);
    struct slice stretch = {
        .min = samples[0].key,
        .rank = shardsim_documents_below(plan->cluster, whole->chunk, samples[0].key)};
    for (size_t i = 1; i <= stretches; i++) {
        shardsim_key end = samples[i * (count - 1) / stretches].key;
        int64_t end_rank = shardsim_documents_below(plan->cluster, whole->chunk, end);
        stretch.documents = max64(end_rank - stretch.rank, full);
        stretch.document_load = whole->load / (double)stretches / (double)stretch.documents;
        if (load_of_first_move(&stretch, full) >
            fmax(2 * even_load, load_of_first_move(best, full))) {
            *best = stretch;
        }
        stretch = (struct slice){.min = end, .rank = end_rank};
    }
    try_hottest_key(plan, whole, samples, count, best);
}

static struct slice *add_slice(struct plan *plan, struct piece *whole, struct slice slice)
{
    const struct shardsim_chunk *chunk = whole->chunk;
    int64_t full = documents_per_move(plan->cluster, chunk);
    slice.piece = (struct piece){
        .chunk = chunk,
        .load = fmin(whole->load, load_of_first_move(&slice, full)),
        .bytes = plan->cluster->chunk_size_bytes,
        .whole = whole,
        .shard = whole->shard,
    };
    whole->slice = arena_allocate(&plan->arena, 1, sizeof *whole->slice);
    *whole->slice = slice;
    return whole->slice;
}

struct piece *plan_offer(struct plan *plan, struct piece *piece, bool hottest)
{
    const struct shardsim_chunk *chunk = piece->chunk;
    if (chunk->jumbo || piece->why || plan_can_move(plan, piece)) {
        return chunk->jumbo ? NULL : piece;
    }
    if (!piece->slice) {
        struct slice slice = {.min = chunk->min,
                              .documents = chunk->documents,
                              .document_load = piece->load / (double)max64(1, chunk->documents)};
        if (hottest && piece->load > 0) {
            find_hottest(plan, piece, &slice);
        }
        add_slice(plan, piece, slice);
    }
    return &piece->slice->piece;
}

double plan_offered_load(struct plan *plan, struct piece *piece, double shard_load)
{
    const struct piece *offer =
        plan->shards[piece->shard].load > shard_load ? plan_offer(plan, piece, true) : NULL;
    return offer ? offer->load : 0;
}

struct piece *plan_cut_out(struct plan *plan, struct piece *slice)
{
    struct piece *piece = slice->whole;
    if (!piece) {
        return slice;
    }
    struct slice rest = *piece->slice;
    if (rest.rank > 0 && !(piece = plan_split(plan, piece, rest.min, "where its load begins"))) {
        return NULL;
    }
    const struct shardsim_chunk *chunk = piece->chunk;
    int64_t full = documents_per_move(plan->cluster, chunk);
    shardsim_key max = shardsim_key_at(plan->cluster, chunk, full);
    if (max < chunk->max && max <= shardsim_key_at(plan->cluster, chunk, 0)) {
        max = key_after(plan->cluster, chunk, max);
    }
    if (max == chunk->max) {
        return piece; /* if one key fills it, the donor will flag it as jumbo */
    }
    double load = piece->load;
    struct piece *upper = plan_split(plan, piece, max, "to move one chunk size of it");
    if (!upper) {
        return NULL;
    }
    /* The stretch's many samples say more than the slice's few. */
    piece->load = fmin(load, slice->load);
    upper->load = load - piece->load;
    rest = (struct slice){
        .min = max, .documents = rest.documents - full, .document_load = rest.document_load};
    if (rest.documents >= full && !plan_can_move(plan, upper)) {
        add_slice(plan, upper, rest);
    }
    return piece;
}
