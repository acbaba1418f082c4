#include "report/plan/ranges.h"

#include "report/reading.h"
#include "study/json/extended.h"

#include <string.h>

static int compare_keys(json_t *a, const json_t *b)
{
    struct arena scratch = {0};
    int order = 0;
    for (void *at = json_object_iter(a); at && !order; at = json_object_iter_next(a, at)) {
        struct value left = {0}, right = {0};
        value_from_json(json_object_iter_value(at), &scratch, &left, &(struct error){0});
        value_from_json(json_object_get(b, json_object_iter_key(at)), &scratch, &right,
                        &(struct error){0});
        order = value_compare(&left, &right);
    }
    arena_finish(&scratch);
    return order;
}

struct cursor {
    const json_t *chunks;
    size_t next;
    const char *shard; /* of the chunk before that */
};

static json_t *next_min(const struct cursor *cursor)
{
    return read_value(json_array_get(cursor->chunks, cursor->next), "min");
}

/* Several chunks may start at one key, where no value can be made up between two real ones. */
static bool pass(struct cursor *cursor, json_t *min)
{
    size_t first = cursor->next;
    while (next_min(cursor) &&
           (json_equal(next_min(cursor), min) || !compare_keys(next_min(cursor), min))) {
        cursor->shard = read_text(json_array_get(cursor->chunks, cursor->next++), "shard");
    }
    return cursor->next > first;
}

struct plan_ranges plan_ranges_between(const json_t *first, const json_t *last, struct arena *arena)
{
    struct cursor before = {first, 0, ""}, after = {last, 0, ""};
    struct plan_ranges ranges = {
        .items = arena_allocate(arena, json_array_size(first) + json_array_size(last),
                                sizeof *ranges.items)};
    while (next_min(&before) || next_min(&after)) {
        json_t *old = next_min(&before), *new = next_min(&after);
        json_t *min = !new || (old && compare_keys(old, new) <= 0) ? old : new;
        struct plan_range *range = &ranges.items[ranges.count++];
        *range = (struct plan_range){.min = min};
        range->was_cut = pass(&before, min);
        range->is_cut = pass(&after, min);
        range->on = before.shard;
        range->to = after.shard;
        ranges.splits += !range->was_cut;
        ranges.moves += strcmp(range->on, range->to) != 0;
    }
    return ranges;
}
