#include "data/growth/mentions.h"

#include <math.h>
#include <stdlib.h>

/* Fewer values than STRANGERS_MIN are lookups of what does not exist. */
enum { POINTS_CHECKED = 2000, STRANGERS_MIN = 20, LOGGED_MIN = 5 };

struct intervals {
    const struct replay_interval **items;
    size_t count, capacity;
};

static void collect_clause(struct intervals *list, const struct replay *log,
                           const struct replay_clause *clause, const char *field)
{
    for (size_t c = 0; c < clause->condition_count; c++) {
        const struct replay_condition *condition = &clause->conditions[c];
        if (condition->unknown || strcmp(log->fields[condition->field], field) != 0) {
            continue;
        }
        list->items = memory_reserve(list->items, &list->capacity,
                                     list->count + condition->interval_count, sizeof *list->items);
        for (size_t i = 0; i < condition->interval_count; i++) {
            list->items[list->count++] = &condition->intervals[i];
        }
    }
}

static struct intervals collect(const struct source_setting *setting, const char *field)
{
    struct intervals list = {0};
    for (size_t l = 0; l < setting->log_count; l++) {
        const struct replay *log = setting->logs[l];
        for (size_t o = 0; o < log->operation_count; o++) {
            for (size_t c = 0; c < log->operations[o].clause_count; c++) {
                collect_clause(&list, log, &log->operations[o].clauses[c], field);
            }
        }
    }
    return list;
}

static int compare_values(const void *a, const void *b)
{
    return value_compare(a, b);
}

/* Each different value counts once. */
static void check_points(struct mentions *mentions, const struct column *column,
                         const struct intervals *list)
{
    struct value *points = memory_allocate(POINTS_CHECKED, sizeof *points);
    size_t wanted = BSON_MIN(list->count, POINTS_CHECKED), count = 0;
    for (size_t i = 0; i < wanted; i++) {
        const struct replay_interval *interval = list->items[i * list->count / wanted];
        if (interval->low.type != VALUE_NULL && !value_compare(&interval->low, &interval->high)) {
            points[count++] = interval->low;
        }
    }
    qsort(points, count, sizeof *points, compare_values);
    size_t other_types = 0, past_the_ends = 0;
    for (size_t i = 0; i < count; i++) {
        if (i && !value_compare(&points[i - 1], &points[i])) {
            continue;
        }
        size_t index = column_index_from(column, &points[i]);
        const struct value *next = &column->values[index];
        int rank = value_rank(points[i].type);
        bool below = index && value_rank(next[-1].type) == rank;
        bool above = index < column->value_count && value_rank(next->type) == rank;
        bool found = above && !value_compare(next, &points[i]);
        mentions->found += found;
        ++*(found || (below && above) ? &mentions->points
            : below || above          ? &past_the_ends
                                      : &other_types);
    }
    free(points);
    size_t all = mentions->points + other_types + past_the_ends;
    mentions->other_types = other_types >= STRANGERS_MIN && 2 * other_types > all;
    mentions->past_the_ends = past_the_ends >= STRANGERS_MIN && 10 * past_the_ends > all;
}

/* Turns values into passes over the file. */
struct ruler {
    const struct outlook *outlook;
    wide oldest, newest;
};

static double place_of_number(const struct ruler *ruler, wide number)
{
    int trend = ruler->outlook->trend;
    long double after = (long double)(number - ruler->newest) * trend,
                before = (long double)(ruler->oldest - number) * trend;
    long double period = ruler->outlook->pace.period;
    return (double)(after >= 0   ? 1 + after / period
                    : before > 0 ? -before / period
                                 : before / (before + after));
}

/* NAN for a value off the scale, or at its very end as that of an open range is. */
static double place_of(const struct ruler *ruler, const struct value *value)
{
    const struct scale *scale = &ruler->outlook->scale;
    wide number;
    return scale_read(scale, value, &number) && number < scale->highest &&
                   (number > scale->lowest || number == ruler->oldest)
               ? place_of_number(ruler, number)
               : NAN;
}

static int compare_places(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The last hundredth of the places counts only as far as it lies near the rest. A twentieth must
 * lie outside the file to show that the collection does. */
static void find_ends(struct mentions *mentions, double *places, size_t count)
{
    qsort(places, count, sizeof *places, compare_places);
    size_t low = count / 100, high = count - 1 - low;
    double near = (fmax(places[high], 1) - fmin(places[low], 0)) / 2;
    for (double limit = places[high] + near; high + 1 < count && places[high + 1] <= limit;) {
        high++;
    }
    for (double limit = places[low] - near; low && places[low - 1] >= limit;) {
        low--;
    }
    mentions->placed = true;
    mentions->oldest = places[count / 20] < 0 ? places[low] : 0;
    mentions->newest = places[count - 1 - count / 20] > 1 ? places[high] : fmin(places[high], 1);
}

/* A range's newer end may lie in the future, so it counts only if the range is narrow. */
static void place_logged(struct mentions *mentions, const struct ruler *ruler,
                         const struct intervals *list)
{
    double *places = memory_allocate(list->count, sizeof *places);
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++) {
        const struct replay_interval *interval = list->items[i];
        bool rising = ruler->outlook->trend == TREND_RISING;
        double older = place_of(ruler, rising ? &interval->low : &interval->high);
        double newer = place_of(ruler, rising ? &interval->high : &interval->low);
        places[count] = isnan(older) || newer - older < fabs(older) / 100 ? newer : older;
        count += !isnan(places[count]);
    }
    if (count >= LOGGED_MIN) {
        find_ends(mentions, places, count);
        mentions->logged = true;
    }
    free(places);
}

/* A log that asks for recent times tells by its own date where the collection ends. */
static void place_now(struct mentions *mentions, const struct ruler *ruler,
                      const struct source_setting *setting)
{
    double step_ms = ruler->outlook->scale.step_ms;
    for (size_t i = 0; step_ms > 0 && mentions->newest > 1 && i < setting->log_count; i++) {
        double now = place_of_number(ruler, (wide)((double)setting->logs[i]->ended_ms / step_ms));
        if (now > 0.99 * mentions->newest && now < 1.1 * mentions->newest) {
            mentions->newest = now;
            mentions->is_now = true;
        }
    }
}

static void place_bounds(struct mentions *mentions, const struct ruler *ruler,
                         const struct collection_spec *collection)
{
    double *places = memory_allocate(collection->chunk_count, sizeof *places);
    size_t count = 0;
    for (size_t i = 0; i < collection->chunk_count; i++) {
        places[count] = place_of(ruler, &collection->chunks[i].min.values[0]);
        count += !isnan(places[count]);
    }
    struct mentions bounds = {0};
    if (count) {
        find_ends(&bounds, places, count);
        mentions->logged &= bounds.newest <= fmax(mentions->newest, 1);
        mentions->is_now &= mentions->logged;
        mentions->placed = true;
        mentions->oldest = fmin(mentions->oldest, bounds.oldest);
        mentions->newest = fmax(mentions->newest, bounds.newest);
    }
    free(places);
}

struct mentions mentions_of(const struct column *column, const struct outlook *outlook,
                            const struct source_setting *setting)
{
    struct mentions mentions = {0};
    struct intervals list = collect(setting, column->name);
    check_points(&mentions, column, &list);
    bool rising = outlook->trend == TREND_RISING;
    struct ruler ruler = {.outlook = outlook};
    if (setting->bound > (int64_t)column->row_count && outlook->pace.period > 0 &&
        scale_read(&outlook->scale, &column->values[outlook->trend_first],
                   rising ? &ruler.oldest : &ruler.newest) &&
        scale_read(&outlook->scale, &column->values[outlook->trend_last],
                   rising ? &ruler.newest : &ruler.oldest)) {
        place_logged(&mentions, &ruler, &list);
        place_now(&mentions, &ruler, setting);
        const struct collection_spec *collection = setting->collection;
        if (collection && !collection->shard_key.fields[0].hashed &&
            !strcmp(collection->shard_key.fields[0].name, column->name)) {
            place_bounds(&mentions, &ruler, collection);
        }
    }
    free(list.items);
    return mentions;
}
