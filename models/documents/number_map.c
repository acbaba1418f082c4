#include "models/documents/number_map.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "sim/random.h"

#include <stdlib.h>

enum { SPARSE_SIZE = 2048 };

void number_map_finish(struct number_map *map)
{
    free(map->slots);
}

/* The number's slot, or the free one that it would take. */
static inline struct number_slot *find(const struct number_map *map, int64_t number)
{
    size_t place = random_below((uint64_t)number * RANDOM_STRIDE, map->size);
    while (map->slots[place].value && map->slots[place].number != number) {
        place = (place + 1) & (map->size - 1);
    }
    return &map->slots[place];
}

int64_t number_map_get(const struct number_map *map, int64_t number)
{
    return map->count ? find(map, number)->value : 0;
}

OUT_OF_LINE void enlarge(struct number_map *map)
{
    struct number_map old = *map;
    map->size = old.size ? 2 * old.size : 16;
    map->slots = memory_allocate(map->size, sizeof *map->slots);
    for (size_t i = 0; i < old.size; i++) {
        if (old.slots[i].value) {
            *find(map, old.slots[i].number) = old.slots[i];
        }
    }
    free(old.slots);
}

/* A freed slot would hide those that were pushed past it, so they are placed again. */
OUT_OF_LINE void close_gap(struct number_map *map, size_t place)
{
    while (map->slots[place = (place + 1) & (map->size - 1)].value) {
        struct number_slot moved = map->slots[place];
        map->slots[place].value = 0;
        *find(map, moved.number) = moved;
    }
}

void number_map_set(struct number_map *map, int64_t number, int64_t value)
{
    /* A small table can afford to be sparse, which spares it most collisions. */
    if ((map->size < SPARSE_SIZE ? 8 : 2) * map->count >= map->size) {
        enlarge(map);
    }
    struct number_slot *slot = find(map, number);
    map->count = map->count + (value != 0) - (slot->value != 0);
    *slot = (struct number_slot){number, value};
    size_t place = (size_t)(slot - map->slots);
    if (!value && map->slots[(place + 1) & (map->size - 1)].value) {
        close_gap(map, place);
    }
}
