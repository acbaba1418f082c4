#include "data/queries/intervals.h"

#include <math.h>
#include <stdlib.h>

static const struct value min_key = {.type = VALUE_MIN_KEY}, max_key = {.type = VALUE_MAX_KEY};

bool interval_is_point(const struct replay_interval *interval)
{
    return !value_compare(&interval->low, &interval->high);
}

static struct replay_interval closed(struct value low, struct value high)
{
    return (struct replay_interval){.low = low, .high = high};
}

/* From the lowest value of one type up to that of the next. */
static struct replay_interval up_to(enum value_type type, enum value_type next)
{
    static const char zeros[sizeof(bson_oid_t)];
    struct value high = {next, next == VALUE_OBJECT_ID ? sizeof zeros : 0, .bytes = zeros};
    return (struct replay_interval){{.type = type}, high, .high_open = true};
}

struct replay_interval interval_of_type(bson_type_t type)
{
    static const char zeros[sizeof(bson_oid_t)];
    const struct value null = {.type = VALUE_NULL}, last_stamp = {VALUE_TIMESTAMP, .integer = -1};
    switch (type) {
    case BSON_TYPE_INT32:
    case BSON_TYPE_INT64:
    case BSON_TYPE_DOUBLE:
    case BSON_TYPE_DECIMAL128:
        return closed((struct value){VALUE_REAL, .real = -INFINITY},
                      (struct value){VALUE_REAL, .real = INFINITY});
    case BSON_TYPE_UTF8:
    case BSON_TYPE_SYMBOL:
        return up_to(VALUE_STRING, VALUE_OBJECT);
    case BSON_TYPE_DOCUMENT:
        return up_to(VALUE_OBJECT, VALUE_ARRAY);
    case BSON_TYPE_BINARY:
        return up_to(VALUE_BINARY, VALUE_OBJECT_ID);
    case BSON_TYPE_OID:
        return closed((struct value){VALUE_OBJECT_ID, sizeof zeros, .bytes = zeros},
                      (struct value){VALUE_OBJECT_ID, sizeof zeros,
                                     .bytes = "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff"});
    case BSON_TYPE_BOOL:
        return closed((struct value){.type = VALUE_BOOL}, (struct value){VALUE_BOOL, .integer = 1});
    case BSON_TYPE_DATE_TIME:
        return closed((struct value){VALUE_DATE, .integer = INT64_MIN},
                      (struct value){VALUE_DATE, .integer = INT64_MAX});
    case BSON_TYPE_TIMESTAMP:
        return closed((struct value){.type = VALUE_TIMESTAMP}, last_stamp);
    case BSON_TYPE_NULL:
    case BSON_TYPE_UNDEFINED:
        return closed(null, null);
    case BSON_TYPE_MINKEY:
        return closed(min_key, min_key);
    case BSON_TYPE_MAXKEY:
        return closed(max_key, max_key);
    case BSON_TYPE_ARRAY: /* an index holds its members, which may be anything */
        return closed(min_key, max_key);
    case BSON_TYPE_REGEX:
        return up_to(VALUE_REGEX, VALUE_CODE);
    default:
        return up_to(VALUE_CODE, VALUE_MAX_KEY);
    }
}

static bool is_empty(const struct replay_interval *interval)
{
    int order = value_compare(&interval->low, &interval->high);
    return order > 0 || (!order && (interval->low_open || interval->high_open));
}

static int compare_lows(const void *left, const void *right)
{
    const struct replay_interval *a = left, *b = right;
    int order = value_compare(&a->low, &b->low);
    return order ? order : a->low_open - b->low_open;
}

static int compare_highs(const struct replay_interval *a, const struct replay_interval *b)
{
    int order = value_compare(&a->high, &b->high);
    return order ? order : b->high_open - a->high_open;
}

static struct replay_interval between(const struct replay_interval *low,
                                      const struct replay_interval *high)
{
    return (struct replay_interval){low->low, high->high, low->low_open, high->high_open};
}

struct intervals intervals_union(struct replay_interval *items, size_t count)
{
    qsort(items, count, sizeof *items, compare_lows);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_empty(&items[i])) {
            continue;
        }
        struct replay_interval overlap = between(&items[i], &items[kept ? kept - 1 : 0]);
        if (!kept || is_empty(&overlap)) {
            items[kept++] = items[i];
        } else if (compare_highs(&items[i], &items[kept - 1]) > 0) {
            items[kept - 1] = between(&items[kept - 1], &items[i]);
        }
    }
    return (struct intervals){items, kept};
}

struct intervals intervals_intersect(struct intervals a, struct intervals b, struct pool *pool)
{
    struct replay_interval *both = pool_allocate(pool, (a.count + b.count) * sizeof *both);
    size_t count = 0;
    for (size_t i = 0, j = 0; i < a.count && j < b.count;) {
        const struct replay_interval *x = &a.items[i], *y = &b.items[j];
        bool x_ends_first = compare_highs(x, y) < 0;
        both[count] = between(compare_lows(x, y) > 0 ? x : y, x_ends_first ? x : y);
        count += !is_empty(&both[count]);
        i += x_ends_first;
        j += !x_ends_first;
    }
    return (struct intervals){both, count};
}

struct intervals intervals_complement(struct intervals set, struct pool *pool)
{
    struct replay_interval *gaps = pool_allocate(pool, (set.count + 1) * sizeof *gaps);
    size_t count = 0;
    for (size_t i = 0; i <= set.count; i++) {
        gaps[count] = (struct replay_interval){
            i ? set.items[i - 1].high : min_key, i < set.count ? set.items[i].low : max_key,
            i && !set.items[i - 1].high_open, i < set.count && !set.items[i].low_open};
        count += !is_empty(&gaps[count]);
    }
    return (struct intervals){gaps, count};
}

bool intervals_span_all(struct intervals set)
{
    const struct value *reached = &min_key;
    for (size_t i = 0; i < set.count && !value_compare(reached, &set.items[i].low); i++) {
        reached = &set.items[i].high;
    }
    return reached->type == VALUE_MAX_KEY;
}
