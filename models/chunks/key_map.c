#include "models/chunks/key_map.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { GUIDED_AT_ONCE = 256 };

/* Opens or closes a gap at `at` in an array of `count` items. */
#define OPEN_GAP(array, count, at)                                                                 \
    memmove((array) + (at) + 1, (array) + (at), ((count) - (at)) * sizeof *(array))
#define CLOSE_GAP(array, count, at)                                                                \
    memmove((array) + (at), (array) + (at) + 1, ((count) - (at)-1) * sizeof *(array))

void key_map_finish(struct key_map *map)
{
    for (size_t i = 0; i < map->block_count; i++) {
        free(map->blocks[i]);
    }
    free(map->blocks);
    free(map->firsts);
    free(map->guide);
}

static void drop_guide(struct key_map *map)
{
    free(map->guide);
    map->guide = NULL;
    map->unguided = 0;
}

/* Spare places hold the highest key, so that searches of several blocks can step together. */
static void shorten(struct key_map_block *block, uint32_t count)
{
    block->count = count;
    memset(block->keys + count, 0xff, (block->capacity - count) * sizeof *block->keys);
}

/* A new block with the entries of another from index `first` on. */
static struct key_map_block *copy_block(const struct key_map_block *from, uint32_t first,
                                        uint32_t capacity)
{
    struct key_map_block *block =
        memory_allocate(1, sizeof *block + capacity * (sizeof *block->keys + sizeof(void *)));
    block->capacity = capacity;
    block->values = (void **)(block->keys + capacity);
    shorten(block, from->count - first);
    for (uint32_t i = 0; i < block->count; i++) {
        block->keys[i] = from->keys[first + i];
        block->values[i] = from->values[first + i];
    }
    return block;
}

static void add_block(struct key_map *map, size_t at, struct key_map_block *block)
{
    map->firsts = memory_resize(map->firsts, map->block_count + 1, sizeof *map->firsts);
    map->blocks = memory_resize(map->blocks, map->block_count + 1, sizeof *map->blocks);
    OPEN_GAP(map->firsts, map->block_count, at);
    OPEN_GAP(map->blocks, map->block_count, at);
    map->block_count++;
    map->firsts[at] = block->keys[0];
    map->blocks[at] = block;
}

/* Doubles a full block that is small, and halves one that is not. */
static void make_room(struct key_map *map, size_t index)
{
    struct key_map_block *full = map->blocks[index];
    if (full->capacity < KEY_MAP_BLOCK) {
        map->blocks[index] = copy_block(full, 0, 2 * full->capacity);
        free(full);
    } else {
        add_block(map, index + 1, copy_block(full, KEY_MAP_BLOCK / 2, KEY_MAP_BLOCK));
        shorten(full, KEY_MAP_BLOCK / 2);
    }
}

/* How many of the block's keys are below `key`. */
static size_t count_below(const struct key_map_block *block, shardsim_key key)
{
    size_t at = key_search(block->keys, block->count, key);
    return at + (block->count && block->keys[at] < key);
}

void key_map_insert(struct key_map *map, shardsim_key key, void *value)
{
    drop_guide(map);
    if (!map->block_count) {
        add_block(map, 0, copy_block(&(struct key_map_block){0}, 0, 2));
    }
    size_t index = key_search(map->firsts, map->block_count, key);
    struct key_map_block *block = map->blocks[index];
    size_t at = count_below(block, key);
    OPEN_GAP(block->keys, block->count, at);
    OPEN_GAP(block->values, block->count, at);
    block->keys[at] = key;
    block->values[at] = value;
    map->high_bits |= (uint64_t)(key >> 64);
    map->firsts[index] = block->keys[0];
    if (++block->count == block->capacity) {
        make_room(map, index);
    }
}

void key_map_remove(struct key_map *map, shardsim_key key)
{
    drop_guide(map);
    size_t index = key_search(map->firsts, map->block_count, key);
    struct key_map_block *block = map->blocks[index];
    size_t at = count_below(block, key);
    CLOSE_GAP(block->keys, block->count, at);
    CLOSE_GAP(block->values, block->count, at);
    map->firsts[index] = block->keys[0];
    shorten(block, block->count - 1);
    if (block->count == 0) {
        free(block);
        CLOSE_GAP(map->firsts, map->block_count, index);
        CLOSE_GAP(map->blocks, map->block_count, index);
        map->block_count--;
    }
}

void *key_map_ceiling(const struct key_map *map, shardsim_key key)
{
    if (!map->block_count) {
        return NULL;
    }
    size_t index = key_search(map->firsts, map->block_count, key);
    size_t at = count_below(map->blocks[index], key);
    if (at < map->blocks[index]->count) {
        return map->blocks[index]->values[at];
    }
    return index + 1 < map->block_count ? map->blocks[index + 1]->values[0] : NULL;
}

ALWAYS_INLINE void floors_of_group(const struct key_map *map, const shardsim_key *keys,
                                   void **values, bool narrow)
{
    size_t indexes[KEY_SEARCH_GROUP];
    if (map->block_count == 1) {
        key_search_group(map->blocks[0]->keys, map->blocks[0]->count, keys, narrow, indexes);
        void *const *found = map->blocks[0]->values;
        for (size_t i = 0; i < KEY_SEARCH_GROUP; i++) {
            values[i] = found[indexes[i]];
        }
        return;
    }
    const shardsim_key *bases[KEY_SEARCH_GROUP];
    key_search_group(map->firsts, map->block_count, keys, narrow, indexes);
    for (size_t i = 0; i < KEY_SEARCH_GROUP; i++) {
        bases[i] = map->blocks[indexes[i]]->keys;
    }
    for (size_t half = KEY_MAP_BLOCK / 2; half; half /= 2) {
        for (size_t i = 0; i < KEY_SEARCH_GROUP; i++) {
            bases[i] = key_search_step(bases[i], half, keys[i], narrow);
        }
    }
    for (size_t i = 0; i < KEY_SEARCH_GROUP; i++) {
        const struct key_map_block *block = map->blocks[indexes[i]];
        values[i] = block->values[min64(bases[i] - block->keys, (int64_t)block->count - 1)];
    }
}

/* The last group may overlap the one before. */
ALWAYS_INLINE void search_floors(const struct key_map *map, const shardsim_key *keys, size_t count,
                                 void **values, bool narrow)
{
    for (size_t i = 0; count < KEY_SEARCH_GROUP && i < count; i++) {
        values[i] = key_map_floor_as(map, keys[i], narrow);
    }
    for (size_t done = 0; count >= KEY_SEARCH_GROUP && done < count; done += KEY_SEARCH_GROUP) {
        size_t first = done + KEY_SEARCH_GROUP < count ? done : count - KEY_SEARCH_GROUP;
        floors_of_group(map, keys + first, values + first, narrow);
    }
}

/* A guide is made once the searches that it would have spared have cost more than making it. */
static void consider_guide(struct key_map *map, size_t asked)
{
    enum { SLICES_PER_KEY_BITS = 4, GUIDED_BLOCKS_MAX = 16, ASKED_PER_SLICE = 8 };
    const struct key_map_block *top = map->blocks[map->block_count - 1];
    int bits = bit_width(map->block_count * map->blocks[0]->count) + SLICES_PER_KEY_BITS;
    map->unguided += asked;
    if (map->block_count > GUIDED_BLOCKS_MAX || map->firsts[0] > 0 ||
        map->unguided >> bits < ASKED_PER_SLICE) {
        return;
    }
    uint64_t highest = (uint64_t)top->keys[top->count - 1];
    int shift = (int)max64(0, bit_width(highest) - bits);
    uint64_t last = (highest >> shift) + 1;
    struct key_guide *guide = memory_allocate(1, sizeof *guide + (last + 1) * sizeof(void *));
    *guide = (struct key_guide){shift, last};
    for (uint64_t slice = 0; slice <= last; slice++) {
        void *floor = key_map_floor(map, (shardsim_key)slice << shift);
        bool whole = floor == key_map_floor(map, ((shardsim_key)(slice + 1) << shift) - 1);
        guide->floors[slice] = whole ? floor : NULL;
    }
    map->guide = guide;
}

ALWAYS_INLINE void guide_floors(const struct key_map *map, const shardsim_key *keys, size_t count,
                                void **values)
{
    const struct key_guide *guide = map->guide;
    int shift = guide->shift;
    uint64_t last = guide->last;
    size_t strays[GUIDED_AT_ONCE], stray_count = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint64_t slice = (uint64_t)keys[i] >> shift;
        values[i] = guide->floors[slice < last ? slice : last];
        strays[stray_count] = i;
        stray_count += !values[i];
    }
    shardsim_key stray_keys[GUIDED_AT_ONCE];
    void *found[GUIDED_AT_ONCE];
    for (size_t i = 0; i < stray_count; i++) {
        stray_keys[i] = keys[strays[i]];
    }
    search_floors(map, stray_keys, stray_count, found, true);
    for (size_t i = 0; i < stray_count; i++) {
        values[strays[i]] = found[i];
    }
}

FOR_EACH_PROCESSOR void key_map_floors(struct key_map *map, const shardsim_key *keys, size_t count,
                                       void **values)
{
    uint64_t high_bits = map->high_bits;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        high_bits |= (uint64_t)(keys[i] >> 64);
    }
    if (high_bits) {
        search_floors(map, keys, count, values, false);
    } else if (!map->guide) {
        search_floors(map, keys, count, values, true);
        consider_guide(map, count);
    } else {
        for (size_t done = 0; done < count; done += GUIDED_AT_ONCE) {
            guide_floors(map, keys + done, (size_t)min64(GUIDED_AT_ONCE, (int64_t)(count - done)),
                         values + done);
        }
    }
}
