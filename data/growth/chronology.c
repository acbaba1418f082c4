#include "data/growth/chronology.h"

#include "base/numbers.h"
#include "sim/random.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

#define IN_ORDER 0.99 /* a rank correlation */
#define RELATED 0.7

enum { PATH_BYTES = 200, TEXT_BYTES = 64, PROBES = 64, CLOCK_VALUES_MIN = 5 };

/* Dates whose text does not sort by time. What follows the seconds is ignored. */
static const char *const day_formats[] = {
    "%m/%d/%Y",     "%d/%m/%Y",  "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y",    "%Y/%m/%d", "%Y-%m-%d",
    "%a, %d %b %Y", "%b %d, %Y", "%d %b %Y", "%d-%b-%Y", "%a %b %d %Y", "%d/%b/%Y",
};

static bool read_written_date(const struct value *value, const char *format, double *ms)
{
    static const char *const time_formats[] = {"%I:%M:%S %p", "%I:%M %p", "%T", "%R"};
    char text[TEXT_BYTES];
    struct tm time = {0};
    if (value->type != VALUE_STRING || value->length >= sizeof text) {
        return false;
    }
    *(char *)mempcpy(text, value->bytes, value->length) = 0;
    const char *rest = strptime(text, format, &time);
    if (!rest || time.tm_year < 0) {
        return false;
    }
    rest += strspn(rest, " ,T:");
    for (size_t i = 0; i < COUNT_OF(time_formats); i++) {
        struct tm timed = time;
        if (strptime(rest, time_formats[i], &timed)) {
            time = timed;
            break;
        }
    }
    *ms = 1000 * (double)timegm(&time);
    return true;
}

/* The first format that reads all the text among some of the values; NULL if none does. */
static const char *written_format(const struct value *values, size_t count)
{
    for (size_t f = 0; f < COUNT_OF(day_formats); f++) {
        size_t texts = 0, read = 0;
        for (size_t i = count; i > 0; i -= BSON_MIN(i, 1 + count / PROBES)) {
            texts += values[i - 1].type == VALUE_STRING && values[i - 1].length;
            read += read_written_date(&values[i - 1], day_formats[f], &(double){0});
        }
        if (read && read == texts) {
            return day_formats[f];
        }
    }
    return NULL;
}

struct choice {
    struct column_set *set;
    struct witnesses witnesses;
    size_t times_left, counters_left;
};

static void choose_among(struct choice *choice, const char *prefix, bson_iter_t *member)
{
    while (bson_iter_next(member)) {
        char path[PATH_BYTES];
        const char *key = bson_iter_key(member);
        bson_iter_t inner;
        struct value value;
        int length = snprintf(path, sizeof path, "%s%s%s", prefix, *prefix ? "." : "", key);
        if (length >= PATH_BYTES || strchr(key, '.') || BSON_ITER_HOLDS_ARRAY(member) ||
            !bson_utf8_validate(path, length, false)) {
            continue;
        }
        if (element_enter(member, &inner)) {
            choose_among(choice, path, &inner);
            continue;
        }
        struct arena arena = {0};
        value_from_bson(member, &(struct pool){.arena = &arena}, &value);
        struct scale scale = scale_of_value(&value);
        size_t *left = scale.step_ms > 0 || written_format(&value, 1) ? &choice->times_left
                       : scale_counts(&scale) && scale.highest > 999  ? &choice->counters_left
                                                                      : NULL;
        if (!strcmp(path, "_id")) {
            choice->times_left *= value.type != VALUE_OBJECT_ID || scale.step_ms == 0;
        } else if (left && *left) {
            --*left;
            choice->witnesses.columns[choice->witnesses.count++] =
                column_set_keep(choice->set, path);
        }
        arena_finish(&arena);
    }
}

struct witnesses witnesses_choose(struct column_set *set, const struct record *first)
{
    struct choice choice = {set, .times_left = WITNESS_TIMES_MAX,
                            .counters_left = WITNESS_COUNTERS_MAX};
    bson_iter_t member;
    if (bson_iter_init_from_data(&member, first->bson, first->size) &&
        bson_iter_find(&member, "_id")) {
        choice.witnesses.columns[choice.witnesses.count++] = set->columns[0];
    }
    bson_iter_init_from_data(&member, first->bson, first->size);
    choose_among(&choice, "", &member);
    return choice.witnesses;
}

double chronology_correlation(const struct chronology *chronology, const struct column *column,
                              const bool *counted)
{
    double n = 0, x_sum = 0, y_sum = 0, xx = 0, yy = 0, xy = 0;
    for (size_t age = 0; age < column->row_count; age++) {
        uint32_t value = column->rows[chronology_row(chronology, age)];
        if (!counted || counted[value]) {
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
    bool whole_and_exact = n == (double)column->row_count && fabs(r) > IN_ORDER;
    return whole_and_exact || r * r * n > 11 ? r : 0;
}

/* Whether a word of the name, as in "lastSeen" or "due_at", starts with one of the stems. */
static bool has_stem(const char *name, const char *const *stems)
{
    for (const char *word = name; *word; word++) {
        bool starts = word == name || !isalpha((unsigned char)word[-1]) ||
                      (isupper((unsigned char)*word) && islower((unsigned char)word[-1]));
        for (const char *const *stem = stems; starts && *stem; stem++) {
            if (!strncasecmp(word, *stem, strlen(*stem))) {
                return true;
            }
        }
    }
    return false;
}

bool names_a_birth(const char *field)
{
    return has_stem(field, (const char *[]){"birth", "born", "dob", "dateofbirth", NULL});
}

/* How far a witness is trusted as the clock, from not at all upwards. */
enum trust {
    TRUST_NONE = 0,
    TRUST_SHUFFLED_ID = 5, /* an `_id` that looks like a counter, though the file is not in order */
    TRUST_LATER_TIME = 10,
    TRUST_SPARSE_COUNTER = 15,
    TRUST_TIME = 20,
    TRUST_COUNTER = 25,
    TRUST_CREATION_TIME = 40,
    TRUST_COUNTED_ID = 50,
    TRUST_TIMED_ID = 100,
    TRUST_FOR_FILE_ORDER = 8, /* more, for a time that the file's order follows */
};

static enum trust trust_in_name(const char *field)
{
    static const char *const creation[] = {"creat", "insert", "timestamp", NULL};
    static const char *const later[] = {"updat", "modif", "chang", "edit",  "last",  "next",
                                        "due",   "expir", "until", "end",   "dead",  "sched",
                                        "ship",  "deliv", "clos",  "delet", "renew", NULL};
    static const char *const plain[] = {"at", "t", "ts", "time", "date", "when"};
    for (size_t i = 0; i < COUNT_OF(plain); i++) {
        if (!strcasecmp(field, plain[i])) {
            return TRUST_CREATION_TIME - 1;
        }
    }
    /* A nested one may be that of something else, as "customer.created" is. */
    return has_stem(field, creation) ? TRUST_CREATION_TIME - 5 * (strchr(field, '.') != NULL)
           : has_stem(field, later)  ? TRUST_LATER_TIME
                                     : TRUST_TIME;
}

/* A witness's values as points in time, or on a counter. */
struct reading {
    const struct column *column;
    struct scale scale;
    const char *format; /* of dates that do not sort */
    double in_file_order, trust;
};

static bool read_time(const struct reading *reading, size_t index, double *time)
{
    const struct value *value = &reading->column->values[index];
    wide number;
    if (reading->format) {
        return read_written_date(value, reading->format, time);
    }
    if (!scale_read(&reading->scale, value, &number)) {
        return false;
    }
    *time = (double)number * (reading->scale.step_ms > 0 ? reading->scale.step_ms : 1);
    return true;
}

/* Of some rows from all over the file: the share that can be read, and nearly their extremes. */
struct extent {
    double share, low, high;
};

static int compare_reals(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static struct extent extent_of(const struct reading *reading)
{
    enum { ROWS = 1000 };
    const struct column *column = reading->column;
    double times[ROWS];
    size_t count = BSON_MIN(column->row_count, ROWS), read = 0;
    for (size_t i = 0; i < count; i++) {
        read += read_time(reading, column->rows[i * column->row_count / count], &times[read]);
    }
    qsort(times, read, sizeof *times, compare_reals);
    return read ? (struct extent){(double)read / (double)count, times[read / 50],
                                  times[read - 1 - read / 50]}
                : (struct extent){0};
}

static double trust_in(const struct reading *reading)
{
    const struct column *column = reading->column;
    struct extent extent = extent_of(reading);
    bool id = !strcmp(column->name, "_id"), in_order = fabs(reading->in_file_order) > IN_ORDER;
    double distinct = (double)column->value_count / (double)column->row_count;
    if (extent.share < 0.8 || names_a_birth(column->name)) {
        return TRUST_NONE;
    }
    if (scale_counts(&reading->scale) && !reading->format) {
        double gap = (extent.high - extent.low) / (double)column->row_count;
        if (distinct < 1 || gap > 1e4) {
            return TRUST_NONE;
        }
        /* A counter that falls is the clock only as the `_id` of an export from the newest on. */
        if (!in_order || (!id && reading->in_file_order < 0)) {
            return id && column->row_count >= PROBES ? TRUST_SHUFFLED_ID : TRUST_NONE;
        }
        return gap < 2 ? (id ? TRUST_COUNTED_ID : TRUST_COUNTER)
                       : (id ? TRUST_COUNTER : TRUST_SPARSE_COUNTER);
    }
    /* Dates over a lifetime tell of people or things, and ids that recur of other documents. */
    bool lifelong = extent.low < 25 * YEAR_MS || extent.high - extent.low > 25 * YEAR_MS;
    bool refers = scale_has_object_ids(&reading->scale) && distinct < 0.9;
    if ((reading->scale.step_ms == 0 && !reading->format) || lifelong || refers ||
        (!id && column->value_count < CLOCK_VALUES_MIN)) {
        return TRUST_NONE;
    }
    /* Between equals, the finer wins, and then the earlier. */
    return (id ? TRUST_TIMED_ID : trust_in_name(column->name)) +
           TRUST_FOR_FILE_ORDER * (fabs(reading->in_file_order) > RELATED) +
           2 * fmin(distinct, 0.5) - extent.high / YEAR_MS / 1000;
}

struct timed_value {
    double time;
    uint32_t index;
};

/* Each value's place by time, from 1; 0 if it is no time. */
static uint32_t *ranks_by_time(const struct reading *reading)
{
    size_t count = reading->column->value_count, read = 0;
    uint32_t *ranks = memory_allocate(count, sizeof *ranks);
    struct timed_value *timed = memory_allocate(count, sizeof *timed);
    for (uint32_t i = 0; i < count; i++) {
        timed[read].index = i;
        read += read_time(reading, i, &timed[read].time);
    }
    if (reading->format) {
        qsort(timed, read, sizeof *timed, compare_reals);
    }
    for (uint32_t i = 0; i < read; i++) {
        ranks[timed[i].index] = i + 1;
    }
    free(timed);
    return ranks;
}

/* A counting sort. A row without a time stays with the one before it. */
static uint32_t *order_by_time(const struct reading *reading)
{
    const struct column *column = reading->column;
    uint32_t *ranks = ranks_by_time(reading);
    uint32_t *starts = memory_allocate(column->value_count + 2, sizeof *starts);
    uint32_t *order = memory_allocate(column->row_count, sizeof *order);
    for (uint32_t row = 0, rank = 0; row < column->row_count; row++) {
        rank = ranks[column->rows[row]] ? ranks[column->rows[row]] : rank;
        starts[rank + 1]++;
    }
    for (size_t rank = 0; rank < column->value_count; rank++) {
        starts[rank + 1] += starts[rank];
    }
    for (uint32_t row = 0, rank = 0; row < column->row_count; row++) {
        rank = ranks[column->rows[row]] ? ranks[column->rows[row]] : rank;
        order[starts[rank]++] = row;
    }
    free(starts);
    free(ranks);
    return order;
}

static double correlation_with_file(const uint32_t *order, size_t count)
{
    double n = (double)count, squares = 0;
    for (size_t age = 0; age < count; age++) {
        squares += pow((double)order[age] - (double)age, 2);
    }
    return count > 1 ? 1 - 6 * squares / (n * (n * n - 1)) : 1;
}

static uint32_t *shuffled_order(size_t count)
{
    uint32_t *order = memory_allocate(count, sizeof *order);
    for (uint32_t i = 0; i < count; i++) {
        size_t other = random_below(random_mix(i), i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

static struct reading reading_of(const struct column *column)
{
    struct reading reading = {column, scale_of_column(column),
                              .in_file_order =
                                  chronology_correlation(&(struct chronology){0}, column, NULL)};
    if (reading.scale.step_ms == 0) {
        reading.format = written_format(column->values, column->value_count);
    }
    reading.trust = trust_in(&reading);
    return reading;
}

static void follow_clock(struct chronology *chronology, const struct reading *clock)
{
    chronology->clock = clock->column;
    if (clock->format || clock->in_file_order <= IN_ORDER) {
        chronology->order = order_by_time(clock);
        double correlation = correlation_with_file(chronology->order, clock->column->row_count);
        chronology->mixed = fabs(correlation) < RELATED;
        if (correlation > IN_ORDER) {
            free(chronology->order);
            chronology->order = NULL;
        }
    }
}

static double span_ms_of(const struct chronology *chronology)
{
    if (!chronology->time) {
        return 0;
    }
    /* Between two quantiles, so that a stray date does not count. */
    const struct column *clock = chronology->time;
    size_t margin = clock->row_count / 20, steps = clock->row_count - 1 - 2 * margin;
    wide times[2];
    for (size_t i = 0; i < 2; i++) {
        size_t age = margin + i * steps;
        while (!scale_read(&chronology->scale,
                           &clock->values[clock->rows[chronology_row(chronology, age)]],
                           &times[i])) {
            if (++age == clock->row_count) {
                return 0;
            }
        }
    }
    return steps && times[1] > times[0]
               ? (double)(times[1] - times[0]) * chronology->scale.step_ms *
                     (double)clock->row_count / (double)steps
               : 0;
}

struct chronology chronology_of(const struct witnesses *witnesses, size_t row_count)
{
    struct chronology chronology = {0};
    struct reading readings[COUNT_OF(witnesses->columns)];
    const struct reading *clock = NULL, *time = NULL, *end = readings + witnesses->count;
    bool by_random_id = false;
    for (struct reading *each = readings; each < end; each++) {
        *each = reading_of(witnesses->columns[each - readings]);
        bool in_order = fabs(each->in_file_order) > IN_ORDER;
        chronology.sorted |= in_order;
        by_random_id |= in_order && !strcmp(each->column->name, "_id") &&
                        scale_is_random(&each->scale, each->column);
        clock = each->trust > (clock ? clock->trust : TRUST_NONE) ? each : clock;
    }
    if (!clock) {
        chronology.order = by_random_id ? shuffled_order(row_count) : NULL;
        chronology.mixed = by_random_id;
        return chronology;
    }
    follow_clock(&chronology, clock);
    /* The clock may be a counter. */
    for (const struct reading *each = readings; each < end; each++) {
        if (each->scale.step_ms > 0 && each->trust > (time ? time->trust : TRUST_NONE) &&
            (each == clock || chronology_correlation(&chronology, each->column, NULL) > RELATED)) {
            time = each;
            chronology.time = time->column;
            chronology.scale = time->scale;
        }
    }
    chronology.span_ms = span_ms_of(&chronology);
    return chronology;
}
