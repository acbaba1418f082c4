/* A load keeps its kinds of operation in the order of their collections, so that each collection
 * finds its own without looking through those of all the others. */
#pragma once

#include "models/scenario.h"

/* Indexes into the load's operations, from `first` up to but without `end`. */
struct operation_span {
    size_t first, end;
};

static inline size_t load_operations_before(const struct load_spec *load, size_t collection)
{
    size_t low = 0;
    for (size_t high = load->operation_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (load->operations[middle].collection < collection) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static inline struct operation_span load_operations_on(const struct load_spec *load,
                                                       size_t collection)
{
    return (struct operation_span){load_operations_before(load, collection),
                                   load_operations_before(load, collection + 1)};
}

/* What the load replays on the collection; NULL if nothing. */
static inline const struct replay_part *load_part_on(const struct load_spec *load,
                                                     size_t collection)
{
    uint32_t number = load->part_count ? load->part_numbers[collection] : 0;
    return number ? &load->parts[number - 1] : NULL;
}

/* What one kind of operation adds to the load's `request_size`. */
static inline double operation_size(const struct operation_spec *spec)
{
    return spec->share * (spec->kind == OPERATION_INSERT ? (double)spec->batch : 1);
}
