#include "data/growth/outlook.h"

#include "data/growth/unseen.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

/* analyzeShardKey draws the same line. */
#define TREND_CORRELATION 0.7

/* Fewer names than this in sorted order are categories of a sorted export. */
enum { TREND_NAMES_MIN = 300, PASSING_VALUES_MIN = 100 };

struct lifetime {
    uint32_t first, last; /* ages of the rows that have the value */
};

static uint32_t value_at(const struct column *column, const uint32_t *age_order, size_t age)
{
    return column->rows[age_order ? age_order[age] : age];
}

static struct lifetime *lifetimes_of(const struct column *column, const uint32_t *age_order)
{
    struct lifetime *lifetimes = memory_allocate(column->value_count, sizeof *lifetimes);
    for (size_t i = 0; i < column->value_count; i++) {
        lifetimes[i].first = UINT32_MAX;
    }
    for (uint32_t age = 0; age < column->row_count; age++) {
        struct lifetime *lifetime = &lifetimes[value_at(column, age_order, age)];
        lifetime->first = BSON_MIN(lifetime->first, age);
        lifetime->last = age;
    }
    return lifetimes;
}

/* No new value can be made of these types. */
static bool is_closed(const struct value *value)
{
    return value->type == VALUE_NULL || value->type == VALUE_BOOL || value->type == VALUE_MIN_KEY ||
           value->type == VALUE_MAX_KEY;
}

/* Spearman's, between age and value, over the rows whose value has an endless spread. It is 0 if
 * chance could explain it. */
static double correlation(const struct column *column, const uint32_t *age_order,
                          const uint32_t *spreads)
{
    double n = 0, x_sum = 0, y_sum = 0, xx = 0, yy = 0, xy = 0;
    for (size_t age = 0; age < column->row_count; age++) {
        uint32_t value = value_at(column, age_order, age);
        if (!spreads || spreads[value] == SPREAD_ENDLESS) {
            double x = (double)age,
                   y = column->below[value] + column_frequency(column, value) / 2.0;
            n++;
            x_sum += x;
            y_sum += y;
            xx += x * x;
            yy += y * y;
            xy += x * y;
        }
    }
    double spread = (n * xx - x_sum * x_sum) * (n * yy - y_sum * y_sum);
    double r = spread > 0 ? (n * xy - x_sum * y_sum) / sqrt(spread) : 0;
    bool whole_and_exact = n == (double)column->row_count && r > 0.99;
    return whole_and_exact || r * r * n > 11 ? r : 0;
}

static bool is_real_object_id(const struct value *value)
{
    /* The first byte of the time, from 2008 to 2049. */
    return value->type == VALUE_OBJECT_ID && (uint8_t)value->bytes[0] >= 0x48 &&
           (uint8_t)value->bytes[0] < 0x96;
}

uint32_t *outlook_age_order(const struct column *ids)
{
    if (ids->row_count < 2 || ids->value_count != ids->row_count ||
        !is_real_object_id(&ids->values[0]) ||
        !is_real_object_id(&ids->values[ids->value_count - 1]) ||
        correlation(ids, NULL, NULL) >= TREND_CORRELATION) {
        return NULL;
    }
    uint32_t *order = memory_allocate(ids->row_count, sizeof *order);
    for (uint32_t row = 0; row < ids->row_count; row++) {
        order[ids->rows[row]] = row;
    }
    return order;
}

static bool has_digit(const struct value *text)
{
    for (size_t i = 0; i < text->length; i++) {
        if (isdigit((unsigned char)text->bytes[i])) {
            return true;
        }
    }
    return false;
}

/* A common value that turns up throughout, such as 0 for "unknown", takes no part in a trend. Nor
 * does one that dwarfs many others, as a large tenant does in an export sorted by tenant. */
static void find_trend(struct outlook *outlook, const struct column *column,
                       const uint32_t *age_order, const struct lifetime *lifetimes)
{
    size_t moving = 0, moving_rows = 0;
    for (size_t i = 0; i < column->value_count; i++) {
        size_t length = lifetimes[i].last - lifetimes[i].first;
        size_t frequency = column_frequency(column, i);
        bool throughout = frequency > 2 && 10 * length > 8 * column->row_count;
        bool dominant = column->value_count >= 20 && 4 * frequency > column->row_count;
        bool stays = is_closed(&column->values[i]) || throughout || dominant;
        outlook->spreads[i] = stays ? 1 : SPREAD_ENDLESS;
        if (!stays) {
            outlook->trend_first = moving++ ? outlook->trend_first : i;
            outlook->trend_last = i;
            moving_rows += column_frequency(column, i);
        }
    }
    const struct value *last = &column->values[outlook->trend_last];
    bool names = last->type == VALUE_STRING && !has_digit(last);
    if (moving < (names && 2 * moving < moving_rows ? TREND_NAMES_MIN : 2)) {
        return;
    }
    double r = correlation(column, age_order, outlook->spreads);
    outlook->trend = (r >= TREND_CORRELATION) - (r <= -TREND_CORRELATION);
}

static bool is_brief(const struct column *column, struct lifetime lifetime)
{
    return 10 * (size_t)(lifetime.last - lifetime.first) < column->row_count;
}

/* Whether values come, stay a while and never return, as sessions and orders do. By chance, two
 * rows lie within a tenth of the file in 19% of cases. */
static bool values_pass(const struct column *column, const struct lifetime *lifetimes)
{
    size_t repeated = 0, brief = 0;
    for (size_t i = 0; i < column->value_count; i++) {
        if (column_frequency(column, i) > 1) {
            repeated++;
            brief += is_brief(column, lifetimes[i]);
        }
    }
    bool names = column->value_count < TREND_NAMES_MIN &&
                 column->values[column->value_count - 1].type == VALUE_STRING &&
                 !has_digit(&column->values[column->value_count - 1]);
    return !names && brief >= PASSING_VALUES_MIN && 10 * brief > 7 * repeated;
}

static void spread_values(uint32_t *spreads, const struct column *column,
                          const struct lifetime *lifetimes)
{
    struct unseen unseen = {0};
    for (size_t i = 0; i < column->value_count; i++) {
        uint32_t frequency = column_frequency(column, i);
        if (frequency <= UNSEEN_FREQUENCY_MAX && !is_closed(&column->values[i])) {
            unseen.values_seen[frequency]++;
        }
    }
    unseen_estimate(&unseen);
    bool passing = values_pass(column, lifetimes);
    for (size_t i = 0; i < column->value_count; i++) {
        uint32_t frequency = column_frequency(column, i);
        double spread = frequency <= UNSEEN_FREQUENCY_MAX ? unseen.spreads[frequency] : 1;
        if (is_closed(&column->values[i])) {
            spread = 1;
        } else if (column->value_count == column->row_count ||
                   (passing && is_brief(column, lifetimes[i]))) {
            spread = INFINITY;
        }
        spreads[i] = (uint32_t)fmin(fmax(round(spread), 1), SPREAD_ENDLESS);
    }
}

struct outlook outlook_of(const struct column *column, const uint32_t *age_order)
{
    struct outlook outlook = {.spreads = memory_allocate(column->value_count, sizeof(uint32_t))};
    struct lifetime *lifetimes = lifetimes_of(column, age_order);
    find_trend(&outlook, column, age_order, lifetimes);
    if (!outlook.trend) {
        spread_values(outlook.spreads, column, lifetimes);
    }
    free(lifetimes);
    return outlook;
}
