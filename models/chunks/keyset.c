#include "models/chunks/keyset.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "models/chunks/key_counts.h"
#include "models/chunks/key_search.h"
#include "models/chunks/key_select.h"

#include <stdlib.h>
#include <string.h>

enum { SMALL_LEAF = 2048, FAN_OUT_MAX = 16, SAMPLES_PER_LEAF = 3, LEAF_BUCKETS = 512 };

static void drop_leaves(struct keyset *set, size_t first)
{
    while (set->leaf_count > first) {
        free(set->leaves[--set->leaf_count].summary.buckets);
    }
}

void keyset_finish(struct keyset *set)
{
    drop_leaves(set, 0);
    free(set->leaf_mins);
    free(set->leaves);
}

static int64_t count_of(const struct key_leaf *leaf)
{
    return leaf->entries.count + leaf->summary.count;
}

/* Makes `count` empty leaves at index `at`. The caller sets their mins. */
static void open_leaves(struct keyset *set, size_t at, size_t count)
{
    size_t after = set->leaf_count - at;
    set->leaf_count += count;
    set->leaf_mins = memory_resize(set->leaf_mins, set->leaf_count, sizeof *set->leaf_mins);
    set->leaves = memory_resize(set->leaves, set->leaf_count, sizeof *set->leaves);
    memmove(set->leaf_mins + at + count, set->leaf_mins + at, after * sizeof *set->leaf_mins);
    memmove(set->leaves + at + count, set->leaves + at, after * sizeof *set->leaves);
    memset(set->leaf_mins + at, 0, count * sizeof *set->leaf_mins);
    memset(set->leaves + at, 0, count * sizeof *set->leaves);
}

ALWAYS_INLINE void deal_as(struct bag_pool *pool, struct bag bag, const shardsim_key *mins,
                           struct key_leaf *leaves, size_t count, bool narrow)
{
    shardsim_key entries[BAG_PAGE_WORDS + KEY_SEARCH_GROUP] = {0};
    for (size_t taken; (taken = bag_take(pool, &bag, pool, entries));) {
        size_t places[BAG_PAGE_WORDS + KEY_SEARCH_GROUP];
        for (size_t first = 0; first < taken; first += KEY_SEARCH_GROUP) {
            key_search_group(mins, count, entries + first, narrow, places + first);
        }
        for (size_t i = 0; i < taken; i++) {
            bag_add_as(pool, &leaves[places[i]].entries, entries[i], !narrow && pool->wide);
        }
    }
}

/* Empties the bag into `count` leaves from index `first`. */
static void deal(struct key_store *store, struct keyset *set, struct bag bag, size_t first,
                 size_t count)
{
    const shardsim_key *mins = set->leaf_mins + first;
    if (store->pool.wide || mins[count - 1] >> 64) {
        deal_as(&store->pool, bag, mins, set->leaves + first, count, false);
    } else {
        deal_as(&store->pool, bag, mins, set->leaves + first, count, true);
    }
}

/* Splits a leaf at sorted entries that are above its min. */
static void split_leaf(struct key_store *store, struct keyset *set, size_t leaf,
                       const shardsim_key *cuts, size_t count)
{
    struct bag bag = set->leaves[leaf].entries;
    set->leaves[leaf].entries = (struct bag){0};
    open_leaves(set, leaf + 1, count);
    memcpy(set->leaf_mins + leaf + 1, cuts, count * sizeof *cuts);
    deal(store, set, bag, leaf, count + 1);
    for (size_t i = count; i-- > 0;) {
        set->leaves[leaf + 1 + i].summary =
            key_summary_cut(&set->leaves[leaf].summary, cuts[i] >> store->weight_bits);
    }
}

/* Pours the leaf's entries into its summary. */
static struct key_summary *summary_of(struct key_store *store, struct key_leaf *leaf)
{
    if (leaf->entries.count) {
        key_summary_absorb(&leaf->summary, store, &leaf->entries);
    }
    return &leaf->summary;
}

static void purge_leaf(struct key_store *store, struct bag *leaf, struct key_counts *removed)
{
    struct bag old = *leaf;
    *leaf = (struct bag){0};
    shardsim_key entries[BAG_PAGE_WORDS];
    for (size_t taken; (taken = bag_take(&store->pool, &old, &store->pool, entries));) {
        for (size_t i = 0; i < taken; i++) {
            if (!key_counts_take(removed, entries[i])) {
                bag_add(&store->pool, leaf, entries[i]);
            }
        }
    }
}

static void purge_entries(struct key_store *store, struct keyset *set)
{
    struct key_counts removed = key_counts_create((size_t)set->removed.count);
    bool *touched = memory_allocate(set->leaf_count, sizeof *touched);
    store->entries -= set->removed.count;
    shardsim_key entries[BAG_PAGE_WORDS];
    for (size_t taken; (taken = bag_take(&store->pool, &set->removed, &store->pool, entries));) {
        for (size_t i = 0; i < taken; i++) {
            key_counts_add(&removed, entries[i]);
            touched[key_search(set->leaf_mins, set->leaf_count, entries[i])] = true;
            set->weight -= key_store_weight(store, entries[i]);
        }
    }
    for (size_t leaf = 0; leaf < set->leaf_count; leaf++) {
        if (touched[leaf]) {
            purge_leaf(store, &set->leaves[leaf].entries, &removed);
        }
    }
    free(touched);
    free(removed.keys);
    free(removed.counts);
}

static void purge_summaries(struct key_store *store, struct keyset *set)
{
    shardsim_key entries[BAG_PAGE_WORDS];
    for (size_t taken; (taken = bag_take(&store->pool, &set->removed, &store->pool, entries));) {
        for (size_t i = 0; i < taken; i++) {
            size_t own = key_search(set->leaf_mins, set->leaf_count, entries[i]);
            size_t leaf = own;
            for (size_t step = 1; leaf >= set->leaf_count || !count_of(&set->leaves[leaf]);
                 step++) {
                leaf = key_search_outward(own, step);
            }
            set->weight -= key_summary_remove(summary_of(store, &set->leaves[leaf]),
                                              entries[i] >> store->weight_bits,
                                              key_store_weight(store, entries[i]));
        }
    }
}

static void rewind_cursor(struct keyset *set)
{
    set->cursor = 0;
    set->before_cursor = 0;
}

static void move_cursor(struct keyset *set, size_t leaf)
{
    while (set->cursor < leaf) {
        set->before_cursor += count_of(&set->leaves[set->cursor++]);
    }
    while (set->cursor > leaf) {
        set->before_cursor -= count_of(&set->leaves[--set->cursor]);
    }
}

/* Brings the leaves up to date, and returns how many documents they have. */
static int64_t settle(struct key_store *store, struct keyset *set)
{
    if (set->added.count || set->removed.count) {
        rewind_cursor(set);
    }
    if (!set->leaf_count) {
        open_leaves(set, 0, 1);
        set->leaves[0].entries = set->added;
    } else if (set->added.count) {
        deal(store, set, set->added, 0, set->leaf_count);
    }
    set->count += set->added.count - set->removed.count;
    set->added = (struct bag){0};
    if (set->removed.count) {
        (store->bucket_size ? purge_summaries : purge_entries)(store, set);
    }
    return set->count;
}

void keyset_remove(struct key_store *store, struct keyset *set, shardsim_key key,
                   int32_t size_bytes)
{
    shardsim_key entry = key_store_entry(store, key, size_bytes);
    set->added_before_removed = set->removed.count ? set->added_before_removed : set->added.count;
    bag_add(&store->pool, &set->removed, entry);
    /* Often enough to bound the memory, seldom enough to cost little for each removal. Exact keys
     * that only dwindle can at most double it. */
    int64_t parts = max64(2, store->bucket_size / 8);
    if ((set->removed.count - SMALL_LEAF) * key_store_weight(store, entry) * parts > set->weight &&
        (store->bucket_size || set->added.count > set->added_before_removed)) {
        settle(store, set);
    }
}

int64_t keyset_count(struct key_store *store, struct keyset *set)
{
    return settle(store, set);
}

static bool has_one_key(const struct key_store *store, const struct keyset *set, size_t leaf)
{
    return leaf + 1 < set->leaf_count &&
           set->leaf_mins[leaf + 1] - set->leaf_mins[leaf] == (shardsim_key)1 << store->weight_bits;
}

/* Deals a large leaf into several, at sampled keys. A key that is sampled twice running gets a leaf
 * of its own, which need never be looked into again. */
static void crack(struct key_store *store, struct keyset *set, size_t leaf)
{
    size_t pieces = (size_t)min64(FAN_OUT_MAX, 2 * count_of(&set->leaves[leaf]) / SMALL_LEAF + 1);
    shardsim_key samples[FAN_OUT_MAX * SAMPLES_PER_LEAF];
    bag_sample(&store->pool, &set->leaves[leaf].entries, samples, pieces * SAMPLES_PER_LEAF);
    qsort(samples, pieces * SAMPLES_PER_LEAF, sizeof *samples, keys_compare);
    shardsim_key cuts[2 * FAN_OUT_MAX];
    size_t count = 0;
    shardsim_key last = set->leaf_mins[leaf];
    for (size_t i = SAMPLES_PER_LEAF; i < pieces * SAMPLES_PER_LEAF; i += SAMPLES_PER_LEAF) {
        shardsim_key key = samples[i] >> store->weight_bits;
        bool repeats = key == samples[i - 1] >> store->weight_bits;
        for (shardsim_key next = key; next <= key + repeats; next++) {
            shardsim_key cut = next << store->weight_bits;
            if (cut > last && (leaf + 1 == set->leaf_count || cut < set->leaf_mins[leaf + 1])) {
                cuts[count++] = last = cut;
            }
        }
    }
    split_leaf(store, set, leaf, cuts, count);
}

/* Among a small leaf's entries. */
static struct key_run select_entry(const struct key_store *store, struct bag bag, int64_t rank)
{
    shardsim_key keys[SMALL_LEAF + BAG_PAGE_WORDS];
    size_t count = 0;
    while (bag.top) {
        count += bag_take(&store->pool, &bag, NULL, keys + count);
    }
    for (size_t i = 0; store->weight_bits && i < count; i++) {
        keys[i] >>= store->weight_bits;
    }
    return key_select(keys, count, rank);
}

struct key_run keyset_at(struct key_store *store, struct keyset *set, int64_t rank)
{
    for (settle(store, set);; crack(store, set, set->cursor)) {
        while (rank < set->before_cursor) {
            move_cursor(set, set->cursor - 1);
        }
        while (rank - set->before_cursor >= count_of(&set->leaves[set->cursor])) {
            move_cursor(set, set->cursor + 1);
        }
        struct key_leaf *leaf = &set->leaves[set->cursor];
        int64_t before = set->before_cursor;
        struct key_run run = {set->leaf_mins[set->cursor] >> store->weight_bits, 0, count_of(leaf)};
        if (store->bucket_size) {
            run = key_summary_at(summary_of(store, leaf), rank - before);
        } else if (count_of(leaf) <= SMALL_LEAF) {
            run = select_entry(store, leaf->entries, rank - before);
        } else if (!has_one_key(store, set, set->cursor)) {
            continue;
        }
        return (struct key_run){run.key, before + run.first, before + run.end};
    }
}

/* Makes a leaf start at the key. Returns how many leaves lie below it. */
static size_t divide(struct key_store *store, struct keyset *set, shardsim_key key)
{
    shardsim_key cut = key << store->weight_bits;
    size_t leaf = key_search(set->leaf_mins, set->leaf_count, cut);
    move_cursor(set, leaf);
    if (set->leaf_mins[leaf] >= cut) {
        return leaf;
    }
    if (store->bucket_size) { /* as keyset_below does, so that the two agree */
        summary_of(store, &set->leaves[leaf]);
    }
    split_leaf(store, set, leaf, &cut, 1);
    return leaf + 1;
}

int64_t keyset_below(struct key_store *store, struct keyset *set, shardsim_key key)
{
    settle(store, set);
    shardsim_key cut = key << store->weight_bits;
    size_t leaf = key_search(set->leaf_mins, set->leaf_count, cut);
    if (store->bucket_size) {
        move_cursor(set, leaf);
        return set->before_cursor + key_summary_below(summary_of(store, &set->leaves[leaf]), key);
    }
    while (set->leaf_mins[leaf] < cut && count_of(&set->leaves[leaf]) > SMALL_LEAF) {
        move_cursor(set, leaf);
        crack(store, set, leaf);
        leaf = key_search(set->leaf_mins, set->leaf_count, cut);
    }
    move_cursor(set, leaf);
    int64_t below = set->before_cursor;
    struct bag bag = set->leaf_mins[leaf] < cut ? set->leaves[leaf].entries : (struct bag){0};
    shardsim_key page[BAG_PAGE_WORDS];
    for (size_t taken; (taken = bag_take(&store->pool, &bag, NULL, page));) {
        for (size_t i = 0; i < taken; i++) {
            below += page[i] < cut;
        }
    }
    return below;
}

static int64_t weigh(const struct key_store *store, const struct keyset *set)
{
    int64_t weight = store->weight_bits ? 0 : set->count;
    for (size_t leaf = 0; store->weight_bits && leaf < set->leaf_count; leaf++) {
        weight += key_summary_weight(&set->leaves[leaf].summary);
        struct bag bag = set->leaves[leaf].entries;
        shardsim_key entries[BAG_PAGE_WORDS];
        for (size_t taken; (taken = bag_take(&store->pool, &bag, NULL, entries));) {
            for (size_t i = 0; i < taken; i++) {
                weight += key_store_weight(store, entries[i]);
            }
        }
    }
    return weight;
}

/* Moves the leaves of `from`, from index `first` on, to the end of `to`. */
static void move_leaves(struct keyset *from, size_t first, struct keyset *to)
{
    size_t at = to->leaf_count;
    size_t count = from->leaf_count - first;
    open_leaves(to, at, count);
    memcpy(to->leaf_mins + at, from->leaf_mins + first, count * sizeof *to->leaf_mins);
    memcpy(to->leaves + at, from->leaves + first, count * sizeof *to->leaves);
    move_cursor(from, first);
    to->count += from->count - from->before_cursor;
    from->count = from->before_cursor;
    move_cursor(from, first ? first - 1 : 0);
    from->leaf_count = first;
    open_leaves(from, first, 0); /* gives the spare memory back */
}

void keyset_cut(struct key_store *store, struct keyset *set, shardsim_key key, struct keyset *upper)
{
    settle(store, set);
    move_leaves(set, divide(store, set, key), upper);
    int64_t weight = set->weight;
    set->weight = set->count < upper->count ? weigh(store, set) : weight - weigh(store, upper);
    upper->weight = weight - set->weight;
}

void keyset_join(struct key_store *store, struct keyset *set, shardsim_key key,
                 struct keyset *upper)
{
    settle(store, set);
    settle(store, upper);
    /* Leaves that reach past their set's range are empty there, and give way. */
    drop_leaves(set, divide(store, set, key));
    move_leaves(upper, divide(store, upper, key), set);
    set->weight += upper->weight;
    rewind_cursor(set);
}

void keyset_summarise(struct key_store *store, struct keyset *set)
{
    settle(store, set);
    rewind_cursor(set);
    for (size_t leaf = set->leaf_count; leaf-- > 0;) {
        key_summary_absorb(&set->leaves[leaf].summary, store, &set->leaves[leaf].entries);
        /* Small leaves keep each question, and each search for a bucket, within the cache. */
        for (size_t count;
             (count = set->leaves[leaf].summary.bucket_count) > 2 * (size_t)LEAF_BUCKETS;) {
            shardsim_key cut = set->leaves[leaf].summary.buckets[count - LEAF_BUCKETS].lowest
                               << store->weight_bits;
            split_leaf(store, set, leaf, &cut, 1);
        }
    }
}

void keyset_append(struct key_store *store, struct keyset *set, struct key_bucket bucket)
{
    if (!bucket.count) {
        return;
    }
    store->surveyed = true;
    if (!settle(store, set)) { /* Documents that have gone may have left leaves above the bucket. */
        drop_leaves(set, 1);
        set->leaves[0].summary.bucket_count = 0;
        set->leaf_mins[0] = 0;
        rewind_cursor(set);
    }
    if (set->leaves[set->leaf_count - 1].summary.bucket_count >= LEAF_BUCKETS) {
        open_leaves(set, set->leaf_count, 1);
        set->leaf_mins[set->leaf_count - 1] = bucket.lowest << store->weight_bits;
    }
    bucket.weight = max64(bucket.count, bucket.weight >> (DOCUMENT_SIZE_BITS - store->weight_bits));
    key_summary_append(&set->leaves[set->leaf_count - 1].summary, bucket);
    set->count += bucket.count;
    set->weight += bucket.weight;
}

void keyset_overlay(struct key_store *store, struct keyset *set, struct key_bucket bucket)
{
    struct keyset within = {0}, above = {0};
    keyset_cut(store, set, bucket.highest + 1, &above);
    keyset_cut(store, set, bucket.lowest, &within);
    bucket.count += within.count;
    bucket.weight += within.weight << (DOCUMENT_SIZE_BITS - store->weight_bits);
    keyset_append(store, set, bucket);
    if (above.count) {
        keyset_join(store, set, bucket.highest + 1, &above);
    }
    keyset_finish(&within);
    keyset_finish(&above);
}

void keyset_rescale(struct key_store *store, struct keyset *set, shardsim_key lowest,
                    shardsim_key highest, int64_t from, int64_t to)
{
    settle(store, set);
    struct rescaling rescaling = {lowest, highest, from, to,
                                  .remainder = random_below(random_next(&store->random), from)};
    size_t leaf = key_search(set->leaf_mins, set->leaf_count, lowest << store->weight_bits);
    move_cursor(set, leaf);
    do {
        key_summary_rescale(summary_of(store, &set->leaves[leaf]), store, &rescaling);
    } while (++leaf < set->leaf_count && set->leaf_mins[leaf] >> store->weight_bits <= highest);
    set->count += to - from;
    set->weight += rescaling.weight;
}
