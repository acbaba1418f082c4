#include "study/advise/usage.h"

#include "study/advise/pattern.h"

#include <stdlib.h>
#include <string.h>

enum { SHAPES_MAX = 256, SHAPE_FIELDS_MAX = 4, ASSUMED_INDEXES_MAX = 16 };

static const struct replay_condition *
condition_on(const struct replay *log, const struct replay_clause *clause, const char *field)
{
    for (size_t i = 0; i < clause->condition_count; i++) {
        if (!strcmp(log->fields[clause->conditions[i].field], field)) {
            return &clause->conditions[i];
        }
    }
    return NULL;
}

static enum reach reach_of(const struct replay *log, const struct replay_operation *operation,
                           const struct key_pattern *key)
{
    enum reach reach = REACH_SINGLE_SHARD;
    for (size_t part = 0; part < key->field_count; part++) {
        const struct value *only = NULL;
        for (size_t i = 0; i < operation->clause_count; i++) {
            const struct replay_condition *condition =
                condition_on(log, &operation->clauses[i], key->fields[part].name);
            if (!part && (!condition || (key->fields[0].hashed && !condition->equality))) {
                return REACH_SCATTER_GATHER;
            }
            if (!condition || !condition->equality || condition->interval_count > 1 ||
                (only && value_compare(only, &condition->intervals->low))) {
                reach = REACH_MULTI_SHARD;
            } else {
                only = &condition->intervals->low;
            }
        }
    }
    return reach;
}

struct reach_counts usage_reach(const struct replay *log, const struct key_pattern *key)
{
    struct reach_counts counts = {0};
    for (size_t i = 0; i < log->operation_count; i++) {
        const struct replay_operation *operation = &log->operations[i];
        if (operation->kind != OPERATION_INSERT) {
            (operation->kind == OPERATION_QUERY ? counts.reads
                                                : counts.writes)[reach_of(log, operation, key)]++;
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

struct field_usage *usage_of_fields(const struct replay *log, const char *beside,
                                    struct arena *arena)
{
    struct field_usage *usage = arena_allocate(arena, log->field_count, sizeof *usage);
    double filtered = 0;
    for (size_t i = 0; i < log->operation_count; i++) {
        const struct replay_operation *operation = &log->operations[i];
        filtered += operation->kind != OPERATION_INSERT;
        for (size_t j = 0; j < operation->clause_count; j++) {
            const struct replay_clause *clause = &operation->clauses[j];
            double weight =
                (!beside || condition_on(log, clause, beside)) / (double)operation->clause_count;
            for (size_t k = 0; k < clause->condition_count; k++) {
                usage[clause->conditions[k].field].equality +=
                    weight * clause->conditions[k].equality;
                usage[clause->conditions[k].field].bounded += weight;
            }
        }
    }
    for (size_t i = 0; filtered > 0 && i < log->field_count; i++) {
        usage[i].equality /= filtered;
        usage[i].bounded /= filtered;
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
            if (clause->conditions[i].equality == equality) {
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
