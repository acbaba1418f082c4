#include "study/metrics.h"

#include "base/numbers.h"
#include "study/json/file.h"

#include <math.h>
#include <string.h>

#define ROW(id, member, its_key, its_unit, ...)                                                    \
    [M_##id] = {.key = its_key, .unit = its_unit, __VA_ARGS__},
#define FIGURE_ROW(id, type, ...) ROW(id, __VA_ARGS__)

const struct metric_info metrics[METRIC_COUNT] = {
    PHASE_METRICS(FIGURE_ROW, ROW, ROW) COMMAND_METRICS(FIGURE_ROW) SHARD_METRICS(FIGURE_ROW)};

static json_t *figure_json(enum unit unit, double figure)
{
    switch (unit) {
    case UNIT_COUNT:
    case UNIT_BYTES:
        return fabs(figure) < 0x1p63 ? json_integer((json_int_t)figure) : json_null();
    case UNIT_SECONDS:
        return json_seconds(figure);
    case UNIT_FLAG:
        return json_boolean(figure);
    default:
        return json_figure(unit == UNIT_MILLISECONDS ? figure / MILLISECOND_NS : figure);
    }
}

void metric_put(json_t *owner, enum metric_id id, double figure)
{
    const char *key = metrics[id].key, *dot = strchr(key, '.');
    if (dot) {
        if (!json_object_getn(owner, key, (size_t)(dot - key))) {
            json_object_setn_new(owner, key, (size_t)(dot - key), json_object());
        }
        owner = json_object_getn(owner, key, (size_t)(dot - key));
    }
    json_object_set_new_nocheck(owner, dot ? dot + 1 : key, figure_json(metrics[id].unit, figure));
}

double metric_get(const json_t *owner, enum metric_id id)
{
    const char *key = metrics[id].key, *dot = strchr(key, '.');
    const json_t *value =
        dot ? json_object_get(json_object_getn(owner, key, (size_t)(dot - key)), dot + 1)
            : json_object_get(owner, key);
    return json_is_number(value)    ? json_number_value(value)
           : json_is_boolean(value) ? (double)json_is_true(value)
                                    : NAN;
}

double metric_sum(const json_t *owners, enum metric_id id)
{
    double sum = 0;
    for (size_t i = 0; i < json_array_size(owners); i++) {
        sum += fmax(0, metric_get(json_array_get(owners, i), id));
    }
    return sum;
}
