/* delete_many and update_many. A router may take a filter loosely, but these must find exactly the
 * documents that match, so an operator that is not exact on ranges of values is refused. */
#include "data/queries/statement.h"
#include "data/formats/extended_json.h"
#include "study/json/extended.h"
#include "study/load/loader.h"

#include <stdlib.h>
#include <string.h>

/* The filter reader multiplies no more alternatives than this. */
enum { ALTERNATIVES_MAX = 256 };

static const char *const comparisons[] = {"$eq",  "$ne", "$lt",  "$lte", "$gt",
                                          "$gte", "$in", "$nin", NULL};

static bool is_listed(const char *name, const char *const *names)
{
    while (*names && strcmp(*names, name) != 0) {
        names++;
    }
    return *names;
}

static bool refuse_operator(struct loader *loader, const char *name)
{
    return loader_fail(loader, name,
                       "this is not simulated here; use $eq, $ne, $lt, $lte, $gt, $gte, $in and "
                       "$nin on fields, and $and and $or around them");
}

static bool value_check(struct loader *loader, const char *field, const json_t *json)
{
    struct value value;
    if (!value_from_json(json, loader->arena, &value, loader->error)) {
        return false;
    }
    if (value.type == VALUE_REGEX) {
        return error_input(loader->error, "a pattern is not simulated here; give a range of text");
    }
    return field_type_check(loader, field, &value);
}

static bool operand_check(struct loader *loader, const char *field, const char *comparison,
                          const json_t *operand)
{
    if (strcmp(comparison, "$in") != 0 && strcmp(comparison, "$nin") != 0) {
        return value_check(loader, field, operand);
    }
    for (size_t i = 0; i < json_array_size(operand); i++) {
        if (!value_check(loader, field, json_array_get(operand, i))) {
            return error_prepend_index(loader->error, i);
        }
    }
    return json_is_array(operand) || error_input(loader->error, "write a list of values");
}

/* Such an object is a value of Extended JSON, and holds no operators. */
static bool is_wrapper(const char *first_key)
{
    static const char *const wrappers[] = {
        "$date",   "$oid",    "$numberInt", "$numberLong", "$numberDouble", "$numberDecimal",
        "$minKey", "$maxKey", "$binary",    "$uuid",       "$timestamp",    "$regularExpression",
        NULL};
    return is_listed(first_key, wrappers);
}

static bool condition_check(struct loader *loader, const char *field, json_t *condition)
{
    const char *name = json_object_iter_key(json_object_iter(condition));
    if (!name || name[0] != '$' || is_wrapper(name)) {
        return value_check(loader, field, condition);
    }
    json_t *operand;
    json_object_foreach(condition, name, operand)
    {
        if (!is_listed(name, comparisons)) {
            return refuse_operator(loader, name);
        }
        if (!operand_check(loader, field, name, operand)) {
            return loader_within(loader, name);
        }
    }
    return true;
}

static bool filter_check(struct loader *loader, json_t *filter, size_t phase, size_t *alternatives);

/* Two lists of alternatives that must both hold make one for each pair. */
static bool multiply(struct loader *loader, size_t *alternatives, size_t factor)
{
    bool both_several = *alternatives > 1 && factor > 1;
    *alternatives *= factor;
    return !both_several || *alternatives <= ALTERNATIVES_MAX ||
           error_input(loader->error, "its $or lists combine in over %d ways; use $in for some",
                       ALTERNATIVES_MAX);
}

static bool branches_check(struct loader *loader, const json_t *list, bool any, size_t phase,
                           size_t *alternatives)
{
    size_t count = any ? 0 : 1;
    for (size_t i = 0; i < json_array_size(list); i++) {
        size_t own;
        if (!filter_check(loader, json_array_get(list, i), phase, &own) ||
            (!any && !multiply(loader, &count, own))) {
            return error_prepend_index(loader->error, i);
        }
        count += any ? own : 0;
    }
    return json_array_size(list) ? multiply(loader, alternatives, count)
                                 : error_input(loader->error, "write a list of filters");
}

static bool filter_check(struct loader *loader, json_t *filter, size_t phase, size_t *alternatives)
{
    *alternatives = 1;
    const char *name;
    json_t *member;
    json_object_foreach(filter, name, member)
    {
        bool any = !strcmp(name, "$or"), branches = any || !strcmp(name, "$and");
        if (name[0] == '$' && !branches) {
            return refuse_operator(loader, name);
        }
        if (branches ? !branches_check(loader, member, any, phase, alternatives)
                     : !field_want(loader, name, phase) || !condition_check(loader, name, member)) {
            return loader_within(loader, name);
        }
    }
    return json_is_object(filter) || error_input(loader->error, "write a filter, like {\"a\": 1}");
}

/* As a driver would send it. The update sets a field that no key has. */
static bool statement_read(struct loader *loader, json_t *filter, struct filter_reader *reader,
                           struct replay_operation *operation)
{
    json_t *json =
        operation->command == COMMAND_DELETE
            ? json_pack("{sOsi}", "q", filter, "limit", 0)
            : json_pack("{sOs{s{ss}}sb}", "q", filter, "u", "$set", "_padding", "", "multi", true);
    char *text = memory_checked(json_dumps(json, JSON_COMPACT));
    bson_t wrapper = BSON_INITIALIZER;
    bson_iter_t statement;
    bool valid = extended_json_append(&wrapper, "", 0, text) &&
                 bson_iter_init_find(&statement, &wrapper, "");
    if (valid) {
        statement_read_write(reader, &statement, &statement, operation);
    }
    bson_destroy(&wrapper);
    free(text);
    json_decref(json);
    return (valid && reader->field_count < LOG_FIELDS_MAX) ||
           error_input(loader->error,
                       "it is nested too deeply, or has %d fields or more; simplify it",
                       LOG_FIELDS_MAX);
}

bool statement_load(struct loader *loader, json_t *json, struct phase_spec *phase, size_t index)
{
    json_t *filter = json_object_get(json, "filter");
    struct pool pool = {.arena = loader->arena};
    struct filter_reader *reader = arena_allocate(loader->arena, 1, sizeof *reader);
    reader->pool = &pool;
    reader->keeps_all = true;
    struct replay_operation *operation = arena_allocate(loader->arena, 1, sizeof *operation);
    *operation = (struct replay_operation){
        .command = phase->kind == PHASE_DELETE_MANY ? COMMAND_DELETE : COMMAND_UPDATE,
        .count = 1,
        .returned = -1};
    if (!filter_check(loader, filter, index, &(size_t){0}) ||
        !statement_read(loader, filter, reader, operation)) {
        return loader_within(loader, "filter");
    }
    struct replay *log = arena_allocate(loader->arena, 1, sizeof *log);
    *log = (struct replay){.namespace = loader->collection->namespace,
                           .operations = operation,
                           .operation_count = 1,
                           .total = 1,
                           .fields = reader->fields,
                           .field_count = reader->field_count};
    phase->statement = log;
    return true;
}
