#include "data/queries/update.h"

#include "data/queries/operators.h"
#include "data/queries/pipeline.h"
#include "data/queries/shape.h"
#include "models/workload/paths.h"

/* A tree in which each step takes one more bit of the digest. */
struct known_write {
    uint64_t digest;
    struct replay_write write;
    struct known_write *next[2];
};

struct growing_list {
    const char **paths;
    size_t count, capacity;
};

struct reading {
    const struct filter_reader *reader;
    struct replay_clause clause; /* has the filter's exact values */
    struct pool scratch;
    struct growing_list changed, removed, kept, held, strings;
    bool drops_others;
};

static void add_path(struct reading *reading, struct growing_list *list, const char *path)
{
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 8;
        const char **paths = pool_allocate(&reading->scratch, list->capacity * sizeof *paths);
        list->paths = list->count ? memcpy(paths, list->paths, list->count * sizeof *paths) : paths;
    }
    list->paths[list->count++] = path;
}

static const char *join_path(struct reading *reading, const char *outer, const char *name)
{
    return *outer ? arena_format(reading->scratch.arena, "%s.%s", outer, name) : name;
}

/* Compares what the filter gives a path with what the update does, which is NULL if it removes it.
 */
static void compare_values(struct reading *reading, const char *path, const struct value *before,
                           const struct value *after)
{
    if (after ? !value_compare(before, after) : before->type == VALUE_NULL) {
        add_path(reading, &reading->kept, path);
        return;
    }
    add_path(reading, &reading->changed, path);
    for (size_t i = 0; after && before->type == VALUE_OBJECT && i < before->length; i++) {
        const struct member *member = &before->members[i];
        const char *inner = join_path(reading, path, member->name);
        compare_values(reading, inner, &member->value, value_inside(after, inner + strlen(path)));
    }
}

/* Notes which of the filter's values survive when the path gets that value, or is removed. */
static void compare_with_filter(struct reading *reading, const char *path,
                                const bson_iter_t *element)
{
    for (size_t i = 0; i < reading->clause.condition_count; i++) {
        const struct replay_condition *condition = &reading->clause.conditions[i];
        const char *field = reading->reader->fields[condition->field];
        if (!condition->exact || !paths_overlap(field, path)) {
            continue;
        }
        struct value value = {.type = VALUE_NULL};
        if (element) {
            value_from_bson(element, &reading->scratch, &value);
        }
        if (path_within(field, path)) {
            compare_values(reading, field, condition->exact,
                           value_inside(&value, field + strlen(path)));
        } else if (value_inside(condition->exact, path + strlen(field))) {
            compare_values(reading, path, value_inside(condition->exact, path + strlen(field)),
                           &value);
        }
    }
}

static void read_operators(struct reading *reading, const bson_iter_t *update)
{
    bson_iter_t group, member;
    for (element_enter(update, &group); bson_iter_next(&group);) {
        const char *name = bson_iter_key(&group);
        bool entered = strcmp(name, "$setOnInsert") != 0 && element_enter(&group, &member);
        while (entered && bson_iter_next(&member)) {
            const char *path = bson_iter_key(&member);
            add_path(reading, &reading->changed, path);
            if (!strcmp(name, "$unset") || !strcmp(name, "$rename")) {
                add_path(reading, &reading->removed, path);
            }
            if (!strcmp(name, "$set") || !strcmp(name, "$min") || !strcmp(name, "$max")) {
                compare_with_filter(reading, path, &member);
            } else if (!strcmp(name, "$rename") && BSON_ITER_HOLDS_UTF8(&member)) {
                add_path(reading, &reading->changed, bson_iter_utf8(&member, NULL));
            }
        }
    }
}

static bool has_subfields(const bson_iter_t *member)
{
    return BSON_ITER_HOLDS_DOCUMENT(member) && element_count(member) && !operators_are(member);
}

static void hold_leaves(struct reading *reading, const char *outer, const bson_iter_t *document)
{
    bson_iter_t member;
    for (element_enter(document, &member); bson_iter_next(&member);) {
        const char *path = join_path(reading, outer, bson_iter_key(&member));
        if (has_subfields(&member)) {
            hold_leaves(reading, path, &member);
        } else {
            add_path(reading, &reading->held, path);
        }
        if (BSON_ITER_HOLDS_UTF8(&member)) {
            add_path(reading, &reading->strings, path);
        }
    }
}

/* A field that the filter does not give is taken to be written back as it was read. */
static void read_replacement(struct reading *reading, const bson_iter_t *document)
{
    reading->drops_others = true;
    hold_leaves(reading, "", document);
    bson_iter_t member;
    for (element_enter(document, &member); bson_iter_next(&member);) {
        compare_with_filter(reading, bson_iter_key(&member), &member);
    }
}

/* The members of a $set or $project stage. */
static void read_assignments(struct reading *reading, const char *outer, const bson_iter_t *members,
                             bool projects)
{
    bson_iter_t member, literal;
    for (bool entered = element_enter(members, &member); entered && bson_iter_next(&member);) {
        const char *path = join_path(reading, outer, bson_iter_key(&member));
        const char *text = BSON_ITER_HOLDS_UTF8(&member) ? bson_iter_utf8(&member, NULL) : "";
        bool flag = projects && (BSON_ITER_HOLDS_NUMBER(&member) || BSON_ITER_HOLDS_BOOL(&member));
        if (has_subfields(&member)) {
            read_assignments(reading, path, &member, projects);
        } else if (flag ? bson_iter_as_bool(&member) : *text == '$' && !strcmp(text + 1, path)) {
            add_path(reading, &reading->held, path);
        } else {
            add_path(reading, &reading->changed, path);
            bool wrapped = element_find(&member, "$literal", &literal);
            compare_with_filter(reading, path, flag ? NULL : wrapped ? &literal : &member);
        }
    }
}

static void read_removals(struct reading *reading, const bson_iter_t *paths)
{
    bson_iter_t item;
    if (BSON_ITER_HOLDS_UTF8(paths)) {
        add_path(reading, &reading->changed, bson_iter_utf8(paths, NULL));
        add_path(reading, &reading->removed, bson_iter_utf8(paths, NULL));
    }
    for (bool entered = element_enter(paths, &item); entered && bson_iter_next(&item);) {
        read_removals(reading, &item);
    }
}

/* Of a $mergeObjects, only what comes after the old document overrides it. */
static void read_new_root(struct reading *reading, const bson_iter_t *root)
{
    bson_iter_t merged, item;
    if (has_subfields(root)) {
        reading->drops_others = true;
        read_assignments(reading, "", root, false);
    } else if (element_find(root, "$mergeObjects", &merged) && element_enter(&merged, &item)) {
        for (bool overrides = false; bson_iter_next(&item);
             overrides |= BSON_ITER_HOLDS_UTF8(&item)) {
            if (overrides && has_subfields(&item)) {
                read_assignments(reading, "", &item, false);
            }
        }
    }
}

static void read_stages(struct reading *reading, const bson_iter_t *pipeline)
{
    bson_iter_t stage, body;
    for (element_enter(pipeline, &stage); bson_iter_next(&stage);) {
        if (element_find(&stage, "$set", &body) || element_find(&stage, "$addFields", &body)) {
            read_assignments(reading, "", &body, false);
        } else if (element_find(&stage, "$project", &body)) {
            reading->drops_others |= projection_includes(&body);
            read_assignments(reading, "", &body, true);
        } else if (element_find(&stage, "$unset", &body)) {
            read_removals(reading, &body);
        } else if (element_find(&stage, "$replaceWith", &body) ||
                   element_find(&stage, "$replaceRoot.newRoot", &body)) {
            read_new_root(reading, &body);
        }
    }
}

static uint64_t stir_text(uint64_t digest, const char *text)
{
    return value_digest(&(struct value){VALUE_STRING, (uint32_t)strlen(text),
                                        .integer = (int64_t)digest, .bytes = text});
}

static uint64_t stir_list(uint64_t digest, const struct growing_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        digest = stir_text(digest, list->paths[i]);
    }
    return stir_text(digest, "");
}

static struct path_list keep_list(const struct growing_list *list, struct pool *pool)
{
    const char **paths = pool_allocate(pool, list->count * sizeof *paths);
    for (size_t i = 0; i < list->count; i++) {
        paths[i] = pool_text(pool, list->paths[i]);
    }
    return (struct path_list){paths, list->count};
}

static const struct replay_write *
share_write(struct filter_reader *reader, const struct reading *reading, struct replay_write write)
{
    uint64_t flags = write.style << 3 | write.multi << 2 | write.upsert << 1 | write.drops_others;
    uint64_t digest = stir_list(stir_text(flags, write.shape), &reading->changed);
    digest = stir_list(stir_list(digest, &reading->kept), &reading->held);
    digest = stir_list(stir_list(digest, &reading->removed), &reading->strings);
    struct known_write **slot = &reader->writes;
    for (uint64_t bits = digest; *slot && (*slot)->digest != digest; bits >>= 1) {
        slot = &(*slot)->next[bits & 1];
    }
    if (!*slot) {
        write.shape = pool_text(reader->pool, write.shape);
        write.changed = keep_list(&reading->changed, reader->pool);
        write.kept = keep_list(&reading->kept, reader->pool);
        write.held = keep_list(&reading->held, reader->pool);
        write.strings = keep_list(&reading->strings, reader->pool);
        write.removed = keep_list(&reading->removed, reader->pool);
        *slot = pool_copy(reader->pool, &(struct known_write){digest, write, {0}}, sizeof **slot);
    }
    return &(*slot)->write;
}

const struct replay_write *update_read(struct filter_reader *reader,
                                       const struct replay_operation *operation,
                                       struct replay_write write, const bson_iter_t *filter,
                                       const bson_iter_t *update)
{
    struct arena arena = {0};
    struct reading reading = {
        reader, operation->clause_count ? *operation->clauses : (struct replay_clause){0},
        .scratch.arena = &arena};
    if (update && BSON_ITER_HOLDS_ARRAY(update)) {
        write.style = UPDATE_PIPELINE;
        read_stages(&reading, update);
    } else if (update && operators_are(update)) {
        write.style = UPDATE_OPERATORS;
        read_operators(&reading, update);
    } else if (update && BSON_ITER_HOLDS_DOCUMENT(update)) {
        write.style = UPDATE_REPLACEMENT;
        read_replacement(&reading, update);
    } else if (operation->kind == OPERATION_UPDATE) { /* The log has lost it. */
        write.style = UPDATE_OPERATORS;
    }
    struct shape shape;
    shape_of_write(&shape, operation->command, &write, filter, update);
    write.shape = shape.text;
    write.drops_others = reading.drops_others;
    const struct replay_write *shared = share_write(reader, &reading, write);
    arena_finish(&arena);
    return shared;
}
