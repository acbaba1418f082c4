#include "models/chunks/key_summary.h"

#include "base/memory.h"
#include "models/chunks/key_search.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SURVEYED_BUCKETS = 8 };

static const struct key_bucket NO_KEYS = {.lowest = ~(shardsim_key)0};

static double share_below(const struct key_bucket *bucket, shardsim_key key)
{
    return (double)(key - bucket->lowest) / (double)(bucket->highest - bucket->lowest + 1);
}

/* Each end has at least one document. */
static int64_t bucket_below(const struct key_bucket *bucket, shardsim_key key)
{
    if (key <= bucket->lowest || key > bucket->highest) {
        return key <= bucket->lowest ? 0 : bucket->count;
    }
    int64_t even = (int64_t)(share_below(bucket, key) * (double)bucket->count + 0.5);
    return min64(max64(even, 1), max64(0, bucket->count - 1));
}

/* Leaves the bucket so many documents below a key inside it, and returns the rest. */
static struct key_bucket bucket_cut(struct key_bucket *bucket, shardsim_key key, int64_t below)
{
    struct key_bucket upper = *bucket;
    bucket->highest = key - 1;
    bucket->weight = (int64_t)((uint128)bucket->weight * below / max64(1, bucket->count));
    bucket->count = below;
    return (struct key_bucket){key, upper.highest, upper.count - below,
                               upper.weight - bucket->weight};
}

struct key_bucket key_bucket_cut(struct key_bucket *bucket, shardsim_key key)
{
    return key > bucket->highest ? NO_KEYS : bucket_cut(bucket, key, bucket_below(bucket, key));
}

void key_buckets_reweigh(struct key_bucket *buckets, size_t count, int64_t weight)
{
    int64_t old = key_summary_weight(&(struct key_summary){buckets, count, 0});
    for (size_t i = 0; i < count && old; i++) {
        int64_t own = (int64_t)((uint128)buckets[i].weight * weight / old);
        old -= buckets[i].weight;
        weight -= buckets[i].weight = own;
    }
}

/* Buckets while keys are counted into them. Each takes the keys from its bound to the next. */
struct layout {
    struct key_bucket *buckets;
    shardsim_key *bounds;
    size_t count;
};

static void lay(struct layout *layout, shardsim_key bound, struct key_bucket bucket)
{
    layout->bounds[layout->count] = bound;
    layout->buckets[layout->count++] = bucket;
}

/* Starts a bucket at a key that has just come, or after it if one starts there already. */
static void lay_pivot(struct layout *layout, shardsim_key pivot, const struct key_store *store)
{
    struct key_bucket *last = &layout->buckets[layout->count - 1];
    shardsim_key bound = layout->bounds[layout->count - 1];
    pivot += pivot == bound;
    if (pivot <= bound) {
        return;
    }
    if (pivot > last->highest) {
        lay(layout, pivot, NO_KEYS);
        return;
    }
    /* Where keys rise into a gap inside a bucket, as times do after a device's number, an even
     * guess would push the same old documents ahead of them again and again. So each side gets an
     * eighth at least, and half if the pivot is so near an end that it shows such a gap.
     * A survey's buckets are far above the usual size, and it found their keys to lie evenly. */
    double share = share_below(last, pivot);
    if (!store->surveyed || last->count <= SURVEYED_BUCKETS * store->bucket_size) {
        share = fmin(share, 1 - share) < 0.004 ? 0.5 : fmin(fmax(share, 0.125), 0.875);
    }
    lay(layout, pivot, bucket_cut(last, pivot, (int64_t)(share * (double)last->count + 0.5)));
}

/* The old buckets, divided at a sample of the new keys so that none overflows. */
static struct layout lay_out(const struct key_summary *summary, struct key_store *store,
                             const struct bag *bag)
{
    uint64_t size = (uint64_t)store->bucket_size;
    size_t count = ((uint64_t)bag->count + random_below(random_next(&store->random), size)) / size;
    shardsim_key *pivots = memory_allocate(count, sizeof *pivots);
    bag_sample(&store->pool, bag, pivots, count);
    qsort(pivots, count, sizeof *pivots, keys_compare);

    size_t most = 1 + summary->bucket_count + count;
    struct layout layout = {memory_resize(NULL, most, sizeof *layout.buckets),
                            memory_resize(NULL, most, sizeof *layout.bounds), 0};
    lay(&layout, 0, NO_KEYS);
    for (size_t old = 0, i = 0; old < summary->bucket_count || i < count;) {
        if (i == count || (old < summary->bucket_count &&
                           summary->buckets[old].lowest <= pivots[i] >> store->weight_bits)) {
            lay(&layout, summary->buckets[old].lowest, summary->buckets[old]);
            old++;
        } else {
            lay_pivot(&layout, pivots[i++] >> store->weight_bits, store);
        }
    }
    free(pivots);
    return layout;
}

/* `plain` entries are keys of 64 bits, without a weight. */
ALWAYS_INLINE void count_as(struct layout layout, struct key_store *store, struct bag *bag,
                            bool plain)
{
    shardsim_key keys[BAG_PAGE_WORDS + KEY_SEARCH_GROUP] = {0};
    int64_t weights[BAG_PAGE_WORDS];
    size_t places[BAG_PAGE_WORDS + KEY_SEARCH_GROUP];
    for (size_t taken; (taken = bag_take(&store->pool, bag, &store->pool, keys));) {
        for (size_t i = 0; !plain && i < taken; i++) {
            weights[i] = key_store_weight(store, keys[i]);
            keys[i] >>= store->weight_bits;
        }
        for (size_t i = 0; i < taken; i += KEY_SEARCH_GROUP) {
            key_search_group(layout.bounds, layout.count, keys + i, plain, places + i);
        }
        for (size_t i = 0; i < taken; i++) {
            struct key_bucket *bucket = &layout.buckets[places[i]];
            bucket->count++;
            bucket->weight += plain ? 1 : weights[i];
            if (RARELY(keys[i] < bucket->lowest)) {
                bucket->lowest = keys[i];
            }
            if (RARELY(keys[i] > bucket->highest)) {
                bucket->highest = keys[i];
            }
        }
    }
}

/* Drops empty buckets and joins small ones. Returns how many are left. */
static size_t compress(struct key_bucket *buckets, size_t count, int64_t size)
{
    size_t kept = 0;
    for (const struct key_bucket *next = buckets; next < buckets + count; next++) {
        if (!next->count) {
            continue;
        }
        if (kept && buckets[kept - 1].count + next->count <= size) {
            buckets[kept - 1].highest = next->highest;
            buckets[kept - 1].count += next->count;
            buckets[kept - 1].weight += next->weight;
        } else {
            buckets[kept++] = *next;
        }
    }
    return kept;
}

void key_summary_absorb(struct key_summary *summary, struct key_store *store, struct bag *bag)
{
    struct layout layout = lay_out(summary, store, bag);
    summary->count += bag->count;
    if (store->pool.wide || store->weight_bits || layout.bounds[layout.count - 1] >> 64) {
        count_as(layout, store, bag, false);
    } else {
        count_as(layout, store, bag, true);
    }
    free(layout.bounds);
    free(summary->buckets);
    summary->bucket_count = compress(layout.buckets, layout.count, store->bucket_size);
    summary->buckets = memory_resize(layout.buckets, summary->bucket_count, sizeof *layout.buckets);
}

/* The first bucket that reaches the key; the number of buckets if none does. */
static size_t bucket_reaching(const struct key_summary *summary, shardsim_key key)
{
    size_t low = 0;
    for (size_t high = summary->bucket_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (summary->buckets[middle].highest < key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

int64_t key_summary_remove(struct key_summary *summary, shardsim_key key, int64_t weight)
{
    /* A bucket that was guessed too small has run out, and a neighbour has the document. */
    size_t own = bucket_reaching(summary, key);
    size_t place = own;
    for (size_t step = 1; place >= summary->bucket_count || !summary->buckets[place].count;
         step++) {
        place = key_search_outward(own, step);
    }
    struct key_bucket *bucket = &summary->buckets[place];
    summary->count--;
    weight = --bucket->count ? min64(weight, bucket->weight - bucket->count) : bucket->weight;
    bucket->weight -= weight;
    return weight;
}

/* The highest key with at most `rank` of the bucket's documents below it. */
static shardsim_key bucket_key_at(const struct key_bucket *bucket, int64_t rank)
{
    shardsim_key low = bucket->lowest, high = bucket->highest;
    /* Interpolation misses only by rounding, so the search first tries either side of that. */
    double share = ((double)rank + 0.5) / (double)bucket->count;
    shardsim_key guess = low + (shardsim_key)(share * (double)(high - low + 1));
    shardsim_key margin = 1 + ((guess - low) >> 50);
    shardsim_key tries[] = {guess - margin, guess + margin};
    for (size_t step = 0; low < high; step++) {
        bool guessing = step < COUNT_OF(tries) && tries[step] > low && tries[step] <= high;
        shardsim_key middle = guessing ? tries[step] : high - (high - low) / 2;
        if (bucket_below(bucket, middle) <= rank) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    return low;
}

struct key_run key_summary_at(const struct key_summary *summary, int64_t rank)
{
    const struct key_bucket *bucket = summary->buckets;
    int64_t before = 0;
    for (; rank - before >= bucket->count; bucket++) {
        before += bucket->count;
    }
    shardsim_key key = bucket_key_at(bucket, rank - before);
    return (struct key_run){key, before + bucket_below(bucket, key),
                            before + bucket_below(bucket, key + 1)};
}

int64_t key_summary_below(const struct key_summary *summary, shardsim_key key)
{
    int64_t below = 0;
    for (size_t i = 0; i < summary->bucket_count && summary->buckets[i].lowest < key; i++) {
        below += bucket_below(&summary->buckets[i], key);
    }
    return below;
}

int64_t key_summary_weight(const struct key_summary *summary)
{
    int64_t weight = 0;
    for (size_t i = 0; i < summary->bucket_count; i++) {
        weight += summary->buckets[i].weight;
    }
    return weight;
}

struct key_summary key_summary_cut(struct key_summary *summary, shardsim_key key)
{
    size_t first = bucket_reaching(summary, key);
    struct key_summary upper = {.bucket_count = summary->bucket_count - first};
    if (!upper.bucket_count) {
        return upper;
    }
    struct key_bucket *shared = &summary->buckets[first];
    upper.buckets = memory_resize(NULL, upper.bucket_count, sizeof *shared);
    memcpy(upper.buckets, shared, upper.bucket_count * sizeof *shared);
    summary->bucket_count = first + (shared->lowest < key);
    if (shared->lowest < key) {
        upper.buckets[0] = key_bucket_cut(shared, key);
    }
    summary->buckets = memory_resize(summary->buckets, summary->bucket_count, sizeof *shared);
    for (size_t i = 0; i < upper.bucket_count; i++) {
        upper.count += upper.buckets[i].count;
    }
    summary->count -= upper.count;
    return upper;
}

static void insert_bucket(struct key_summary *summary, size_t at, struct key_bucket bucket)
{
    size_t room = 1; /* a power of two, so that a run of insertions seldom asks for another size */
    while (room <= summary->bucket_count) {
        room *= 2;
    }
    summary->buckets = memory_resize(summary->buckets, room, sizeof bucket);
    memmove(summary->buckets + at + 1, summary->buckets + at,
            (summary->bucket_count++ - at) * sizeof bucket);
    summary->buckets[at] = bucket;
}

void key_summary_append(struct key_summary *summary, struct key_bucket bucket)
{
    insert_bucket(summary, summary->bucket_count, bucket);
    summary->count += bucket.count;
}

/* Makes a bucket that has `below` documents under the key end there. */
static void divide_bucket(struct key_summary *summary, size_t at, shardsim_key key, int64_t below)
{
    insert_bucket(summary, at + 1, bucket_cut(&summary->buckets[at], key, below));
}

void key_summary_rescale(struct key_summary *summary, const struct key_store *store,
                         struct rescaling *rescaling)
{
    shardsim_key end = rescaling->highest + 1;
    for (size_t i = bucket_reaching(summary, rescaling->lowest);
         i < summary->bucket_count && summary->buckets[i].lowest < end; i++) {
        struct key_bucket *bucket = &summary->buckets[i];
        int64_t below = bucket_below(bucket, rescaling->lowest);
        int64_t within = bucket_below(bucket, end) - below;
        uint128 scaled = (uint128)within * rescaling->to + rescaling->remainder;
        int64_t gain = (int64_t)(scaled / rescaling->from) - within;
        rescaling->remainder = (uint64_t)(scaled % rescaling->from);
        if (!gain) {
            continue;
        }
        /* A slight change is spread over its whole bucket, or the buckets would multiply. */
        if (2 * llabs(gain) > min64(within, store->bucket_size)) {
            if (bucket->highest >= end) {
                divide_bucket(summary, i, end, below + within);
            }
            if (summary->buckets[i].lowest < rescaling->lowest) {
                divide_bucket(summary, i++, rescaling->lowest, below);
            }
            bucket = &summary->buckets[i];
        }
        int64_t weight =
            (int64_t)((uint128)bucket->weight * (bucket->count + gain) / bucket->count);
        rescaling->weight += weight - bucket->weight;
        bucket->weight = weight;
        bucket->count += gain;
        summary->count += gain;
    }
    summary->bucket_count = compress(summary->buckets, summary->bucket_count, 0);
}
