#include "data/columns/column.h"

#include <math.h>
#include <stdlib.h>

/* Of an open-addressed table of the values seen so far. A column has none as long as its values
 * only rise, as ids and dates often do: then the last is the only one that can recur. */
struct column_slot {
    uint32_t digest;
    uint32_t number; /* the value's index plus one; 0 if the slot is free */
};

void column_init(struct column *column, const char *name)
{
    *column = (struct column){.pool.arena = &column->arena};
    column->name = arena_format(&column->arena, "%s", name);
}

void column_finish(struct column *column)
{
    free(column->rows);
    free(column->values);
    free(column->below);
    free(column->slots);
    arena_finish(&column->arena);
}

static void place_slot(struct column *column, struct column_slot slot)
{
    size_t mask = column->slot_count - 1, place = slot.digest & mask;
    while (column->slots[place].number) {
        place = (place + 1) & mask;
    }
    column->slots[place] = slot;
}

/* Makes the table at most half full, and enters the values that came before there was one. */
static void grow_slots(struct column *column)
{
    struct column_slot *old = column->slots;
    size_t old_count = column->slot_count;
    column->slot_count = 16;
    while (column->slot_count < 2 * column->value_count) {
        column->slot_count *= 2;
    }
    column->slots = memory_allocate(column->slot_count, sizeof *column->slots);
    for (size_t i = 0; i < old_count; i++) {
        if (old[i].number) {
            place_slot(column, old[i]);
        }
    }
    for (uint32_t i = 0; !old && i < column->value_count; i++) {
        place_slot(column, (struct column_slot){(uint32_t)value_digest(&column->values[i]), i + 1});
    }
    free(old);
}

static uint32_t append_value(struct column *column, const struct value *value)
{
    column->values = memory_reserve(column->values, &column->value_capacity,
                                    column->value_count + 1, sizeof *column->values);
    column->values[column->value_count] = value_keep(*value, &column->pool);
    return (uint32_t)column->value_count++;
}

static uint32_t intern(struct column *column, const struct value *value, uint32_t digest)
{
    size_t mask = column->slot_count - 1;
    size_t place = digest & mask;
    for (; column->slots[place].number; place = (place + 1) & mask) {
        struct column_slot slot = column->slots[place];
        if (slot.digest == digest && !value_compare(&column->values[slot.number - 1], value)) {
            return slot.number - 1;
        }
    }
    uint32_t index = append_value(column, value);
    column->slots[place] = (struct column_slot){digest, index + 1};
    if (2 * column->value_count > column->slot_count) {
        grow_slots(column);
    }
    return index;
}

void column_offer(struct column *column, const struct value *value)
{
    column->row_count++;
    column->offered = *value;
    if (!column->slots && column->value_count &&
        value_compare(value, &column->values[column->value_count - 1]) < 0) {
        grow_slots(column);
    }
    if (column->slots) {
        column->offered_digest = (uint32_t)value_digest(value);
        __builtin_prefetch(&column->slots[column->offered_digest & (column->slot_count - 1)]);
    }
}

void column_commit(struct column *column)
{
    const struct value *value = &column->offered;
    size_t count = column->value_count;
    column->rows = memory_reserve(column->rows, &column->row_capacity, column->row_count,
                                  sizeof *column->rows);
    uint32_t *row = &column->rows[column->row_count - 1];
    if (column->slots) {
        *row = intern(column, value, column->offered_digest);
    } else if (count && !value_compare(value, &column->values[count - 1])) {
        *row = (uint32_t)count - 1;
    } else {
        *row = append_value(column, value);
    }
}

void column_note_flaw(struct column *column, enum flaw flaw, int64_t place)
{
    if (!column->flaws[flaw].count++) {
        column->flaws[flaw].first_place = place;
    }
}

/* Most comparisons end at the type and the first bytes, which spares a trip to memory. */
struct sort_entry {
    uint64_t lead;
    int32_t rank;
    uint32_t index;
};

static uint64_t lead_of(const struct value *value)
{
    uint64_t lead = 0;
    if (value->type == VALUE_STRING || value->type == VALUE_OBJECT_ID) {
        memcpy(&lead, value->bytes, BSON_MIN(sizeof lead, value->length));
        return BSON_UINT64_FROM_BE(lead);
    }
    if (value->type == VALUE_INTEGER || value->type == VALUE_REAL || value->type == VALUE_DATE) {
        double number = value->type == VALUE_REAL ? value->real + 0.0 : (double)value->integer;
        memcpy(&lead, &number, sizeof lead);
        return isnan(number) ? 0 : signbit(number) ? ~lead : lead | UINT64_C(1) << 63;
    }
    return 0;
}

static int compare_entries(const void *left, const void *right, void *context)
{
    const struct sort_entry *a = left, *b = right;
    const struct value *values = context;
    if (a->rank != b->rank) {
        return a->rank - b->rank;
    }
    if (a->lead != b->lead) {
        return a->lead < b->lead ? -1 : 1;
    }
    return value_compare(&values[a->index], &values[b->index]);
}

static void sort_values(struct column *column)
{
    size_t count = column->value_count;
    struct sort_entry *entries = memory_allocate(count, sizeof *entries);
    for (uint32_t i = 0; i < count; i++) {
        const struct value *value = &column->values[i];
        entries[i] = (struct sort_entry){lead_of(value), value_rank(value->type), i};
    }
    qsort_r(entries, count, sizeof *entries, compare_entries, column->values);

    struct value *sorted = memory_allocate(count, sizeof *sorted);
    uint32_t *places = memory_allocate(count, sizeof *places);
    for (uint32_t i = 0; i < count; i++) {
        sorted[i] = column->values[entries[i].index];
        places[entries[i].index] = i;
    }
    free(entries);
    free(column->values);
    column->values = sorted;
    for (size_t row = 0; row < column->row_count; row++) {
        column->rows[row] = places[column->rows[row]];
    }
    free(places);
}

void column_sort(struct column *column)
{
    if (column->slots) {
        free(column->slots);
        column->slots = NULL;
        sort_values(column);
    }
    column->below = memory_allocate(column->value_count + 1, sizeof *column->below);
    for (size_t row = 0; row < column->row_count; row++) {
        column->below[column->rows[row] + 1]++;
    }
    for (size_t i = 0; i < column->value_count; i++) {
        column->below[i + 1] += column->below[i];
    }
}

size_t column_index_from(const struct column *column, const struct value *value)
{
    size_t low = 0;
    for (size_t high = column->value_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (value_compare(&column->values[middle], value) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}
