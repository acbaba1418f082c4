#include "data/queries/filter.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

/* Past this many alternatives, a further $or inside an $and is left out, which only widens. */
enum { PRODUCT_MAX = 256 };

struct alternatives {
    struct replay_clause *clauses;
    size_t count;
};

struct reading {
    struct filter_reader *reader;
    bool collated;
    struct pool scratch;
};

static struct alternatives read_conjunction(struct reading *reading, const bson_iter_t *filter);

static struct alternatives anything(void)
{
    static struct replay_clause unbounded;
    return (struct alternatives){&unbounded, 1};
}

static bool is_point(const struct replay_interval *interval)
{
    return !value_compare(&interval->low, &interval->high);
}

static struct replay_condition intersect(struct reading *reading, const struct replay_condition *a,
                                         const struct replay_condition *b)
{
    struct replay_interval *both =
        pool_allocate(&reading->scratch, (a->interval_count + b->interval_count) * sizeof *both);
    struct replay_condition result = {a->field, true, both, 0};
    for (size_t i = 0, j = 0; i < a->interval_count && j < b->interval_count;) {
        const struct replay_interval *x = &a->intervals[i], *y = &b->intervals[j];
        bool x_ends_first = value_compare(&x->high, &y->high) < 0;
        struct replay_interval common = {value_compare(&x->low, &y->low) > 0 ? x->low : y->low,
                                         x_ends_first ? x->high : y->high};
        if (value_compare(&common.low, &common.high) <= 0) {
            both[result.interval_count++] = common;
            result.equality &= is_point(&common);
        }
        i += x_ends_first;
        j += !x_ends_first;
    }
    return result;
}

/* False if no document can meet both. */
static bool join_clauses(struct reading *reading, const struct replay_clause *a,
                         const struct replay_clause *b, struct replay_clause *joined)
{
    size_t count = a->condition_count;
    struct replay_condition *conditions =
        pool_allocate(&reading->scratch, (count + b->condition_count) * sizeof *conditions);
    for (size_t i = 0; i < count; i++) {
        conditions[i] = a->conditions[i];
    }
    for (size_t j = 0; j < b->condition_count; j++) {
        const struct replay_condition *added = &b->conditions[j];
        size_t i = 0;
        while (i < count && conditions[i].field != added->field) {
            i++;
        }
        conditions[i] = i < count ? intersect(reading, &conditions[i], added) : *added;
        count += i == count;
        if (!conditions[i].interval_count) {
            return false;
        }
    }
    *joined = (struct replay_clause){conditions, count};
    return true;
}

static struct alternatives both_of(struct reading *reading, struct alternatives a,
                                   struct alternatives b)
{
    if (a.count > 1 && b.count > 1 && a.count * b.count > PRODUCT_MAX) {
        return a;
    }
    struct alternatives both = {
        pool_allocate(&reading->scratch, a.count * b.count * sizeof *both.clauses), 0};
    for (size_t i = 0; i < a.count; i++) {
        for (size_t j = 0; j < b.count; j++) {
            both.count +=
                join_clauses(reading, &a.clauses[i], &b.clauses[j], &both.clauses[both.count]);
        }
    }
    return both;
}

static bool read_value(struct reading *reading, const bson_iter_t *element, struct value *value)
{
    if (!value_from_bson(element, &reading->scratch, value) || value->type == VALUE_ARRAY ||
        (reading->collated && (value->type == VALUE_STRING || value->type == VALUE_OBJECT))) {
        return false;
    }
    *value = value_keep(*value, reading->reader->pool);
    return true;
}

/* A comparison matches only values of its own type. These bounds hold the whole type. */
static struct replay_interval type_bounds(enum value_type type)
{
    switch (type) {
    case VALUE_INTEGER:
    case VALUE_REAL:
        return (struct replay_interval){{VALUE_REAL, .real = -INFINITY},
                                        {VALUE_REAL, .real = INFINITY}};
    case VALUE_STRING:
        return (struct replay_interval){{.type = VALUE_STRING}, {.type = VALUE_OBJECT}};
    case VALUE_OBJECT_ID:
        return (struct replay_interval){{.type = VALUE_OBJECT_ID}, {.type = VALUE_BOOL}};
    case VALUE_DATE:
        return (struct replay_interval){{VALUE_DATE, .integer = INT64_MIN},
                                        {VALUE_DATE, .integer = INT64_MAX}};
    default:
        return (struct replay_interval){{.type = VALUE_MIN_KEY}, {.type = VALUE_MAX_KEY}};
    }
}

/* An anchored expression such as /^abc/ bounds a string by the plain characters it starts with. */
static bool read_prefix(struct reading *reading, const bson_iter_t *member,
                        const bson_iter_t *operand, struct replay_interval *interval)
{
    const char *options = element_text(member, "$Options"); /* see json_amend.h */
    options = *options ? options : element_text(member, "$options");
    const char *pattern = BSON_ITER_HOLDS_UTF8(operand) ? bson_iter_utf8(operand, NULL) : "";
    if (BSON_ITER_HOLDS_REGEX(operand)) {
        pattern = bson_iter_regex(operand, *options ? NULL : &options);
    }
    if (*pattern != '^' || strpbrk(options, "imx") || strchr(pattern, '|') || reading->collated) {
        return false;
    }
    uint32_t length = (uint32_t)strcspn(++pattern, "\\^$.?*+()[]{}");
    length -= length && pattern[length] && strchr("?*{", pattern[length]);
    if (!length) {
        return false;
    }
    char *bytes = pool_copy(reading->reader->pool, pattern, length + 1);
    bytes[length] = '\xff';
    *interval = (struct replay_interval){{VALUE_STRING, length, .bytes = bytes},
                                         {VALUE_STRING, length + 1, .bytes = bytes}};
    return true;
}

/* `member` is the field's whole condition, in which the operator stands. */
static bool read_interval(struct reading *reading, const bson_iter_t *member, const char *operator,
                          const bson_iter_t * operand, struct replay_interval *interval)
{
    bool equal = !strcmp(operator, "$eq");
    bool above = !strcmp(operator, "$gt") || !strcmp(operator, "$gte");
    bool below = !strcmp(operator, "$lt") || !strcmp(operator, "$lte");
    if (!strcasecmp(operator, "$regex") || (equal && BSON_ITER_HOLDS_REGEX(operand))) {
        return read_prefix(reading, member, operand, interval);
    }
    struct value value;
    if (!(equal || above || below) || !read_value(reading, operand, &value)) {
        return false;
    }
    struct replay_interval bounds = type_bounds(value.type);
    *interval = (struct replay_interval){below ? bounds.low : value, above ? bounds.high : value};
    return true;
}

static int compare_intervals(const void *a, const void *b)
{
    return value_compare(&((const struct replay_interval *)a)->low,
                         &((const struct replay_interval *)b)->low);
}

static bool read_list(struct reading *reading, const bson_iter_t *list,
                      struct replay_condition *condition)
{
    bson_iter_t item;
    if (!element_enter(list, &item)) {
        return false;
    }
    struct replay_interval *points =
        pool_allocate(&reading->scratch, element_count(list) * sizeof *points);
    size_t count = 0;
    for (; bson_iter_next(&item); count++) {
        if (!read_value(reading, &item, &points[count].low)) {
            return false;
        }
        points[count].high = points[count].low;
    }
    qsort(points, count, sizeof *points, compare_intervals);
    *condition = (struct replay_condition){.equality = true, .intervals = points};
    for (size_t i = 0; i < count; i++) {
        if (!i || compare_intervals(&points[i], &points[condition->interval_count - 1])) {
            points[condition->interval_count++] = points[i];
        }
    }
    return true;
}

static bool number_field(struct filter_reader *reader, const char *name, uint32_t *number)
{
    for (*number = 0; *number < reader->field_count; ++*number) {
        if (!strcmp(reader->fields[*number], name)) {
            return true;
        }
    }
    if (reader->field_count == LOG_FIELDS_MAX) {
        return false;
    }
    reader->fields[reader->field_count++] = pool_text(reader->pool, name);
    return true;
}

static struct alternatives read_operator(struct reading *reading, const bson_iter_t *member,
                                         const char *operator, const bson_iter_t * operand)
{
    struct replay_condition condition;
    struct replay_interval interval;
    if (read_interval(reading, member, operator, operand, &interval)) {
        condition = (struct replay_condition){
            .equality = is_point(&interval),
            .intervals = pool_copy(&reading->scratch, &interval, sizeof interval),
            .interval_count = 1};
    } else if (strcmp(operator, "$in") != 0 || !read_list(reading, operand, &condition)) {
        return anything();
    }
    if (!number_field(reading->reader, bson_iter_key(member), &condition.field)) {
        return anything();
    }
    struct replay_clause clause = {pool_copy(&reading->scratch, &condition, sizeof condition), 1};
    return (struct alternatives){pool_copy(&reading->scratch, &clause, sizeof clause),
                                 condition.interval_count > 0};
}

static struct alternatives read_field(struct reading *reading, const bson_iter_t *member)
{

    bson_iter_t operand;
    if (!element_enter(member, &operand) || !bson_iter_next(&operand) ||
        *bson_iter_key(&operand) != '$') {
        return read_operator(reading, member, "$eq", member);
    }
    struct alternatives all = anything();
    do {
        all = both_of(reading, all,
                      read_operator(reading, member, bson_iter_key(&operand), &operand));
    } while (bson_iter_next(&operand));
    return all;
}

static struct alternatives read_or(struct reading *reading, bson_iter_t *branch)
{
    struct alternatives any = {0};
    size_t capacity = 0;
    while (bson_iter_next(branch)) {
        struct alternatives added = read_conjunction(reading, branch);
        any.clauses =
            memory_reserve(any.clauses, &capacity, any.count + added.count, sizeof *any.clauses);
        for (size_t i = 0; i < added.count; i++) {
            any.clauses[any.count++] = added.clauses[i];
        }
    }
    struct replay_clause *grown = any.clauses;
    any.clauses = pool_copy(&reading->scratch, grown, any.count * sizeof *grown);
    free(grown);
    return any;
}

static struct alternatives read_conjunction(struct reading *reading, const bson_iter_t *filter)
{
    struct alternatives all = anything();
    bson_iter_t member, branch;
    for (bool entered = element_enter(filter, &member); entered && bson_iter_next(&member);) {
        const char *name = bson_iter_key(&member);
        if (*name != '$') {
            all = both_of(reading, all, read_field(reading, &member));
        } else if (!strcmp(name, "$or") && element_enter(&member, &branch)) {
            all = both_of(reading, all, read_or(reading, &branch));
        } else if (!strcmp(name, "$and") && element_enter(&member, &branch)) {
            while (bson_iter_next(&branch)) {
                all = both_of(reading, all, read_conjunction(reading, &branch));
            }
        }
    }
    return all;
}

static struct replay_clause keep_clause(struct replay_clause clause, struct pool *pool)
{
    struct replay_condition *conditions =
        pool_copy(pool, clause.conditions, clause.condition_count * sizeof *conditions);
    for (size_t i = 0; i < clause.condition_count; i++) {
        conditions[i].intervals =
            pool_copy(pool, conditions[i].intervals,
                      conditions[i].interval_count * sizeof *conditions->intervals);
    }
    return (struct replay_clause){conditions, clause.condition_count};
}

void filter_read(struct filter_reader *reader, const bson_iter_t *filter, bool collated,
                 struct replay_operation *operation)
{
    struct arena scratch = {0};
    struct reading reading = {reader, collated, {.arena = &scratch}};
    bson_iter_t text;
    /* A text search goes to every shard, whatever else the filter says. */
    struct alternatives found = filter && !element_find(filter, "$text", &text)
                                    ? read_conjunction(&reading, filter)
                                    : anything();
    struct replay_clause *clauses = pool_allocate(reader->pool, found.count * sizeof *clauses);
    for (size_t i = 0; i < found.count; i++) {
        clauses[i] = keep_clause(found.clauses[i], reader->pool);
    }
    operation->clauses = clauses;
    operation->clause_count = found.count;
    arena_finish(&scratch);
}
