/* A column is a series of pieces, each opened by a control byte: a whole BSON element without a
 * name, up to 16 Simple-8b words of differences, or a reference document. After a reference, each
 * of its leaves has a series of its own, and their pieces follow in the order in which they are
 * needed. A zero byte ends those series, and another the column. */
#include "data/formats/packed_column.h"

#include "base/memory.h"
#include "data/formats/delta_value.h"
#include "data/formats/records.h"
#include "data/formats/simple8b.h"

enum {
    CONTROL_WORDS = 0x80,         /* plus 16 times the scale, plus the words past the first */
    CONTROL_OLD_REFERENCE = 0xf0, /* in which an array is a leaf */
    CONTROL_REFERENCE = 0xf1,
    CONTROL_ARRAY_REFERENCE = 0xf2,
};

struct series {
    struct simple8b differences;
    struct delta_value last;
};

struct packed_column {
    const char *name;
    const uint8_t *start, *next, *end; /* `start` is the element's, so libbson has room there */
    struct series plain;

    int reference_kind; /* 0 unless a reference is in force */
    const uint8_t *reference;
    size_t reference_size;
    struct series *leaves;
    size_t next_leaf;
};

struct packed_column *packed_column_create(const bson_iter_t *element)
{
    struct packed_column *column = memory_allocate(1, sizeof *column);
    uint32_t size;
    bson_iter_binary(element, NULL, &size, &column->next);
    column->name = bson_iter_key(element);
    column->start = (const uint8_t *)column->name;
    column->end = column->next + size;
    return column;
}

void packed_column_destroy(struct packed_column *column)
{
    if (column) {
        free(column->leaves);
        free(column);
    }
}

static bool read_literal(struct packed_column *column, struct series *series)
{
    bson_iter_t literal;
    if (!bson_iter_init_from_data_at_offset(&literal, column->start,
                                            (size_t)(column->end - column->start),
                                            (uint32_t)(column->next - column->start), 0)) {
        return false;
    }
    column->next = column->start + literal.next_off;
    series->differences = (struct simple8b){0};
    delta_value_reset(&series->last, bson_iter_value(&literal));
    const bson_value_t *value = &series->last.value;
    return (value->value_type != BSON_TYPE_DOCUMENT && value->value_type != BSON_TYPE_ARRAY) ||
           record_is_sound(value->value.v_doc.data, value->value.v_doc.data_len);
}

static bool opens_words(uint8_t control)
{
    return control >= CONTROL_WORDS && control < CONTROL_WORDS + 16 * DELTA_SCALES;
}

static bool read_words(struct packed_column *column, struct series *series)
{
    uint8_t control = *column->next++;
    int count = control % 16 + 1;
    if (column->end - column->next < count * SIMPLE8B_WORD_BYTES) {
        return false;
    }
    series->differences.words = column->next;
    series->differences.word_count = count;
    column->next += count * SIMPLE8B_WORD_BYTES;
    delta_value_rescale(&series->last, (control - CONTROL_WORDS) / 16);
    return true;
}

static enum column_step append_next(struct packed_column *column, struct series *series,
                                    bson_t *out, const char *name)
{
    struct simple8b *differences = &series->differences;
    if (!simple8b_has_more(differences)) {
        if (column->next >= column->end) {
            return STEP_DAMAGED;
        }
        if (!*column->next) {
            return STEP_END;
        }
        if (!(opens_words(*column->next) ? read_words : read_literal)(column, series)) {
            return STEP_DAMAGED;
        }
    }
    if (simple8b_has_more(differences) &&
        !(simple8b_next(differences) &&
          (differences->missing || delta_value_advance(&series->last, differences->number)))) {
        return STEP_DAMAGED;
    }
    /* Until its first literal, a series has no value. */
    if (!differences->missing && series->last.value.value_type) {
        bson_append_value(out, name, -1, &series->last.value);
    }
    return STEP_READ;
}

static bool is_branch(const struct packed_column *column, const bson_iter_t *member)
{
    return BSON_ITER_HOLDS_DOCUMENT(member) ||
           (BSON_ITER_HOLDS_ARRAY(member) && column->reference_kind != CONTROL_OLD_REFERENCE);
}

/* Counts the leaves in `next_leaf`, and starts their series if there is room for them. */
static void start_leaves(struct packed_column *column, bson_iter_t member)
{
    while (bson_iter_next(&member)) {
        bson_iter_t inner;
        if (is_branch(column, &member) && bson_iter_recurse(&member, &inner)) {
            start_leaves(column, inner);
            continue;
        }
        if (column->leaves) {
            delta_value_reset(&column->leaves[column->next_leaf].last, bson_iter_value(&member));
        }
        column->next_leaf++;
    }
}

static bson_iter_t reference_members(const struct packed_column *column)
{
    bson_iter_t members;
    bson_iter_init_from_data(&members, column->reference, column->reference_size);
    return members;
}

static bool read_reference(struct packed_column *column)
{
    column->reference_kind = *column->next++;
    size_t room = (size_t)(column->end - column->next), size = record_size(column->next, room);
    if (size > room || !record_is_sound(column->next, size)) {
        return false;
    }
    column->reference = column->next;
    column->reference_size = size;
    column->next += size;
    column->next_leaf = 0;
    start_leaves(column, reference_members(column));
    size_t count = column->next_leaf;
    column->leaves = memory_allocate(count, sizeof *column->leaves);
    column->next_leaf = 0;
    start_leaves(column, reference_members(column));
    return count > 0;
}

/* A branch whose leaves are all missing is missing too. */
static enum column_step append_branch(struct packed_column *column, bson_iter_t member,
                                      bool is_array, bson_t *out, const char *name)
{
    bson_t members = BSON_INITIALIZER;
    enum column_step step = STEP_READ;
    bool has_members = false;
    while (step == STEP_READ && bson_iter_next(&member)) {
        bson_iter_t inner;
        const char *key = bson_iter_key(&member);
        has_members = true;
        step = is_branch(column, &member) && bson_iter_recurse(&member, &inner)
                   ? append_branch(column, inner, BSON_ITER_HOLDS_ARRAY(&member), &members, key)
                   : append_next(column, &column->leaves[column->next_leaf++], &members, key);
    }
    if (step == STEP_READ && (!has_members || !bson_empty(&members))) {
        bson_value_t value = {.value_type = is_array ? BSON_TYPE_ARRAY : BSON_TYPE_DOCUMENT,
                              .value.v_doc = {(uint8_t *)bson_get_data(&members), members.len}};
        bson_append_value(out, name, -1, &value);
    }
    bson_destroy(&members);
    return step;
}

static bool at_reference(const struct packed_column *column)
{
    return !column->reference_kind && !simple8b_has_more(&column->plain.differences) &&
           column->next < column->end && *column->next >= CONTROL_OLD_REFERENCE &&
           *column->next <= CONTROL_ARRAY_REFERENCE;
}

enum column_step packed_column_next(struct packed_column *column, bson_t *measurement)
{
    while (column->reference_kind || at_reference(column)) {
        if (!column->reference_kind && !read_reference(column)) {
            return STEP_DAMAGED;
        }
        column->next_leaf = 0;
        enum column_step step = append_branch(column, reference_members(column),
                                              column->reference_kind == CONTROL_ARRAY_REFERENCE,
                                              measurement, column->name);
        if (step != STEP_END) {
            return step;
        }
        column->next++;
        column->reference_kind = 0;
        column->plain = (struct series){0};
        free(column->leaves);
        column->leaves = NULL;
    }
    return append_next(column, &column->plain, measurement, column->name);
}
