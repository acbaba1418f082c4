#include "data/columns/column.h"

#include <math.h>
#include <stdlib.h>

/* Of an open-addressed table of the values seen so far. */
struct column_slot {
    uint32_t digest;
    uint32_t number; /* the value's index plus one; 0 if the slot is free */
};

void column_init(struct column *column, const char *name)
{
    *column = (struct column){.slot_count = 16, .pool.arena = &column->arena};
    column->slots = memory_allocate(column->slot_count, sizeof *column->slots);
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

static void double_slots(struct column *column)
{
    size_t mask = 2 * column->slot_count - 1;
    struct column_slot *slots = memory_allocate(mask + 1, sizeof *slots);
    for (size_t i = 0; i < column->slot_count; i++) {
        if (column->slots[i].number) {
            size_t place = column->slots[i].digest & mask;
            while (slots[place].number) {
                place = (place + 1) & mask;
            }
            slots[place] = column->slots[i];
        }
    }
    free(column->slots);
    column->slots = slots;
    column->slot_count = mask + 1;
}

static uint32_t intern(struct column *column, const struct value *value)
{
    uint32_t digest = (uint32_t)value_digest(value);
    size_t mask = column->slot_count - 1;
    size_t place = digest & mask;
    for (; column->slots[place].number; place = (place + 1) & mask) {
        struct column_slot slot = column->slots[place];
        if (slot.digest == digest && !value_compare(&column->values[slot.number - 1], value)) {
            return slot.number - 1;
        }
    }
    column->values = memory_reserve(column->values, &column->value_capacity,
                                    column->value_count + 1, sizeof *column->values);
    column->values[column->value_count++] = value_keep(*value, &column->pool);
    column->slots[place] = (struct column_slot){digest, (uint32_t)column->value_count};
    if (2 * column->value_count > column->slot_count) {
        double_slots(column);
    }
    return (uint32_t)column->value_count - 1;
}

void column_add(struct column *column, const struct value *value)
{
    column->rows = memory_reserve(column->rows, &column->row_capacity, column->row_count + 1,
                                  sizeof *column->rows);
    column->rows[column->row_count++] = intern(column, value);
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

void column_sort(struct column *column)
{
    free(column->slots);
    column->slots = NULL;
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

    column->below = memory_allocate(count + 1, sizeof *column->below);
    for (size_t row = 0; row < column->row_count; row++) {
        column->rows[row] = places[column->rows[row]];
        column->below[column->rows[row] + 1]++;
    }
    for (size_t i = 0; i < count; i++) {
        column->below[i + 1] += column->below[i];
    }
    free(places);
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
