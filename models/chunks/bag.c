#include "models/chunks/bag.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "sim/random.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { SMALL_SLAB_BYTES = 128 * KIB, SMALL_SLABS = 8, HUGE_PAGE_BYTES = 2 * MIB };

void bag_pool_finish(struct bag_pool *pool)
{
    for (size_t i = 0; i < pool->slab_count; i++) {
        free(pool->slabs[i]);
    }
    free(pool->slabs);
}

/* A small run takes little, and a large one takes huge pages, which spare it most page faults. */
static void add_slab(struct bag_pool *pool)
{
    size_t size = pool->slab_count < SMALL_SLABS ? SMALL_SLAB_BYTES : 4 * HUGE_PAGE_BYTES;
    size_t alignment = size < HUGE_PAGE_BYTES ? 64 : HUGE_PAGE_BYTES;
    void *slab = memory_checked(aligned_alloc(alignment, size));
    if (size >= HUGE_PAGE_BYTES) {
        madvise(slab, size, MADV_HUGEPAGE);
    }
    pool->slabs = memory_resize(pool->slabs, pool->slab_count + 1, sizeof *pool->slabs);
    pool->slabs[pool->slab_count++] = slab;
    pool->fresh = slab;
    pool->fresh_end = pool->fresh + size / sizeof *pool->fresh;
}

void bag_grow(struct bag_pool *pool, struct bag *bag)
{
    struct bag_page *page = pool->spare;
    if (page) {
        pool->spare = page->next;
    } else {
        if (pool->fresh == pool->fresh_end) {
            add_slab(pool);
        }
        page = pool->fresh++;
    }
    for (size_t word = 0; word < BAG_PAGE_WORDS; word += 8) {
        __builtin_prefetch(&page->words[word], 1);
    }
    page->next = bag->top;
    bag->top = page;
    bag->room = BAG_PAGE_WORDS;
}

static shardsim_key entry_at(const struct bag_pool *pool, const uint64_t *words, size_t index)
{
    return pool->wide ? (shardsim_key)words[2 * index + 1] << 64 | words[2 * index] : words[index];
}

size_t bag_take(const struct bag_pool *pool, struct bag *bag, struct bag_pool *give_back,
                shardsim_key entries[BAG_PAGE_WORDS])
{
    struct bag_page *page = bag->top;
    if (!page) {
        return 0;
    }
    size_t count = (BAG_PAGE_WORDS - bag->room) >> pool->wide;
    for (size_t i = 0; i < count; i++) {
        entries[i] = entry_at(pool, page->words + bag->room, i);
    }
    *bag = (struct bag){.top = page->next, .count = bag->count - (int64_t)count};
    for (size_t word = 0; bag->top && word < BAG_PAGE_WORDS; word += 8) {
        __builtin_prefetch(&bag->top->words[word]);
    }
    if (give_back) {
        page->next = give_back->spare;
        give_back->spare = page;
    }
    return count;
}

void bag_sample(const struct bag_pool *pool, const struct bag *bag, shardsim_key *entries,
                size_t count)
{
    const struct bag_page *page = bag->top;
    size_t room = bag->room;
    size_t passed = 0;
    for (size_t i = 0; i < count; i++) {
        size_t index =
            ((size_t)bag->count * i + random_below(random_mix(i + 1), bag->count)) / count;
        while (index - passed >= (BAG_PAGE_WORDS - room) >> pool->wide) {
            passed += (BAG_PAGE_WORDS - room) >> pool->wide;
            page = page->next;
            room = 0;
        }
        entries[i] = entry_at(pool, page->words + room, index - passed);
    }
}
