/* An ordered map from keys to pointers: sorted blocks under a sorted index, so that a lookup is two
 * searches and a change moves little. Zeroed, it is empty. */
#pragma once

#include "models/chunks/key_search.h"

enum { KEY_MAP_BLOCK_BITS = 7, KEY_MAP_BLOCK = 1 << KEY_MAP_BLOCK_BITS };

/* A map's only block starts small, as each collection has a map for each shard. */
struct key_map_block {
    uint32_t count, capacity; /* the second is a power of two, and above the first */
    void **values;            /* they follow the keys */
    shardsim_key keys[];
};

/* Ready answers, for a map that is asked far more often than it changes. The keys are cut into
 * equal slices by their top bits, and the last slice has all the higher ones. */
struct key_guide {
    int shift;
    uint64_t last;
    void *floors[]; /* of each slice's keys; NULL where those differ */
};

struct key_map {
    size_t block_count;
    uint64_t high_bits; /* of any key that it has held */
    shardsim_key *firsts;
    struct key_map_block **blocks;
    struct key_guide *guide; /* or NULL */
    size_t unguided;         /* keys looked up in bulk since the last change */
};

void key_map_finish(struct key_map *map);

/* The key is not in the map yet. */
void key_map_insert(struct key_map *map, shardsim_key key, void *value);

/* The key is in the map. */
void key_map_remove(struct key_map *map, shardsim_key key);

/* The value of the first key that is not below `key`; NULL if there is none. */
void *key_map_ceiling(const struct key_map *map, shardsim_key key);

/* key_map_floor for many keys at once, which is several times as fast. */
void key_map_floors(struct key_map *map, const shardsim_key *keys, size_t count, void **values);

static inline void *key_map_floor_as(const struct key_map *map, shardsim_key key, bool narrow)
{
    const struct key_map_block *block =
        map->blocks[key_search_as(map->firsts, map->block_count, key, narrow)];
    return block->values[key_search_as(block->keys, block->count, key, narrow)];
}

/* The value of the last key that is not above `key`. There is one. */
static inline void *key_map_floor(const struct key_map *map, shardsim_key key)
{
    return map->high_bits | (uint64_t)(key >> 64) ? key_map_floor_as(map, key, false)
                                                  : key_map_floor_as(map, key, true);
}
