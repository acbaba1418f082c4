#include "study/usage.h"

#include "study/pattern.h"

#include <stdlib.h>
#include <string.h>

enum { SHAPES_MAX = 256, SHAPE_FIELDS_MAX = 4, ASSUMED_INDEXES_MAX = 16 };

/* NULL unless the clause narrows the field to some values or ranges. */
static const struct replay_condition *
condition_on(const struct replay *log, const struct replay_clause *clause, const char *field)
{
    for (size_t i = 0; i < clause->condition_count; i++) {
        const struct replay_condition *condition = &clause->conditions[i];
        if (!condition->broad && !strcmp(log->fields[condition->field], field)) {
            return condition;
        }
    }
    return NULL;
}

struct reach_counts usage_reach(const struct keyed_log *keyed)
{
    struct reach_counts counts = {0};
    for (size_t i = 0; i < keyed->log->operation_count; i++) {
        const struct replay_operation *operation = &keyed->log->operations[i];
        int64_t *reaches = operation->kind == OPERATION_QUERY ? counts.reads : counts.writes;
        if (operation->kind != OPERATION_INSERT) {
            reaches[key_filter_reach(keyed, operation)]++;
        }
    }
    return counts;
}

double reach_share(const struct reach_counts *counts, enum reach reach)
{
    int64_t total = 0;
    for (size_t i = 0; i < REACHES; i++) {
        total += counts->reads[i] + counts->writes[i];
    }
    return total ? (double)(counts->reads[reach] + counts->writes[reach]) / (double)total : 0;
}

struct field_usage usage_of_field(const struct replay *log, const char *field, const char *beside)
{
    struct field_usage usage = {0};
    double filtered = (double)(log->total - log->inserted);
    for (size_t i = 0; i < log->operation_count; i++) {
        const struct replay_operation *operation = &log->operations[i];
        for (size_t j = 0; j < operation->clause_count; j++) {
            const struct replay_clause *clause = &operation->clauses[j];
            if (operation->kind == OPERATION_INSERT ||
                (beside && !condition_on(log, clause, beside))) {
                continue;
            }
            const struct replay_condition *condition = condition_on(log, clause, field);
            double weight = 1 / (filtered * (double)operation->clause_count);
            usage.equality += weight * (condition && condition->equality);
            usage.bounded += weight * (condition != NULL);
            usage.sorted += weight * (operation->sort && !strcmp(operation->sort, field));
        }
    }
    return usage;
}

struct shape {
    struct key_field fields[SHAPE_FIELDS_MAX];
    size_t field_count, uses, number;
};

static void add_to_shape(struct shape *shape, const char *name)
{
    bool known = !name || shape->field_count == SHAPE_FIELDS_MAX;
    for (size_t i = 0; !known && i < shape->field_count; i++) {
        known = !strcmp(shape->fields[i].name, name);
    }
    if (!known) {
        shape->fields[shape->field_count++].name = name;
    }
}

/* Equalities, then the sort, then ranges, as the manual advises. */
static struct shape shape_of(const struct replay *log, const struct replay_clause *clause,
                             const char *sort)
{
    struct shape shape = {0};
    for (int equality = 1; equality >= 0; equality--) {
        for (size_t i = 0; i < clause->condition_count; i++) {
            if (!clause->conditions[i].broad && clause->conditions[i].equality == equality) {
                add_to_shape(&shape, log->fields[clause->conditions[i].field]);
            }
        }
        add_to_shape(&shape, sort);
    }
    return shape;
}

static struct key_pattern pattern_of(const struct shape *shape)
{
    return (struct key_pattern){shape->fields, shape->field_count, false};
}

static int compare_uses(const void *left, const void *right)
{
    const struct shape *a = left, *b = right;
    return a->uses != b->uses ? (a->uses < b->uses) - (a->uses > b->uses)
                              : (a->number > b->number) - (a->number < b->number);
}

const struct key_pattern *usage_indexes(const struct replay *log, struct arena *arena,
                                        size_t *count)
{
    struct shape *shapes = arena_allocate(arena, SHAPES_MAX, sizeof *shapes);
    size_t shape_count = 0;
    for (size_t i = 0; i < log->operation_count; i++) {
        const struct replay_operation *operation = &log->operations[i];
        for (size_t j = 0; j < operation->clause_count; j++) {
            const struct replay_condition *id = condition_on(log, &operation->clauses[j], "_id");
            struct shape shape = shape_of(log, &operation->clauses[j], operation->sort);
            if (!shape.field_count || (id && (id->equality || shape.field_count == 1))) {
                continue;
            }
            while (shape.number < shape_count &&
                   !patterns_share_fields(pattern_of(&shapes[shape.number]), pattern_of(&shape))) {
                shape.number++;
            }
            if (shape.number == shape_count && shape_count < SHAPES_MAX) {
                shapes[shape_count++] = shape;
            }
            if (shape.number < shape_count) {
                shapes[shape.number].uses++;
            }
        }
    }
    qsort(shapes, shape_count, sizeof *shapes, compare_uses);
    *count = shape_count < ASSUMED_INDEXES_MAX ? shape_count : ASSUMED_INDEXES_MAX;
    struct key_pattern *indexes = arena_allocate(arena, *count, sizeof *indexes);
    for (size_t i = 0; i < *count; i++) {
        indexes[i] = pattern_of(&shapes[i]);
    }
    return indexes;
}
