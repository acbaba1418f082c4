#include "models/chunks/keyset.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "models/chunks/key_counts.h"
#include "models/chunks/key_search.h"
#include "models/chunks/key_select.h"

#include <stdlib.h>
#include <string.h>

enum { SMALL_LEAF = 2048, FAN_OUT_MAX = 16, SAMPLES_PER_LEAF = 3 };

void key_store_init(struct key_store *store, int key_bits, bool sized, struct random random)
{
    int weight_bits = sized ? (int)min64(DOCUMENT_SIZE_BITS, 127 - key_bits) : 0;
    *store = (struct key_store){.pool.wide = key_bits + weight_bits > 64,
                                .weight_bits = weight_bits,
                                .sampling = 1,
                                .random = random};
}

void key_store_finish(struct key_store *store)
{
    bag_pool_finish(&store->pool);
}

void keyset_finish(struct keyset *set)
{
    free(set->leaf_mins);
    free(set->leaves);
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
                           struct bag *leaves, size_t count, bool narrow)
{
    shardsim_key entries[BAG_PAGE_WORDS + KEY_SEARCH_GROUP] = {0};
    for (size_t taken; (taken = bag_take(pool, &bag, pool, entries));) {
        for (size_t first = 0; first < taken; first += KEY_SEARCH_GROUP) {
            size_t places[KEY_SEARCH_GROUP];
            key_search_group(mins, count, entries + first, narrow, places);
            for (size_t i = 0; i < KEY_SEARCH_GROUP && first + i < taken; i++) {
                bag_add_as(pool, &leaves[places[i]], entries[first + i], !narrow && pool->wide);
            }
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
    struct bag bag = set->leaves[leaf];
    set->leaves[leaf] = (struct bag){0};
    open_leaves(set, leaf + 1, count);
    memcpy(set->leaf_mins + leaf + 1, cuts, count * sizeof *cuts);
    deal(store, set, bag, leaf, count + 1);
}

static shardsim_key *load(const struct key_store *store, struct bag bag, struct bag_pool *give_back)
{
    shardsim_key *entries = memory_resize(NULL, (size_t)bag.count, sizeof *entries);
    for (size_t at = 0; bag.top;) {
        at += bag_take(&store->pool, &bag, give_back, entries + at);
    }
    return entries;
}

/* Takes so many of the removed entries out of a leaf. One that a sample lacks costs the leaf
 * another in its place. */
static void purge_leaf(struct key_store *store, struct keyset *set, struct bag *leaf,
                       struct key_counts *removed, size_t count)
{
    size_t size = (size_t)leaf->count;
    shardsim_key *entries = load(store, *leaf, &store->pool);
    size_t kept = 0;
    *leaf = (struct bag){0};
    for (size_t i = 0; i < size; i++) {
        set->weight -= key_store_weight(store, entries[i]);
        entries[kept] = entries[i];
        kept += !key_counts_take(removed, entries[i]);
    }
    size_t missing = count - (size - kept);
    for (size_t i = 0; i < kept; i++) {
        if (missing && random_below(random_next(&store->random), kept - i) < missing) {
            missing--;
        } else {
            set->weight += key_store_weight(store, entries[i]);
            bag_add(&store->pool, leaf, entries[i]);
        }
    }
    store->entries -= (int64_t)size - leaf->count;
    set->count -= (int64_t)size - leaf->count;
    free(entries);
}

static void purge(struct key_store *store, struct keyset *set)
{
    struct key_counts removed = key_counts_create((size_t)set->removed.count);
    size_t *counts = memory_allocate(set->leaf_count, sizeof *counts);
    shardsim_key entries[BAG_PAGE_WORDS];
    for (size_t taken; (taken = bag_take(&store->pool, &set->removed, &store->pool, entries));) {
        for (size_t i = 0; i < taken; i++) {
            key_counts_add(&removed, entries[i]);
            counts[key_search(set->leaf_mins, set->leaf_count, entries[i])]++;
        }
    }
    for (size_t leaf = 0; leaf < set->leaf_count; leaf++) {
        if (counts[leaf]) {
            purge_leaf(store, set, &set->leaves[leaf], &removed, counts[leaf]);
        }
    }
    free(counts);
    free(removed.keys);
    free(removed.counts);
}

static void rewind_cursor(struct keyset *set)
{
    set->cursor = 0;
    set->before_cursor = 0;
}

static void move_cursor(struct keyset *set, size_t leaf)
{
    while (set->cursor < leaf) {
        set->before_cursor += set->leaves[set->cursor++].count;
    }
    while (set->cursor > leaf) {
        set->before_cursor -= set->leaves[--set->cursor].count;
    }
}

/* Brings the leaves up to date, and returns how many entries they have. */
static int64_t settle(struct key_store *store, struct keyset *set)
{
    if (set->added.count || set->removed.count) {
        rewind_cursor(set);
    }
    if (!set->leaf_count) {
        open_leaves(set, 0, 1);
        set->leaves[0] = set->added;
    } else if (set->added.count) {
        deal(store, set, set->added, 0, set->leaf_count);
    }
    set->count += set->added.count;
    set->added = (struct bag){0};
    if (set->removed.count) {
        purge(store, set);
    }
    return set->count;
}

void keyset_remove(struct key_store *store, struct keyset *set, shardsim_key key,
                   int32_t size_bytes)
{
    if (key_store_samples(store)) {
        shardsim_key entry = key_store_entry(store, key, size_bytes);
        bag_add(&store->pool, &set->removed, entry);
        /* Often enough to bound the memory, seldom enough to cost little for each removal. */
        if (set->removed.count * key_store_weight(store, entry) > set->weight / 2 + SMALL_LEAF) {
            settle(store, set);
        }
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
    size_t pieces = (size_t)min64(FAN_OUT_MAX, 2 * set->leaves[leaf].count / SMALL_LEAF + 1);
    shardsim_key samples[FAN_OUT_MAX * SAMPLES_PER_LEAF];
    bag_sample(&store->pool, &set->leaves[leaf], samples, pieces * SAMPLES_PER_LEAF);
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

static struct key_run run_at(struct key_store *store, struct keyset *set, int64_t rank)
{
    for (;; crack(store, set, set->cursor)) {
        while (rank < set->before_cursor) {
            move_cursor(set, set->cursor - 1);
        }
        while (rank - set->before_cursor >= set->leaves[set->cursor].count) {
            move_cursor(set, set->cursor + 1);
        }
        size_t leaf = set->cursor;
        int64_t before = set->before_cursor;
        int64_t count = set->leaves[leaf].count;
        if (has_one_key(store, set, leaf)) {
            return (struct key_run){set->leaf_mins[leaf] >> store->weight_bits, before,
                                    before + count};
        }
        if (count <= SMALL_LEAF) {
            shardsim_key *keys = load(store, set->leaves[leaf], NULL);
            for (int64_t i = 0; store->weight_bits && i < count; i++) {
                keys[i] >>= store->weight_bits;
            }
            struct key_run run = key_select(keys, (size_t)count, rank - before);
            free(keys);
            return (struct key_run){run.key, before + run.first, before + run.end};
        }
    }
}

/* The first document that a sample's entry of this rank stands for. */
static int64_t scale_up(int64_t rank, int64_t entries, int64_t documents)
{
    return entries ? (int64_t)(((uint128)rank * documents + entries - 1) / entries) : 0;
}

bool keyset_at(struct key_store *store, struct keyset *set, int64_t documents, int64_t rank,
               struct key_run *run)
{
    int64_t entries = settle(store, set);
    if (!entries) {
        return false;
    }
    *run = run_at(store, set, (int64_t)((uint128)rank * entries / documents));
    run->first = scale_up(run->first, entries, documents);
    run->end = scale_up(run->end, entries, documents);
    return true;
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
    split_leaf(store, set, leaf, &cut, 1);
    return leaf + 1;
}

int64_t keyset_below(struct key_store *store, struct keyset *set, int64_t documents,
                     shardsim_key key)
{
    int64_t entries = settle(store, set);
    shardsim_key cut = key << store->weight_bits;
    size_t leaf = key_search(set->leaf_mins, set->leaf_count, cut);
    while (set->leaf_mins[leaf] < cut && set->leaves[leaf].count > SMALL_LEAF) {
        move_cursor(set, leaf);
        crack(store, set, leaf);
        leaf = key_search(set->leaf_mins, set->leaf_count, cut);
    }
    move_cursor(set, leaf);
    int64_t below = set->before_cursor;
    struct bag bag = set->leaf_mins[leaf] < cut ? set->leaves[leaf] : (struct bag){0};
    shardsim_key page[BAG_PAGE_WORDS];
    for (size_t taken; (taken = bag_take(&store->pool, &bag, NULL, page));) {
        for (size_t i = 0; i < taken; i++) {
            below += page[i] < cut;
        }
    }
    return scale_up(below, entries, documents);
}

static int64_t weigh(const struct key_store *store, const struct keyset *set)
{
    int64_t weight = store->weight_bits ? 0 : set->count;
    for (size_t leaf = 0; store->weight_bits && leaf < set->leaf_count; leaf++) {
        struct bag bag = set->leaves[leaf];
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
    set->leaf_count = divide(store, set, key);
    move_leaves(upper, divide(store, upper, key), set);
    set->weight += upper->weight;
    rewind_cursor(set);
}

void keyset_thin(struct key_store *store, struct keyset *set)
{
    store->entries -= settle(store, set);
    set->count = 0;
    for (struct bag *leaf = set->leaves; leaf < set->leaves + set->leaf_count; leaf++) {
        struct bag old = *leaf;
        *leaf = (struct bag){0};
        shardsim_key entries[BAG_PAGE_WORDS];
        for (size_t taken; (taken = bag_take(&store->pool, &old, &store->pool, entries));) {
            for (size_t pair = 0; pair < taken; pair += 2) {
                size_t i = pair + (random_next(&store->random) & 1);
                if (i < taken) {
                    bag_add(&store->pool, leaf, entries[i]);
                }
            }
        }
        set->count += leaf->count;
    }
    store->entries += set->count;
    set->weight = weigh(store, set);
    rewind_cursor(set);
}
