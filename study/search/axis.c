#include "study/search/axis.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "study/json/file.h"
#include "study/load/quantity.h"
#include "study/same_json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { RANGE_STEPS = 4096, LIST_MAX = 10000, STEPS_MIN = 100 };

/* A number, or with a quantity its bytes or nanoseconds. */
struct amount {
    double number;
    const struct quantity *quantity;
    json_t *json;
};

static bool amount_of(json_t *json, struct amount *amount)
{
    static const struct quantity *const quantities[] = {&quantity_bytes, &quantity_ns};
    *amount = (struct amount){json_number_value(json), NULL, json};
    for (size_t i = 0; i < COUNT_OF(quantities); i++) {
        long double number;
        if (quantity_parse(quantities[i], json, &number, &(struct error){0})) {
            *amount = (struct amount){(double)number, quantities[i], json};
            return isfinite(amount->number);
        }
    }
    return json_is_number(json);
}

static json_t *number_json(double number)
{
    return number == floor(number) && fabs(number) < 1e15 ? json_integer((json_int_t)number)
                                                          : json_real(json_printable(number));
}

/* To three digits of `scale`, or as many more as leave a narrow range its steps. */
static double rounded(double number, double scale, double span, bool whole)
{
    double step = pow(10, floor(log10(fmin(scale, span) / STEPS_MIN)));
    step = whole ? fmax(1, step) : step;
    return round(number / step) * step;
}

/* A range over a factor of ten or more is covered by equal factors, any other by equal steps. */
static void fill_range(struct axis *axis, struct amount low, struct amount high, bool whole)
{
    double span = high.number - low.number, last = low.number;
    bool takes_all = whole && span <= RANGE_STEPS;
    bool by_factors = !takes_all && low.number > 0 && high.number >= 10 * low.number;
    json_t *values = json_pack("[O]", low.json);
    for (int step = 1; step < RANGE_STEPS && span > 0; step++) {
        double place = (double)step / RANGE_STEPS;
        double number = by_factors ? low.number * pow(high.number / low.number, place)
                                   : low.number + span * place;
        double unit = 1;
        const char *unit_name = low.quantity ? quantity_unit(low.quantity, number / 2, &unit) : "";
        double scale = fmax(fabs(number), by_factors ? 0 : span / 10);
        double count = takes_all ? round(number)
                                 : rounded(number / unit, scale / unit, span / unit,
                                           low.quantity ? unit == 1 : whole);
        if (count * unit > last && count * unit < high.number) {
            last = count * unit;
            json_array_append_new(values, low.quantity ? json_sprintf("%.15g%s", count, unit_name)
                                                       : number_json(count));
        }
    }
    if (span > 0) {
        json_array_append(values, high.json);
    }
    json_decref(axis->values);
    axis->values = values;
}

void axis_use_fractions(struct axis *axis)
{
    struct amount low, high;
    amount_of(json_array_get(axis->values, 0), &low);
    amount_of(json_array_get(axis->values, (size_t)axis_size(axis) - 1), &high);
    fill_range(axis, low, high, false);
}

static json_t *end_json(const char *text, size_t length)
{
    char *copy = memory_checked(strndup(text, length));
    json_t *json = json_from_setting(copy);
    free(copy);
    if (json_is_real(json)) {
        json_t *plain = number_json(json_real_value(json));
        json_decref(json);
        return plain;
    }
    return json;
}

static bool read_range(struct axis *axis, json_t *from, json_t *to, struct error *error)
{
    struct amount low, high;
    if (!amount_of(from, &low) || !amount_of(to, &high) || low.quantity != high.quantity) {
        return error_input(error, "the ends of a range are both numbers, sizes or durations, like "
                                  "2..16, 1GiB..64GiB or 10s..1h");
    }
    if (low.number > high.number) {
        return error_input(error, "the range runs backwards; swap its ends");
    }
    if (!isfinite(high.number - low.number)) {
        return error_input(error, "the range is too wide; bring its ends closer");
    }
    bool whole = json_is_integer(from) && json_is_integer(to);
    axis->is_range = axis->is_ordered = true;
    axis->may_take_fractions = whole && low.number < high.number;
    fill_range(axis, low, high, whole);
    return true;
}

static int by_number(const void *a, const void *b)
{
    double left = ((const struct amount *)a)->number, right = ((const struct amount *)b)->number;
    return (left > right) - (left < right);
}

static bool read_list(struct axis *axis, const json_t *list, struct error *error)
{
    size_t count = json_array_size(list);
    if (count == 0 || count > LIST_MAX) {
        return error_input(error, "give a list of 1 to %d values, like [3, 6, 12]", LIST_MAX);
    }
    struct amount *amounts = memory_allocate(count, sizeof *amounts);
    axis->is_ordered = true;
    for (size_t i = 0; i < count; i++) {
        axis->is_ordered &= amount_of(json_array_get(list, i), &amounts[i]) &&
                            amounts[i].quantity == amounts[0].quantity;
    }
    if (axis->is_ordered) {
        qsort(amounts, count, sizeof *amounts, by_number);
    }
    axis->values = json_array();
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || !json_same(amounts[i].json, amounts[i - 1].json)) {
            json_array_append(axis->values, amounts[i].json);
        }
    }
    free(amounts);
    return true;
}

static bool read_values(struct axis *axis, const char *text, struct error *error)
{
    const char *dots = strstr(text, "..");
    json_t *list = json_from_setting(text);
    bool valid;
    if (json_is_array(list)) {
        valid = read_list(axis, list, error);
    } else if (dots && text[0] != '[') {
        json_t *from = end_json(text, (size_t)(dots - text));
        json_t *to = end_json(dots + 2, strlen(dots + 2));
        valid = read_range(axis, from, to, error);
        json_decref(from);
        json_decref(to);
    } else {
        valid =
            error_input(error, "write LOW..HIGH, or a JSON list in quotes that the shell keeps, "
                               "like 'balancer.policy=[\"fodo\", \"adaptive\"]'");
    }
    json_decref(list);
    return valid;
}

bool axis_parse(struct axis *axis, const char *text, struct error *error)
{
    const char *equals = strchr(text, '=');
    if (!equals) {
        return error_input(error, "write PATH=RANGE, like cluster.shards=2..16");
    }
    axis->path = memory_checked(strndup(text, (size_t)(equals - text)));
    return read_values(axis, equals + 1, error);
}

void axis_finish(struct axis *axis)
{
    free(axis->path);
    json_decref(axis->values);
}

double axis_place(const struct axis *axis, int index)
{
    return (index + 0.5) / axis_size(axis);
}

int axis_index(const struct axis *axis, double place)
{
    return (int)fmin(fmax(floor(place * axis_size(axis)), 0), axis_size(axis) - 1);
}
