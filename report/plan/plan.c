#include "report/plan/plan.h"

#include "base/embedded.h"
#include "base/numbers.h"
#include "models/release.h"
#include "report/plan/ranges.h"
#include "report/reading.h"

#include <stdlib.h>
#include <string.h>

extern const struct embedded_file plan_files[];

#define BLANK "/* plan */"

/* In ASCII, so that nothing in a name can end a line or hide what follows it. */
static void write_data(FILE *out, const char *before, const json_t *json)
{
    fputs(before, out);
    json_dumpf(json, out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
}

/* JavaScript's numbers have 53 bits, and the server wants a hash as a long. */
static json_t *exact_json(json_t *value, bool hashed)
{
    json_int_t integer = json_integer_value(value);
    if (json_is_integer(value) && (hashed || integer != (int32_t)integer)) {
        return json_pack("{so}", "$numberLong", json_sprintf("%" JSON_INTEGER_FORMAT, integer));
    }
    json_t *copy = json_copy(value), *member;
    const char *name;
    size_t index;
    json_object_foreach(value, name, member)
    {
        json_object_set_new(copy, name,
                            name[0] == '$' ? json_incref(member) : exact_json(member, false));
    }
    json_array_foreach(value, index, member)
    {
        json_array_set_new(copy, index, exact_json(member, false));
    }
    return copy;
}

static void write_range(FILE *out, json_t *key, const struct plan_range *range)
{
    json_t *values = json_array(), *order;
    const char *field;
    json_object_foreach(key, field, order)
    {
        json_array_append_new(
            values, exact_json(json_object_get(range->min, field), json_is_string(order)));
    }
    json_t *row = json_pack("{sossss*so*}", "min", values, "on", range->on, "to",
                            strcmp(range->on, range->to) != 0 ? range->to : NULL, "joins",
                            range->is_cut ? NULL : json_true());
    write_data(out, "            ", row);
    fputs(",\n", out);
    json_decref(row);
}

static bool balances_as_mongodb(const json_t *scenario)
{
    for (const struct release *release = releases; release->name; release++) {
        if (!strcmp(release->name, read_text(scenario, "cluster.mongodb"))) {
            return !strcmp(release->policy, read_text(scenario, "balancer.policy"));
        }
    }
    return false;
}

static void write_collection(FILE *out, const char *namespace, const json_t *collection,
                             bool balanced, struct plan_ranges ranges)
{
    json_t *key = read_value(collection, "shard_key"), *fields = json_array(), *order;
    const char *field;
    json_object_foreach(key, field, order)
    {
        json_array_append_new(fields, json_pack("[sO]", field, order));
    }
    json_t *name = json_string(namespace);
    write_data(out, "        {\"namespace\": ", name);
    write_data(out, ", \"key\": ", fields);
    fprintf(out, ", \"balance_after\": %s, \"ranges\": [\n",
            balanced && !json_is_false(read_value(collection, "balance")) ? "true" : "false");
    for (size_t i = 0; i < ranges.count; i++) {
        write_range(out, key, &ranges.items[i]);
    }
    fputs("        ]},\n", out);
    json_decref(name);
    json_decref(fields);
}

/* What the script does not do of a run's phases. */
struct leftovers {
    json_t *steps;
    json_t *rekeyed; /* the namespaces, as keys */
    bool grows;
};

static void find_leftovers(const json_t *phases, const char *only, struct leftovers *left)
{
    static const char *const steps[] = {"reshard_collection", "refine_shard_key", "remove_shard",
                                        "move_primary", "move_collection"};
    enum { REKEYINGS = 2 };
    size_t index;
    json_t *phase;
    json_array_foreach(phases, index, phase)
    {
        find_leftovers(read_value(phase, "of"), only, left);
        left->grows |= !strcmp(read_text(phase, "do"), "grow");
        for (size_t i = 0; i < COUNT_OF(steps); i++) {
            if (strcmp(read_text(phase, "do"), steps[i]) != 0) {
                continue;
            }
            json_array_append(left->steps, phase);
            if (i < REKEYINGS) {
                const char *namespace = read_text(phase, "collection");
                json_object_set(left->rekeyed, *namespace ? namespace : only, json_true());
            }
        }
    }
}

/* From each namespace to its chunks. */
static json_t *group_chunks(const json_t *chunks)
{
    json_t *groups = json_object(), *chunk;
    size_t index;
    json_array_foreach(chunks, index, chunk)
    {
        const char *namespace = read_text(chunk, "collection");
        if (!json_object_get(groups, namespace)) {
            json_object_set_new(groups, namespace, json_array());
        }
        json_array_append(json_object_get(groups, namespace), chunk);
    }
    return groups;
}

static struct plan_size write_collections(FILE *out, const json_t *result, const json_t *rekeyed)
{
    const json_t *scenario = read_value(result, "scenario");
    json_t *first = group_chunks(read_value(result, "initial_chunks"));
    json_t *last = group_chunks(read_value(result, "chunks")), *collection;
    struct plan_size size = {0};
    const char *namespace;
    json_object_foreach(read_value(scenario, "collections"), namespace, collection)
    {
        if (!read_value(collection, "census") || json_object_get(rekeyed, namespace)) {
            continue;
        }
        struct arena arena = {0};
        struct plan_ranges ranges = plan_ranges_between(json_object_get(first, namespace),
                                                        json_object_get(last, namespace), &arena);
        if (json_is_false(read_value(collection, "census_values"))) {
            size.without_values += ranges.moves > 0;
        } else if (ranges.moves || ranges.splits) {
            write_collection(out, namespace, collection, balances_as_mongodb(scenario), ranges);
            size.collections++;
            size.splits += ranges.splits;
            size.moves += ranges.moves;
        }
        arena_finish(&arena);
    }
    json_decref(first);
    json_decref(last);
    return size;
}

static json_t *new_shards_json(const json_t *result)
{
    const json_t *given = read_value(result, "scenario.cluster.shards");
    const json_t *shards = read_value(read_last(read_value(result, "phases")), "shards");
    json_t *names = json_object();
    for (size_t i = json_is_array(given) ? json_array_size(given)
                                         : (size_t)json_integer_value(given);
         i < json_array_size(shards); i++) {
        json_t *name = read_value(json_array_get(shards, i), "name");
        json_object_set(names, json_string_value(name), name);
    }
    return names;
}

static void write_script(FILE *out, const json_t *result, const json_t *steps,
                         const char *collections)
{
    const char *text = plan_files->text, *blank = strstr(text, BLANK);
    json_t *new_shards = new_shards_json(result);
    fwrite(text, 1, (size_t)(blank - text), out);
    write_data(out, "\n    \"new_shards\": ", new_shards);
    write_data(out, ",\n    \"left_to_you\": ", steps);
    fprintf(out, ",\n    \"collections\": [\n%s    ],\n%s", collections, blank + strlen(BLANK));
    json_decref(new_shards);
}

struct plan_size plan_add(struct output *output, const json_t *result)
{
    struct leftovers left = {json_array(), json_object(), false};
    void *only = json_object_iter(read_value(result, "scenario.collections"));
    find_leftovers(read_value(result, "scenario.phases"), only ? json_object_iter_key(only) : "",
                   &left);
    char *collections;
    FILE *stream = memory_checked(open_memstream(&collections, &(size_t){0}));
    /* After months of growth the moves are of data that does not exist yet. */
    struct plan_size size = only && !left.grows ? write_collections(stream, result, left.rekeyed)
                                                : (struct plan_size){0};
    fclose(stream);
    output_retire(output, PLAN_NAME);
    if (size.collections) {
        write_script(output_add(output, PLAN_NAME), result, left.steps, collections);
    }
    free(collections);
    json_decref(left.steps);
    json_decref(left.rekeyed);
    return size;
}
