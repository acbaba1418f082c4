#include "models/cluster/cache.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* WiredTiger evicts from 80% of its cache on, and counts each page as 8% larger than it is. */
#define WIREDTIGER_USABLE (0.8 / 1.08)
/* It fills a page of documents to nine tenths of 128 KiB, unless that would compress badly. */
#define WIREDTIGER_PAGE_BYTES (112.0 * KIB)
#define WIREDTIGER_INDEX_PAGE_BYTES (16.0 * KIB)
#define MAPPED_PAGE_BYTES (4.0 * KIB)

/* An estimate is due after so many touches, and some more for each reader. It halves the weight of
 * all before it. */
enum { PERIOD_TOUCHES = 4096, PERIOD_TOUCHES_EACH = 64 };

/* It is due sooner once one reader in so many has met a popularity that it did not know. */
enum { READERS_FOR_A_SURPRISE = 8 };

/* Filters are grouped by their chance, in steps of a factor of 4. */
enum { BANDS = 24 };

/* A range that gets less than about one in so many of the searches is no longer followed. */
enum { SEARCHES_FOR_A_COLD_PAGE = 100 };

/* The requests that choose their filters in one way, as one tree sees them. All sums fade alike, so
 * they are over the same stretch of time, which is the unit of the horizon. */
struct reader {
    struct reader *next;
    const double *counter;
    enum neighbours neighbours;
    double counted, requests; /* the counter at the last estimate, and the sum of its growth */
    double touches, entries, overlap, sequential;
    struct band {
        float entries; /* as they were touched */
        float weight;  /* the same, each over its chance: the distinct ones, times `requests` */
    } bands[BANDS];

    /* A page is touched by `draws` sets of filters, each with its own popularity and of `alike`. */
    double alike, draws;
    double log_untouched; /* of the share of those sets that the horizon has not seen */
    bool estimated;
    struct {
        double touches;    /* of a page within the horizon, for a chance of 1 */
        double neighbours; /* the chance that nothing else has touched it */
    } at[CACHE_LEVELS];
};

struct tree {
    struct tree *next, *next_of_portion;
    struct tree_name name;
    struct reader *readers;
    double log_untouched;           /* at the horizon that was last tried */
    double untouched[CACHE_LEVELS]; /* the share of its pages */
};

static void reconsider(struct cache *cache)
{
    cache->free_bytes = cache->watched || cache->arrival_count ? -1 : cache->bytes;
}

void cache_init(struct cache *cache, const struct hardware *hardware, bool memory_mapped,
                struct random luck)
{
    *cache = (struct cache){
        .bytes = (int64_t)(hardware->cache_bytes * (memory_mapped ? 1 : WIREDTIGER_USABLE)),
        .page_bytes = memory_mapped ? MAPPED_PAGE_BYTES : WIREDTIGER_PAGE_BYTES,
        .index_page_bytes = memory_mapped ? MAPPED_PAGE_BYTES : WIREDTIGER_INDEX_PAGE_BYTES,
        .file_bytes = hardware->file_cache_bytes,
        .compression = hardware->compression,
        .luck = luck,
    };
    cache_forget(cache);
}

void cache_finish(struct cache *cache)
{
    arena_finish(&cache->arena);
    free(cache->arrivals);
}

void cache_forget(struct cache *cache)
{
    for (struct tree *tree = cache->trees; tree; tree = tree->next) {
        tree->name.portion->trees = NULL;
    }
    arena_finish(&cache->arena);
    cache->trees = NULL;
    cache->reader_count = cache->touches = cache->period = cache->surprises = 0;
    cache->passing_bytes = 0;
    cache->watched = false;
    reconsider(cache);
}

void cache_watch(struct cache *cache)
{
    cache->watched = true;
    reconsider(cache);
}

/* Compression lets the kernel keep more documents, but not more of an index. */
static double tree_bytes(const struct cache *cache, const struct tree *tree, enum cache_level level)
{
    const struct portion *portion = tree->name.portion;
    return tree->name.index
               ? (double)portion->documents * INDEX_ENTRY_BYTES
               : (double)portion->bytes / (level == CACHE_FILES ? cache->compression : 1);
}

static double room_at(const struct cache *cache, enum cache_level level)
{
    return level == CACHE_FILES ? cache->file_bytes : (double)cache->bytes;
}

/* The chance that a page is missing if all are used alike. */
static double even_miss_chance(const struct cache *cache, enum cache_level level)
{
    double room = fmax((double)cache->bytes,
                       level == CACHE_FILES ? cache->file_bytes * cache->compression : 0);
    return fmax(0, 1 - room / fmax(1, (double)cache->wanted_bytes));
}

/* Brings the reader's count of requests up to date, and works out how its filters share pages. */
static void review(const struct cache *cache, const struct tree *tree, struct reader *reader)
{
    reader->requests += *reader->counter - reader->counted;
    reader->counted = *reader->counter;
    if (reader->entries <= 0) {
        return;
    }
    double others =
        tree->name.index
            ? cache->index_page_bytes / INDEX_ENTRY_BYTES - 1
            : fmax(0, cache->page_bytes / (double)portion_mean_bytes(tree->name.portion) - 1);
    double overlap = reader->overlap / reader->touches;
    double sequential = reader->sequential / reader->touches;
    double filters = overlap + others * (sequential * reader->touches / reader->entries +
                                         (1 - sequential) * overlap);
    reader->alike = reader->neighbours == NEIGHBOURS_ALIKE    ? filters
                    : reader->neighbours == NEIGHBOURS_STREWN ? overlap
                                                              : 1;
    reader->draws = fmax(1, filters / fmax(reader->alike, 1));
}

/* The entries that the reader touches within the horizon. */
static double entries_touched(const struct reader *reader, double horizon)
{
    double requests = fmax(reader->requests, 1e-30), sum = 0;
    for (const struct band *band = reader->bands; band < reader->bands + BANDS; band++) {
        if (band->entries > 0) {
            double chance = (double)band->entries / band->weight;
            sum -= band->weight * expm1(-chance * reader->alike * requests * horizon);
        }
    }
    return sum / requests;
}

/* Different readers are taken to choose independently. */
static double bytes_touched(const struct cache *cache, enum cache_level level, double horizon)
{
    double bytes = 0;
    for (struct tree *tree = cache->trees; tree; tree = tree->next) {
        double entries = fmax(1, (double)tree->name.portion->documents);
        tree->log_untouched = 0;
        for (struct reader *reader = tree->readers; reader; reader = reader->next) {
            reader->log_untouched =
                log1p(-fmin(entries_touched(reader, horizon) / entries, 1 - 1e-12));
            tree->log_untouched += reader->draws * reader->log_untouched;
        }
        bytes -= tree_bytes(cache, tree, level) * expm1(tree->log_untouched);
    }
    return bytes;
}

static double find_horizon(const struct cache *cache, enum cache_level level)
{
    enum { HALVINGS = 14 };
    double passing = cache->passing_bytes / (level == CACHE_FILES ? cache->compression : 1);
    double exponent = 16;
    for (int i = 0; i < HALVINGS; i++) {
        double horizon = exp2(exponent), step = ldexp(16, -i);
        bool fits =
            bytes_touched(cache, level, horizon) + passing * horizon < room_at(cache, level);
        exponent += fits ? step : -step;
    }
    return exp2(exponent);
}

static void apply_horizon(struct cache *cache, enum cache_level level, double horizon)
{
    double touched = bytes_touched(cache, level, horizon);
    double scale = level == CACHE_FILES ? cache->compression : 1;
    double spare = room_at(cache, level) - touched - cache->passing_bytes / scale * horizon;
    double rest = fmax(1, (double)cache->wanted_bytes / scale - touched);
    cache->unclaimed[level] = fmax(0, 1 - fmax(0, spare) / rest);
    for (struct tree *tree = cache->trees; tree; tree = tree->next) {
        tree->untouched[level] = exp(tree->log_untouched);
        for (struct reader *reader = tree->readers; reader; reader = reader->next) {
            reader->at[level].touches = reader->alike * reader->requests * horizon;
            reader->at[level].neighbours = exp(tree->log_untouched - reader->log_untouched);
            reader->estimated = true;
        }
    }
}

static void fade(struct reader *reader)
{
    reader->requests /= 2;
    reader->touches /= 2;
    reader->entries /= 2;
    reader->overlap /= 2;
    reader->sequential /= 2;
    for (struct band *band = reader->bands; band < reader->bands + BANDS; band++) {
        bool gone = band->entries < 1e-6F;
        *band = gone ? (struct band){0} : (struct band){band->entries / 2, band->weight / 2};
    }
}

/* The first estimates come after 1, 2, 4... touches, so that a short load is right too. */
static void estimate(struct cache *cache)
{
    for (struct tree *tree = cache->trees; tree; tree = tree->next) {
        for (struct reader *reader = tree->readers; reader; reader = reader->next) {
            review(cache, tree, reader);
        }
    }
    /* The kernel's cache sees the same pages come, so it helps only where it remembers longer. */
    double horizon = find_horizon(cache, CACHE_ENGINE);
    apply_horizon(cache, CACHE_ENGINE, horizon);
    if (cache->file_bytes > 0) {
        apply_horizon(cache, CACHE_FILES, fmax(horizon, find_horizon(cache, CACHE_FILES)));
    }
    cache->surprises = 0;
    int64_t full_period = PERIOD_TOUCHES + PERIOD_TOUCHES_EACH * cache->reader_count;
    if (cache->touches < full_period) {
        cache->period = min64(2 * cache->touches, full_period);
        return;
    }
    cache->touches = 0;
    cache->period = full_period;
    cache->passing_bytes /= 2;
    for (struct tree *tree = cache->trees; tree; tree = tree->next) {
        for (struct reader *reader = tree->readers; reader; reader = reader->next) {
            fade(reader);
        }
    }
}

static struct tree *find_tree(struct tree_name name)
{
    struct tree *tree = name.portion->trees;
    while (tree && tree->name.index != name.index) {
        tree = tree->next_of_portion;
    }
    return tree;
}

static struct reader *reader_for(struct cache *cache, const struct touch *touch)
{
    struct tree *tree = find_tree(touch->tree);
    if (!tree) {
        tree = arena_allocate(&cache->arena, 1, sizeof *tree);
        *tree = (struct tree){.next = cache->trees,
                              .next_of_portion = touch->tree.portion->trees,
                              .name = touch->tree,
                              .untouched = {1, 1}};
        cache->trees = touch->tree.portion->trees = tree;
    }
    struct reader *reader = tree->readers;
    while (reader &&
           (reader->counter != touch->requests || reader->neighbours != touch->neighbours)) {
        reader = reader->next;
    }
    if (!reader) {
        reader = arena_allocate(&cache->arena, 1, sizeof *reader);
        *reader = (struct reader){.next = tree->readers,
                                  .counter = touch->requests,
                                  .neighbours = touch->neighbours,
                                  .counted = *touch->requests - 1};
        tree->readers = reader;
        cache->reader_count++;
    }
    return reader;
}

struct miss_chances cache_touch(struct cache *cache, const struct touch *touch)
{
    struct reader *reader = reader_for(cache, touch);
    reader->touches++;
    reader->entries += touch->entries;
    reader->overlap += touch->overlap;
    reader->sequential += touch->sequential;
    if (touch->entries > 0) {
        struct band *band = &reader->bands[min64(max64(0, -ilogb(touch->chance)) / 2, BANDS - 1)];
        cache->surprises += band->entries < touch->entries / 4;
        band->entries += (float)touch->entries;
        band->weight += (float)(touch->entries / touch->chance);
    }
    if (++cache->touches >= cache->period ||
        cache->surprises * READERS_FOR_A_SURPRISE >= cache->reader_count) {
        estimate(cache);
    }
    struct miss_chances chances;
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++) {
        chances.at[level] =
            level == CACHE_FILES && cache->file_bytes == 0 ? chances.at[CACHE_ENGINE]
            : reader->estimated
                ? reader->at[level].neighbours *
                      expf((float)-min_real(touch->chance * reader->at[level].touches, 50))
                : even_miss_chance(cache, level);
    }
    return chances;
}

struct miss_chances cache_peek(const struct cache *cache, struct tree_name name)
{
    const struct tree *tree = find_tree(name);
    struct miss_chances chances;
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++) {
        enum cache_level known = cache->file_bytes > 0 ? level : CACHE_ENGINE;
        chances.at[level] = cache->trees
                                ? (tree ? tree->untouched[known] : 1) * cache->unclaimed[known]
                                : even_miss_chance(cache, level);
    }
    chances.at[CACHE_FILES] = fmin(chances.at[CACHE_FILES], chances.at[CACHE_ENGINE]);
    return chances;
}

static void drop_arrival(struct cache *cache, size_t index)
{
    memmove(&cache->arrivals[index], &cache->arrivals[index + 1],
            (--cache->arrival_count - index) * sizeof *cache->arrivals);
    reconsider(cache);
}

void cache_receive(struct cache *cache, const struct portion *portion,
                   const struct shardsim_chunk *range)
{
    double pages = ceil(fmin((double)range->documents, (double)range->bytes / cache->page_bytes));
    if (pages == 0 || cache->page_bytes == MAPPED_PAGE_BYTES) {
        return;
    }
    if (!cache->arrivals) {
        cache->arrivals = memory_allocate(ARRIVALS_MAX, sizeof *cache->arrivals);
    }
    if (cache->arrival_count == ARRIVALS_MAX) {
        drop_arrival(cache, 0);
    }
    cache->arrivals[cache->arrival_count++] = (struct arrival){
        portion, range->min, range->max,
        pages,   pages,      cache->searches + SEARCHES_FOR_A_COLD_PAGE * (int64_t)pages};
    reconsider(cache);
}

double cache_warm(struct cache *cache, const struct portion *portion, shardsim_key key,
                  double pages)
{
    cache->searches++;
    for (size_t i = cache->arrival_count; i-- > 0;) {
        struct arrival *arrival = &cache->arrivals[i];
        if (arrival->cold_pages < 0.5 || cache->searches > arrival->forgotten_at) {
            drop_arrival(cache, i);
        } else if (arrival->portion == portion && arrival->min <= key && key < arrival->max) {
            double cold = -arrival->cold_pages * expm1(-pages / arrival->pages);
            arrival->cold_pages -= cold;
            return cold;
        }
    }
    return 0;
}
