#include "data/growth/outlook.h"

#include "data/growth/unseen.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

/* analyzeShardKey draws the same line. */
#define TREND_CORRELATION 0.7

/* Fewer names than this in sorted order are categories of a sorted export. */
enum { CATEGORIES_MAX = 300, PASSING_VALUES_MIN = 100 };

struct lifetime {
    uint32_t first, last; /* ages of the rows that have the value */
};

static struct lifetime *lifetimes_of(const struct column *column,
                                     const struct chronology *chronology)
{
    struct lifetime *lifetimes = memory_allocate(column->value_count, sizeof *lifetimes);
    for (size_t i = 0; i < column->value_count; i++) {
        lifetimes[i].first = UINT32_MAX;
    }
    for (uint32_t age = 0; age < column->row_count; age++) {
        struct lifetime *lifetime = &lifetimes[column->rows[chronology_row(chronology, age)]];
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

static bool has_digit(const struct value *text)
{
    for (size_t i = 0; i < text->length; i++) {
        if (isdigit((unsigned char)text->bytes[i])) {
            return true;
        }
    }
    return false;
}

static bool is_word(const struct value *value)
{
    return value->type == VALUE_STRING && !has_digit(value);
}

/* The value that this share of the rows lie below. */
static size_t value_at_share(const struct column *column, size_t first, size_t last, double share)
{
    double rows = column->below[first] + share * (column->below[last + 1] - column->below[first]);
    while (first < last) {
        size_t middle = (first + last + 1) / 2;
        if (column->below[middle] <= rows) {
            first = middle;
        } else {
            last = middle - 1;
        }
    }
    return first;
}

/* How long the stretch is that a time stands for: a day if it is at midnight. */
static double grain_ms(const struct scale *scale, wide number)
{
    double step_ms = scale->step_ms;
    return step_ms < DAY_MS && fmod((double)number * step_ms, DAY_MS) == 0 ? DAY_MS : step_ms;
}

/* Whether the column has times that are set a little after a document is made, as a due date or the
 * last change is, or that round its time down. They must rise in the long run, though a short
 * stretch of the collection does not show it. */
static bool follows_clock(const struct column *column, const struct scale *scale,
                          const struct chronology *chronology)
{
    enum { ROWS = 500, LEAD_DAYS = 400 };
    const struct column *clock = chronology->time;
    if (scale->step_ms == 0 || chronology->scale.step_ms == 0 || column == clock) {
        return false;
    }
    double furthest =
        column->value_count < 3 ? DAY_MS : fmax(LEAD_DAYS * DAY_MS, chronology->span_ms);
    size_t count = BSON_MIN(column->row_count, ROWS), timed = 0, following = 0;
    for (size_t i = 0; i < count; i++) {
        size_t row = i * column->row_count / count;
        wide own, made;
        if (scale_read(scale, &column->values[column->rows[row]], &own) &&
            scale_read(&chronology->scale, &clock->values[clock->rows[row]], &made)) {
            double lead = (double)own * scale->step_ms - (double)made * chronology->scale.step_ms;
            timed++;
            following += lead >= -1.1 * fmax(grain_ms(scale, own), 1000) && lead <= furthest;
        }
    }
    return timed >= 10 && 20 * following >= 19 * timed;
}

/* Takes the values that are far from all others out of the trend, such as a date for "never". */
static void drop_strays(bool *moves, const struct column *column, const struct scale *scale)
{
    size_t count = column->value_count;
    wide low, high, number;
    bool bounded = count >= 20 && scale_read(scale, &column->values[count / 10], &low) &&
                   scale_read(scale, &column->values[count - 1 - count / 10], &high);
    for (int from_top = 0; scale->kind && from_top < 2; from_top++) {
        for (size_t i = 0; i < count; i++) {
            size_t value = from_top ? count - 1 - i : i;
            if (moves[value] && scale_read(scale, &column->values[value], &number) &&
                (!bounded || (from_top ? number - high : low - number) / 10 <= high - low)) {
                break;
            }
            moves[value] = false;
        }
    }
}

/* A common value that turns up throughout, such as 0 for "unknown", takes no part in a trend. Nor
 * does one that dwarfs many others, as a large tenant does in an export sorted by tenant. */
static bool *moving_values(const struct column *column, const struct scale *scale,
                           const struct lifetime *lifetimes, bool follows)
{
    bool *moves = memory_allocate(column->value_count, sizeof *moves);
    for (size_t i = 0; i < column->value_count; i++) {
        size_t length = lifetimes[i].last - lifetimes[i].first;
        size_t frequency = column_frequency(column, i);
        bool throughout = frequency > 2 && 10 * length > 8 * column->row_count;
        bool dominant = column->value_count >= 20 && 4 * frequency > column->row_count;
        moves[i] = !is_closed(&column->values[i]) && (follows || !(throughout || dominant));
    }
    drop_strays(moves, column, scale);
    return moves;
}

static wide common_divisor(wide a, wide b)
{
    while (b) {
        wide rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static int compare_wides(const void *left, const void *right)
{
    wide a = *(const wide *)left, b = *(const wide *)right;
    return (a > b) - (a < b);
}

/* From some of the gaps between neighbouring values. */
static void measure_gaps(struct pace *pace, const struct outlook *outlook,
                         const struct column *column)
{
    enum { GAPS = 1000 };
    wide gaps[GAPS], low = 0, high;
    size_t all = outlook->trend_last - outlook->trend_first, wanted = BSON_MIN(all, GAPS),
           count = 0;
    double sum = 0, squares = 0;
    for (size_t i = 0; i < wanted; i++) {
        const struct value *value = &column->values[outlook->trend_first + i * all / wanted];
        if (scale_read(&outlook->scale, value, &low) &&
            scale_read(&outlook->scale, value + 1, &high) && high > low) {
            gaps[count++] = high - low;
            pace->unit = common_divisor(high - low, pace->unit);
            sum += (double)(high - low);
            squares += pow((double)(high - low), 2);
        }
    }
    if (!count) {
        scale_read(&outlook->scale, &column->values[outlook->trend_first], &low);
        double step_ms = outlook->scale.step_ms;
        pace->unit = pace->gap = step_ms > 0 ? (wide)(grain_ms(&outlook->scale, low) / step_ms) : 1;
        return;
    }
    qsort(gaps, count, sizeof *gaps, compare_wides);
    pace->gap = gaps[count / 2];
    pace->error = sqrt(fmax(squares * (double)count / (sum * sum) - 1, 0) / (double)all);
}

/* The pace between two quantiles. The first value has no part in it, as the file may hold only the
 * end of its rows. */
static void measure_pace(struct outlook *outlook, const struct column *column, double clock_span_ms)
{
    struct pace *pace = &outlook->pace;
    size_t first = outlook->trend_first, last = outlook->trend_last, rows = 0;
    pace->coarse = 20 * (last - first + 1) < 19 * pace->rows;
    measure_gaps(pace, outlook, column);
    size_t from = BSON_MAX(value_at_share(column, first, last, 0.05), first + 1),
           to = BSON_MAX(value_at_share(column, first, last, 0.95), BSON_MIN(from + 1, last));
    for (size_t i = from; i < to; i++) {
        rows += outlook->spreads[i] > 1 ? column_frequency(column, i) : 0;
    }
    wide low, high;
    if (clock_span_ms > 0) {
        pace->period = clock_span_ms / outlook->scale.step_ms;
    } else if (rows && scale_read(&outlook->scale, &column->values[from], &low) &&
               scale_read(&outlook->scale, &column->values[to], &high) && high > low) {
        pace->period = (long double)(high - low) * pace->rows / rows;
    } else {
        pace->period = (long double)pace->gap * (last - first + 1);
    }
}

static void find_trend(struct outlook *outlook, const struct column *column,
                       const struct chronology *chronology, const struct lifetime *lifetimes)
{
    enum { PACE_VALUES_MIN = 5 };
    bool follows = follows_clock(column, &outlook->scale, chronology);
    bool *moves = moving_values(column, &outlook->scale, lifetimes, follows);
    size_t moving = 0;
    for (size_t i = 0; i < column->value_count; i++) {
        outlook->spreads[i] = moves[i] ? SPREAD_ENDLESS : 1;
        if (moves[i]) {
            outlook->trend_first = moving++ ? outlook->trend_first : i;
            outlook->trend_last = i;
            outlook->pace.rows += column_frequency(column, i);
        }
    }
    double r = moving > 1 ? chronology_correlation(chronology, column, moves) : 0;
    free(moves);
    /* Words and random ids are in order only because the export was sorted by them. */
    if (is_word(&column->values[outlook->trend_last]) || names_a_birth(column->name) ||
        scale_is_random(&outlook->scale, column)) {
        return;
    }
    outlook->trend =
        follows && moving ? TREND_RISING : (r >= TREND_CORRELATION) - (r <= -TREND_CORRELATION);
    if (outlook->trend && outlook->scale.kind) {
        bool own_pace = !follows || (r > 0.99 && moving >= PACE_VALUES_MIN);
        measure_pace(outlook, column, own_pace ? 0 : chronology->span_ms);
    }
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
    bool names =
        column->value_count < CATEGORIES_MAX && is_word(&column->values[column->value_count - 1]);
    return !names && brief >= PASSING_VALUES_MIN && 10 * brief > 7 * repeated;
}

static void spread_values(struct outlook *outlook, const struct column *column,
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
        uint32_t spread = unseen_spread(&unseen, frequency);
        if (is_closed(&column->values[i])) {
            spread = 1;
        } else if (column->value_count == column->row_count || outlook->tells_time ||
                   (passing && is_brief(column, lifetimes[i]))) {
            spread = SPREAD_ENDLESS;
        }
        outlook->spreads[i] = spread;
        if (frequency == 1 && outlook->spreads[i] > 1) {
            outlook->single_spread = outlook->spreads[i];
        }
    }
}

struct outlook outlook_of(const struct column *column, const struct chronology *chronology)
{
    struct outlook outlook = {.spreads = memory_allocate(column->value_count, sizeof(uint32_t)),
                              .scale = scale_of_column(column),
                              .tells_time = column == chronology->clock};
    struct lifetime *lifetimes = lifetimes_of(column, chronology);
    find_trend(&outlook, column, chronology, lifetimes);
    if (!outlook.trend) {
        spread_values(&outlook, column, lifetimes);
    }
    free(lifetimes);
    return outlook;
}
