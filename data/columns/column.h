/* One field of every document in a file: its distinct values, and which of them each row has. */
#pragma once

#include "data/values.h"

/* Why a field may be unfit for a shard key. */
enum flaw {
    FLAW_MISSING,
    FLAW_ARRAY, /* in the field or on the way to it; the column has the first element */
    FLAW_TYPE,  /* such as undefined */
    FLAW_KINDS,
};

struct column {
    const char *name;
    const char *namesake; /* a part of it that the first document has in another letter case */
    uint32_t *rows;       /* an index into `values` for each document; a missing field is null */
    size_t row_count;
    struct value *values; /* in MongoDB's order, once the column is sorted */
    size_t value_count;
    uint32_t *below; /* once sorted: how many rows have a lower value; one more than the values */

    struct {
        int64_t count, first_place;
    } flaws[FLAW_KINDS];

    size_t row_capacity, value_capacity;
    struct value offered;
    uint32_t offered_digest;
    struct column_slot *slots;
    size_t slot_count;
    struct arena arena;
    struct pool pool;
};

/* The column must not move afterwards. */
void column_init(struct column *column, const char *name);
void column_finish(struct column *column);

/* A row is added in two steps, so that all of a document's columns wait for memory at once. The
 * value must last until the second, which copies it if it is new. */
void column_offer(struct column *column, const struct value *value);
void column_commit(struct column *column);
void column_note_flaw(struct column *column, enum flaw flaw, int64_t place);

/* Ends the adding. */
void column_sort(struct column *column);

/* The first of a sorted column's values that is not below this one; value_count if none is. */
size_t column_index_from(const struct column *column, const struct value *value);

static inline uint32_t column_frequency(const struct column *column, size_t value)
{
    return column->below[value + 1] - column->below[value];
}

static inline bool column_is_absent(const struct column *column)
{
    return column->flaws[FLAW_MISSING].count == (int64_t)column->row_count;
}
