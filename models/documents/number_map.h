/* A hash table from numbers, which are never negative, to values. A number that is not in it has
 * the value 0. Zeroed, it is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct number_map {
    struct number_slot {
        int64_t number, value; /* the slot is free if the value is 0 */
    } * slots;
    size_t size, count; /* the size is 0 or a power of two */
};

void number_map_finish(struct number_map *map);
int64_t number_map_get(const struct number_map *map, int64_t number);
void number_map_set(struct number_map *map, int64_t number, int64_t value);
