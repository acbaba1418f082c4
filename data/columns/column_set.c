#include "data/columns/column_set.h"

#include <stdlib.h>
#include <strings.h>

enum { ID_ELEMENT_BYTES = 17 }; /* the type, "_id" with its zero, and an ObjectId */

/* One step of the dotted paths, which form a tree. */
struct path_node {
    const char *name;
    size_t name_length;
    struct column *column; /* if a path ends here */
    struct path_node *children, *sibling;
};

struct walk {
    size_t row;
    int64_t place;
    struct pool pool;
};

static struct path_node *find_node(struct path_node *node, const char *name, size_t length)
{
    while (node && (node->name_length != length || memcmp(node->name, name, length) != 0)) {
        node = node->sibling;
    }
    return node;
}

struct column *column_set_keep(struct column_set *set, const char *field)
{
    size_t index = column_set_index(set, field);
    if (index < set->column_count) {
        return set->columns[index];
    }
    set->columns =
        memory_reserve(set->columns, &set->column_capacity, index + 1, sizeof *set->columns);
    struct column *column = arena_allocate(&set->arena, 1, sizeof *column);
    column_init(column, field);
    set->columns[set->column_count++] = column;
    struct path_node **level = &set->paths;
    for (const char *name = column->name;; name++) {
        size_t length = strcspn(name, ".");
        struct path_node *node = find_node(*level, name, length);
        if (!node) {
            node = arena_allocate(&set->arena, 1, sizeof *node);
            *node = (struct path_node){.name = name, .name_length = length, .sibling = *level};
            *level = node;
        }
        level = &node->children;
        name += length;
        if (!*name) {
            node->column = column;
            return column;
        }
    }
}

void column_set_init(struct column_set *set, const char *const *fields, size_t field_count)
{
    *set = (struct column_set){0};
    column_set_keep(set, "_id");
    for (size_t i = 0; i < field_count; i++) {
        column_set_keep(set, fields[i]);
    }
    set->named_count = set->column_count;
}

void column_set_finish(struct column_set *set)
{
    for (size_t i = 0; i < set->column_count; i++) {
        column_finish(set->columns[i]);
    }
    free(set->columns);
    free(set->sizes);
    arena_finish(&set->arena);
}

size_t column_set_index(const struct column_set *set, const char *field)
{
    size_t index = 0;
    while (index < set->column_count && strcmp(set->columns[index]->name, field) != 0) {
        index++;
    }
    return index;
}

bson_oid_t column_set_made_up_id(size_t row)
{
    uint32_t seconds = BSON_UINT32_TO_BE((uint32_t)(1704067200 + row / 1000));
    uint64_t counter = BSON_UINT64_TO_BE((uint64_t)row);
    bson_oid_t id;
    memcpy(id.bytes, &seconds, sizeof seconds);
    memcpy(id.bytes + sizeof seconds, &counter, sizeof counter);
    return id;
}

static void note_array(const struct path_node *node, int64_t place)
{
    if (node->column) {
        column_note_flaw(node->column, FLAW_ARRAY, place);
    }
    for (const struct path_node *child = node->children; child; child = child->sibling) {
        note_array(child, place);
    }
}

static void take_value(struct walk *walk, struct column *column, const bson_iter_t *element)
{
    struct value value;
    if (!value_from_bson(element, &walk->pool, &value)) {
        column_note_flaw(column, FLAW_TYPE, walk->place);
    }
    column_offer(column, &value);
}

static void note_namesake(const struct path_node *level, const char *name)
{
    for (; level; level = level->sibling) {
        if (level->column && strlen(name) == level->name_length &&
            !strncasecmp(level->name, name, level->name_length) &&
            memcmp(level->name, name, level->name_length) != 0) {
            level->column->namesake = pool_text(&level->column->pool, name);
        }
    }
}

static void walk_members(struct walk *walk, struct path_node *level, bson_iter_t *member)
{
    while (bson_iter_next(member)) {
        const struct path_node *node =
            find_node(level, bson_iter_key(member), bson_iter_key_len(member));
        if (!walk->row) {
            note_namesake(level, bson_iter_key(member));
        }
        if (!node) {
            continue;
        }
        bson_iter_t first, inner;
        const bson_iter_t *element = member;
        if (BSON_ITER_HOLDS_ARRAY(member)) {
            note_array(node, walk->place);
            if (!element_enter(member, &first) || !bson_iter_next(&first)) {
                continue;
            }
            element = &first;
        }
        /* Of two members with one name, the first counts, as it does for the server. */
        if (node->column && node->column->row_count == walk->row) {
            take_value(walk, node->column, element);
        }
        if (node->children && element_enter(element, &inner)) {
            walk_members(walk, node->children, &inner);
        }
    }
}

void column_set_add(struct column_set *set, const struct record *record)
{
    struct arena scratch = {0};
    struct walk walk = {set->row_count, record->place, {.arena = &scratch}};
    bson_iter_t member;
    bson_iter_init_from_data(&member, record->bson, record->size);
    walk_members(&walk, set->paths, &member);

    int32_t size = (int32_t)record->size;
    bson_oid_t id;
    if (set->columns[0]->row_count == walk.row) {
        id = column_set_made_up_id(walk.row);
        column_offer(set->columns[0], &(struct value){.type = VALUE_OBJECT_ID,
                                                      .bytes = (const char *)id.bytes,
                                                      .length = sizeof id});
        size += ID_ELEMENT_BYTES;
        set->made_up_ids++;
    }
    for (size_t i = 0; i < set->column_count; i++) {
        if (set->columns[i]->row_count == walk.row) {
            column_note_flaw(set->columns[i], FLAW_MISSING, record->place);
            column_offer(set->columns[i], &(struct value){.type = VALUE_NULL});
        }
        column_commit(set->columns[i]);
    }
    arena_finish(&scratch);
    set->sizes = memory_reserve(set->sizes, &set->size_capacity, walk.row + 1, sizeof *set->sizes);
    set->sizes[set->row_count++] = size;
    set->total_bytes += size;
}
