#include "report/reading.h"

#include "base/numbers.h"
#include "study/same_json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

json_t *read_value(const json_t *json, const char *path)
{
    size_t length = strcspn(path, ".");
    json_t *value = json_object_getn(json, path, length);
    return path[length] ? read_value(value, path + length + 1) : value;
}

static double number_of(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

double read_number(const json_t *json, const char *path)
{
    return number_of(read_value(json, path));
}

const char *read_text(const json_t *json, const char *path)
{
    const char *text = json_string_value(read_value(json, path));
    return text ? text : "";
}

double read_number_at(const json_t *array, size_t index)
{
    return number_of(json_array_get(array, index));
}

json_t *read_last(const json_t *array)
{
    return json_array_get(array, json_array_size(array) - 1);
}

size_t read_run_count(const json_t *result)
{
    return json_object_get(result, "phases") ? 1 : json_array_size(json_object_get(result, "runs"));
}

const json_t *read_run(const json_t *result, size_t index)
{
    return json_object_get(result, "phases")
               ? result
               : json_array_get(json_object_get(result, "runs"), index);
}

static char *parameters_text(const json_t *owner)
{
    const json_t *parameters = json_object_get(owner, "parameters");
    return memory_checked(parameters ? json_dumps(parameters, JSON_ENCODE_ANY) : strdup("{}"));
}

json_t *read_first_runs(const json_t *result)
{
    json_t *by_parameters = json_object(), *runs = json_array(), *entry;
    size_t index;
    json_array_foreach(json_object_get(result, "runs"), index, entry)
    {
        char *key = parameters_text(entry);
        if (!json_object_get(by_parameters, key)) {
            json_object_set(by_parameters, key, entry);
        }
        free(key);
    }
    json_array_foreach(json_object_get(result, "summary"), index, entry)
    {
        char *key = parameters_text(entry);
        json_t *run = json_object_get(by_parameters, key);
        json_array_append(runs, run ? run : json_null());
        free(key);
    }
    json_decref(by_parameters);
    return runs;
}

static void add_numbered(json_t *list, json_t *phase, json_t *number)
{
    json_t *copy = json_copy(phase);
    json_object_set_new(copy, "number", number);
    json_array_append_new(list, copy);
}

json_t *read_numbered_phases(const json_t *phases)
{
    json_t *list = json_array(), *phase, *member;
    size_t index, place;
    json_array_foreach(phases, index, phase)
    {
        add_numbered(list, phase, json_sprintf("%zu", index));
        json_array_foreach(json_object_get(phase, "of"), place, member)
        {
            add_numbered(list, member, json_sprintf("%zu.%zu", index, place));
        }
    }
    return list;
}

static int most_first(const void *a, const void *b, void *amounts)
{
    size_t left = *(const size_t *)a, right = *(const size_t *)b;
    double difference = ((double *)amounts)[right] - ((double *)amounts)[left];
    return difference != 0 ? (difference > 0 ? 1 : -1) : (left > right) - (left < right);
}

size_t *read_shard_order(struct arena *arena, const json_t *shards, enum metric_id id, bool sorted)
{
    size_t count = json_array_size(shards),
           *order = arena_allocate(arena, count + 1, sizeof *order);
    double *amounts = arena_allocate(arena, count + 1, sizeof *amounts);
    for (size_t i = 0; i < count; i++) {
        order[i] = i;
        amounts[i] = sorted ? fmax(0, metric_get(json_array_get(shards, i), id)) : 0;
    }
    qsort_r(order, count, sizeof *order, most_first, amounts);
    return order;
}

json_t *read_varied_parameters(const json_t *summary)
{
    json_t *varied = json_object(), *combination, *value;
    const json_t *first = json_object_get(json_array_get(summary, 0), "parameters");
    const json_t *last = json_object_get(read_last(summary), "parameters");
    json_t *order = json_object();
    size_t index;
    const char *path;
    json_array_foreach(summary, index, combination)
    {
        json_object_foreach(json_object_get(combination, "parameters"), path, value)
        {
            if (!json_same(value, json_object_get(first, path)) ||
                !json_same(value, json_object_get(last, path))) {
                json_object_set(order, path, json_true());
            } else if (!json_object_get(order, path)) {
                json_object_set(order, path, json_false());
            }
        }
    }
    json_object_foreach(order, path, value)
    {
        if (json_is_true(value)) {
            json_object_set(varied, path, value);
        }
    }
    json_decref(order);
    return varied;
}

size_t read_compared_phases(const json_t *summary, size_t *indexes, size_t count_max)
{
    const json_t *first = json_array_get(summary, 0);
    size_t phase_count = json_array_size(json_object_get(first, "phases")), count = 0;
    for (size_t phase = phase_count; phase-- > 0 && count < count_max;) {
        if (isfinite(read_estimate(first, phase, M_THROUGHPUT).mean)) {
            memmove(indexes + 1, indexes, count++ * sizeof *indexes);
            indexes[0] = phase;
        }
    }
    if (count == 0 && phase_count > 0) {
        indexes[count++] = phase_count - 1;
    }
    return count;
}

static void print_value(FILE *out, const json_t *value)
{
    void *first = json_object_iter((json_t *)value);
    const char *type = json_object_size(value) == 1 ? json_object_iter_key(first) : "";
    if (strcmp(type, "$minKey") == 0 || strcmp(type, "$maxKey") == 0) {
        fputs(type[2] == 'i' ? "MinKey" : "MaxKey", out);
    } else if (type[0] == '$') {
        print_value(out, json_object_iter_value(first));
    } else if (json_is_object(value)) {
        const char *key, *separator = "";
        json_t *member;
        fputc('{', out);
        json_object_foreach((json_t *)value, key, member)
        {
            fprintf(out, "%s%s: ", separator, key);
            print_value(out, member);
            separator = ", ";
        }
        fputc('}', out);
    } else if (json_is_string(value)) {
        fputs(json_string_value(value), out);
    } else if (json_is_real(value)) {
        fprintf(out, "%.15g", json_real_value(value));
    } else if (value) {
        json_dumpf(value, out, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    }
}

const char *value_label(struct arena *arena, const json_t *value)
{
    char *text;
    size_t size;
    FILE *out = memory_checked(open_memstream(&text, &size));
    print_value(out, value);
    fclose(out);
    const char *label = arena_format(arena, "%s", text);
    free(text);
    return label;
}

/* Words speak for themselves, where a number needs a name. */
static const char *short_name(const char *path, const json_t *value)
{
    const char *dot = strrchr(path, '.');
    if (json_is_string(value) || json_is_object(value)) {
        return "";
    }
    return dot ? dot + 1 : path;
}

const char *combination_label(struct arena *arena, const json_t *combination, json_t *varied,
                              bool with_paths)
{
    const char *label = "", *path;
    json_t *value;
    json_object_foreach(json_object_get(combination, "parameters"), path, value)
    {
        if (json_object_get(varied, path)) {
            const char *name = with_paths ? path : short_name(path, value);
            label = arena_format(arena, "%s%s%s%s%s", label, *label ? ", " : "", name,
                                 *name ? " = " : "", value_label(arena, value));
        }
    }
    return *label ? label : "the scenario";
}

const char *phase_label(struct arena *arena, const json_t *result, size_t index)
{
    const json_t *phase = json_array_get(json_object_get(read_run(result, 0), "phases"), index);
    const char *name = read_text(phase, "do");
    /* The name goes into plot scripts, so it must be one of ours. */
    bool plain = *name && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz_")];
    return plain ? arena_format(arena, "phase %zu (%s)", index, name)
                 : arena_format(arena, "phase %zu", index);
}

static const struct formatted dash = {"-"};

struct formatted format_seconds(double seconds)
{
    return isfinite(seconds) ? format_duration(seconds * 1e9) : dash;
}

struct formatted format_milliseconds(double milliseconds)
{
    return format_seconds(milliseconds / 1e3);
}

struct formatted format_rate(double per_second)
{
    struct formatted out = dash;
    if (per_second >= 100) {
        snprintf(out.text, sizeof out.text, "%.30s/s", format_count(per_second).text);
    } else if (isfinite(per_second)) {
        snprintf(out.text, sizeof out.text, "%.3g/s", per_second);
    }
    return out;
}

struct formatted format_ratio(double ratio)
{
    struct formatted out = dash;
    if (isfinite(ratio)) {
        snprintf(out.text, sizeof out.text, "%.2f", ratio);
    }
    return out;
}

struct formatted format_metric(enum metric_id id, double figure)
{
    static struct formatted (*const formats[])(double) = {
        [UNIT_COUNT] = format_count,     [UNIT_BYTES] = format_bytes,
        [UNIT_SECONDS] = format_seconds, [UNIT_MILLISECONDS] = format_milliseconds,
        [UNIT_RATE] = format_rate,       [UNIT_RATIO] = format_ratio,
        [UNIT_FLAG] = format_count,
    };
    return isfinite(figure) ? formats[metrics[id].unit](figure) : dash;
}

struct estimate read_estimate_in(const json_t *phase, enum metric_id id)
{
    const json_t *figure = json_object_get(phase, metric_name(id));
    return (struct estimate){read_number(figure, "mean"), read_number(figure, "low"),
                             read_number(figure, "high")};
}

struct estimate read_estimate(const json_t *combination, size_t phase, enum metric_id id)
{
    return read_estimate_in(json_array_get(json_object_get(combination, "phases"), phase), id);
}
