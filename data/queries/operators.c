#include "data/queries/operators.h"

#include "base/numbers.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

/* Intervals in no order yet. */
struct gathering {
    struct pool *pool;
    struct replay_interval *items;
    size_t count;
    bool strings; /* a collation would apply */
    bool broad;
    bool unhashable;
};

static struct gathering start_gathering(struct pool *pool, size_t capacity)
{
    return (struct gathering){
        pool, .items = pool_allocate(pool, capacity * sizeof(struct replay_interval))};
}

static void add_point(struct gathering *gathering, struct value value)
{
    gathering->items[gathering->count++] = (struct replay_interval){.low = value, .high = value};
}

static void set_intervals(struct replay_condition *condition, struct intervals set)
{
    condition->intervals = set.items;
    condition->interval_count = set.count;
    condition->equality = set.count > 0;
    for (size_t i = 0; i < set.count; i++) {
        condition->equality = condition->equality && interval_is_point(&set.items[i]);
    }
}

static struct intervals intervals_of(const struct replay_condition *condition)
{
    return (struct intervals){condition->intervals, condition->interval_count};
}

static struct replay_condition finish_gathering(struct gathering *gathering)
{
    struct replay_condition condition = {.broad = gathering->broad,
                                         .needs = gathering->strings ? SKILL_STRINGS : 0};
    set_intervals(&condition, intervals_union(gathering->items, gathering->count));
    if (!gathering->unhashable) {
        condition.points = condition.intervals;
        condition.point_count = condition.interval_count;
    }
    return condition;
}

static struct value read_value(struct gathering *gathering, const bson_iter_t *operand)
{
    struct value value;
    value_from_bson(operand, gathering->pool, &value);
    gathering->strings |=
        value.type == VALUE_STRING || value.type == VALUE_OBJECT || value.type == VALUE_ARRAY;
    return value;
}

/* Adds two at most: an index holds an array under its first member. */
static struct value add_equality(struct gathering *gathering, const bson_iter_t *operand)
{
    struct value value = read_value(gathering, operand);
    add_point(gathering, value);
    if (value.type == VALUE_ARRAY) {
        add_point(gathering,
                  value.length ? value.members->value : (struct value){.type = VALUE_NULL});
    }
    return value;
}

/* Copies the plain characters that every match starts with, and returns how many they are. */
static uint32_t read_prefix(const char *pattern, const char *options, char *prefix)
{
    bool extended = strchr(options, 'x');
    size_t anchor = !strncmp(pattern, "\\A", 2) ? 2 : *pattern == '^' && !strchr(options, 'm');
    if (!anchor || options[strspn(options, "msx")]) {
        return 0;
    }
    for (const char *at = pattern; *at; at += *at == '\\' && at[1] ? 2 : 1) {
        if (*at == '|') {
            return 0;
        }
    }
    uint32_t length = 0;
    for (const char *at = pattern + anchor; *at; at++) {
        if (!strncmp(at, "\\Q", 2)) {
            const char *end = strstr(at += 2, "\\E");
            while (*at && at != end) {
                prefix[length++] = *at++;
            }
            at += end ? 1 : -1;
        } else if (*at == '\\' && at[1] && !isalnum((unsigned char)at[1])) {
            prefix[length++] = *++at;
        } else if (strchr("\\^$.[()+{*?", *at) || (extended && *at == '#')) {
            return length - (length && strchr("*?", *at));
        } else if (!extended || !isspace((unsigned char)*at)) {
            prefix[length++] = *at;
        }
    }
    return length;
}

/* Adds two: the strings that may match, and the expression itself, which a field could hold. */
static void add_pattern(struct gathering *gathering, const bson_iter_t *operand,
                        const char *options)
{
    const char *pattern = BSON_ITER_HOLDS_UTF8(operand) ? bson_iter_utf8(operand, NULL) : "";
    if (BSON_ITER_HOLDS_REGEX(operand)) {
        pattern = bson_iter_regex(operand, *options ? NULL : &options);
    }
    char *prefix = pool_allocate(gathering->pool, strlen(pattern) + 1);
    uint32_t length = read_prefix(pattern, options, prefix);
    struct replay_interval strings = interval_of_type(BSON_TYPE_UTF8);
    if (length) {
        char *next = pool_copy(gathering->pool, prefix, length);
        next[length - 1]++;
        strings.low = (struct value){VALUE_STRING, length, .bytes = prefix};
        strings.high = (struct value){VALUE_STRING, length, .bytes = next};
    }
    gathering->items[gathering->count++] = strings;
    add_point(gathering, (struct value){.type = VALUE_REGEX});
    gathering->broad |= !length;
    gathering->unhashable = true;
}

static void add_comparison(struct gathering *gathering, const char *name,
                           const bson_iter_t *operand, bool any_type)
{
    struct value value = read_value(gathering, operand);
    struct replay_interval interval = interval_of_type(bson_iter_type(operand));
    if (any_type || value.type == VALUE_MIN_KEY || value.type == VALUE_MAX_KEY) {
        interval = interval_of_type(BSON_TYPE_ARRAY);
    } else if (value.type == VALUE_REAL && isnan(value.real)) {
        interval.low = interval.high = value;
    }
    bool open = !name[strlen("$gt")];
    if (value.type != VALUE_ARRAY && name[1] == 'g') {
        interval.low = value;
        interval.low_open = open;
    } else if (value.type != VALUE_ARRAY) {
        interval.high = value;
        interval.high_open = open;
    }
    gathering->items[gathering->count++] = interval;
    gathering->unhashable = true;
}

static void add_type(struct gathering *gathering, const bson_iter_t *operand)
{
    static const char *const names[] = {
        "number",    "double",     "string",    "object",
        "array",     "binData",    "undefined", "objectId",
        "bool",      "date",       "null",      "regex",
        "dbPointer", "javascript", "symbol",    "javascriptWithScope",
        "int",       "timestamp",  "long",      "decimal"};
    const char *name = BSON_ITER_HOLDS_UTF8(operand) ? bson_iter_utf8(operand, NULL) : "";
    int64_t number = !strcmp(name, "minKey")   ? -1
                     : !strcmp(name, "maxKey") ? BSON_TYPE_MAXKEY
                                               : bson_iter_as_int64(operand);
    for (size_t i = 0; i < COUNT_OF(names); i++) { /* Their places are the types' numbers. */
        number = strcmp(name, names[i]) ? number : max64((int64_t)i, BSON_TYPE_DOUBLE);
    }
    gathering->items[gathering->count++] = interval_of_type((bson_type_t)(number & 0xff));
    gathering->broad = gathering->unhashable = true;
}

static bool is_comparison(const char *name)
{
    return !strcmp(name, "$gt") || !strcmp(name, "$gte") || !strcmp(name, "$lt") ||
           !strcmp(name, "$lte");
}

bool operators_are(const bson_iter_t *element)
{
    bson_iter_t first;
    return BSON_ITER_HOLDS_DOCUMENT(element) && element_enter(element, &first) &&
           bson_iter_next(&first) && *bson_iter_key(&first) == '$' &&
           strcmp(bson_iter_key(&first), "$ref") != 0;
}

static const struct replay_condition *under_collation(const struct replay_condition *condition)
{
    return condition->needs & SKILL_STRINGS ? condition->under_collation : condition;
}

struct replay_condition conditions_intersect(const struct replay_condition *a,
                                             const struct replay_condition *b, struct pool *pool)
{
    if (a->unknown || b->unknown) {
        return a->unknown ? *a : *b;
    }
    struct replay_condition both = a->points ? *a : *b;
    both.broad = a->broad && b->broad;
    both.needs = a->needs | b->needs;
    const struct replay_condition *exact = a->exact ? a : b, *other = a->exact ? b : a;
    bool conflict = other->exact ? value_compare(exact->exact, other->exact)
                                 : other->points && !other->point_count;
    both.exact = conflict ? NULL : exact->exact;
    set_intervals(&both, intervals_intersect(intervals_of(a), intervals_of(b), pool));
    if (a->points && b->points) {
        struct intervals points =
            intervals_intersect((struct intervals){a->points, a->point_count},
                                (struct intervals){b->points, b->point_count}, pool);
        both.points = points.items;
        both.point_count = points.count;
    }
    const struct replay_condition *x = under_collation(a), *y = under_collation(b);
    if (both.needs & SKILL_STRINGS && (x || y)) {
        struct replay_condition rest = x && y ? conditions_intersect(x, y, pool) : x ? *x : *y;
        both.under_collation = pool_copy(pool, &rest, sizeof rest);
    }
    return both;
}

static void negate(struct replay_condition *condition, struct pool *pool)
{
    *condition = (struct replay_condition){.broad = true,
                                           .needs = condition->needs & SKILL_STRINGS,
                                           .intervals = condition->intervals,
                                           .interval_count = condition->interval_count};
    set_intervals(condition, intervals_complement(intervals_of(condition), pool));
}

static bool has_pattern(const bson_iter_t *list)
{
    bson_iter_t item;
    bool found = false;
    for (bool entered = element_enter(list, &item); entered && bson_iter_next(&item);) {
        found |= BSON_ITER_HOLDS_REGEX(&item) || BSON_ITER_HOLDS_ARRAY(&item);
    }
    return found;
}

/* The planner takes the complement of one operator whose bounds are exact. */
static bool read_not(const bson_iter_t *operand, struct pool *pool,
                     struct replay_condition *condition)
{
    bson_iter_t inner;
    if (element_count(operand) != 1 || !element_enter(operand, &inner) || !bson_iter_next(&inner)) {
        return false;
    }
    const char *name = bson_iter_key(&inner);
    if (!strcmp(name, "$exists")) {
        bson_t flipped = BSON_INITIALIZER;
        bson_append_bool(&flipped, "", 0, !bson_iter_as_bool(&inner));
        bool read = bson_iter_init_find(&inner, &flipped, "") &&
                    operator_read("$exists", &inner, NULL, pool, condition);
        bson_destroy(&flipped);
        return read;
    }
    bool list = !strcmp(name, "$in") || !strcmp(name, "$nin");
    bool single = is_comparison(name) || !strcmp(name, "$eq") || !strcmp(name, "$ne");
    if (!(list ? !has_pattern(&inner) : single && !BSON_ITER_HOLDS_ARRAY(&inner)) ||
        !operator_read(name, &inner, NULL, pool, condition)) {
        return false;
    }
    negate(condition, pool);
    return true;
}

static bool read_list(const bson_iter_t *list, struct pool *pool,
                      struct replay_condition *condition)
{
    bson_iter_t item;
    if (!element_enter(list, &item)) {
        return false;
    }
    struct gathering gathering = start_gathering(pool, 2 * element_count(list));
    while (bson_iter_next(&item)) {
        if (BSON_ITER_HOLDS_REGEX(&item)) {
            add_pattern(&gathering, &item, "");
        } else {
            add_equality(&gathering, &item);
        }
    }
    *condition = finish_gathering(&gathering);
    condition->needs |= gathering.count ? 0 : SKILL_EMPTY_LIST;
    /* The server rewrites a list of one value as an equality. */
    condition->exact = condition->point_count == 1 ? &condition->points->low : NULL;
    return true;
}

bool operator_read(const char *name, const bson_iter_t *operand, const bson_iter_t *siblings,
                   struct pool *pool, struct replay_condition *condition)
{
    if (!strcmp(name, "$in")) {
        return read_list(operand, pool, condition);
    }
    if (!strcmp(name, "$not")) {
        return read_not(operand, pool, condition);
    }
    if (!strcmp(name, "$ne") || !strcmp(name, "$nin")) {
        bool list = name[2] == 'i';
        if ((list ? has_pattern(operand) : BSON_ITER_HOLDS_ARRAY(operand)) ||
            !operator_read(list ? "$in" : "$eq", operand, NULL, pool, condition)) {
            return false;
        }
        negate(condition, pool);
        return true;
    }
    struct gathering gathering = start_gathering(pool, 2 + element_count(operand));
    const struct value *exact = NULL;
    bson_iter_t item;
    if (!strcmp(name, "$eq")) {
        struct value value = add_equality(&gathering, operand);
        exact = BSON_ITER_HOLDS_REGEX(operand) ? NULL : pool_copy(pool, &value, sizeof value);
    } else if (is_comparison(name)) {
        add_comparison(&gathering, name, operand, false);
    } else if (!strcasecmp(name, "$regex")) { /* json_amend.h explains the capital letters. */
        const char *options = siblings ? element_text(siblings, "$Options") : "";
        add_pattern(&gathering, operand,
                    *options || !siblings ? options : element_text(siblings, "$options"));
    } else if (!strcasecmp(name, "$type") && element_enter(operand, &item)) {
        while (bson_iter_next(&item)) {
            add_type(&gathering, &item);
        }
    } else if (!strcasecmp(name, "$type")) {
        add_type(&gathering, operand);
    } else if (!strcmp(name, "$mod")) {
        gathering.items[gathering.count++] = interval_of_type(BSON_TYPE_DOUBLE);
        gathering.broad = gathering.unhashable = true;
    } else if (!strcmp(name, "$exists") && !bson_iter_as_bool(operand)) {
        add_point(&gathering, (struct value){.type = VALUE_NULL});
        gathering.broad = true;
    } else {
        return false;
    }
    *condition = finish_gathering(&gathering);
    condition->exact = exact;
    return true;
}

bool operator_read_in_expr(const char *name, const bson_iter_t *operand, struct pool *pool,
                           struct replay_condition *condition)
{
    bool equal = !strcmp(name, "$eq");
    if (BSON_ITER_HOLDS_ARRAY(operand) || BSON_ITER_HOLDS_REGEX(operand) ||
        !(equal || is_comparison(name))) {
        return false;
    }
    struct gathering gathering = start_gathering(pool, 1);
    if (equal) {
        add_equality(&gathering, operand);
    } else {
        add_comparison(&gathering, name, operand, true);
    }
    *condition = finish_gathering(&gathering);
    condition->needs |= equal ? SKILL_EXPR_EQUALITY : SKILL_EXPR_RANGE;
    return true;
}
