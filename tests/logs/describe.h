/* A log's operations as text that a test can compare: one line for each, as "find order=5 limit 4".
 */
#pragma once

#include "data/logs/query_log.h"
#include "tests/core/test.h"
#include "tests/data/files.h"

#include <stdlib.h>

static struct arena arena; /* lives as long as the tests */

static inline const char *describe_condition(const struct replay *log,
                                             const struct replay_condition *condition)
{
    const char *field = log->fields[condition->field];
    const struct value *value = &condition->intervals->low;
    if (condition->unknown) {
        return arena_format(&arena, " %s=?", field);
    }
    return !condition->equality ? arena_format(&arena, " %s", field)
           : value->type == VALUE_STRING
               ? arena_format(&arena, " %s=%.*s", field, (int)value->length, value->bytes)
               : arena_format(&arena, " %s=%ld", field, value->integer);
}

static inline const char *describe_operation(const struct replay *log,
                                             const struct replay_operation *operation)
{
    static const char *const names[] = {"find",   "count",  "distinct", "aggregate",
                                        "insert", "update", "delete",   "findAndModify"};
    const struct replay_write *write = operation->write;
    const char *text =
        arena_format(&arena, "%s%s%s", names[operation->command],
                     write && write->multi ? "Many" : "", write && write->upsert ? " upsert" : "");
    for (size_t i = 0; operation->clause_count && i < operation->clauses->condition_count; i++) {
        text = arena_format(&arena, "%s%s", text,
                            describe_condition(log, &operation->clauses->conditions[i]));
    }
    if (operation->kind == OPERATION_INSERT) {
        return arena_format(&arena, "%s %d%s", text, operation->count,
                            operation->unordered ? " unordered" : "");
    }
    return operation->limit && !write ? arena_format(&arena, "%s limit %ld", text, operation->limit)
                                      : text;
}

static inline int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* In alphabetical order, each followed by "; ". */
static inline const char *join_sorted(const char **texts, size_t count)
{
    qsort(texts, count, sizeof *texts, compare_texts);
    const char *all = "";
    for (size_t i = 0; i < count; i++) {
        all = arena_format(&arena, "%s%s; ", all, texts[i]);
    }
    return all;
}

static inline const char *describe(const struct replay *log)
{
    const char **texts = arena_allocate(&arena, log->operation_count, sizeof *texts);
    for (size_t i = 0; i < log->operation_count; i++) {
        texts[i] = describe_operation(log, &log->operations[i]);
    }
    return join_sorted(texts, log->operation_count);
}

static inline const struct replay *read_log(const char *path, const char *namespace,
                                            const char *source_path)
{
    struct error error = {0};
    const struct replay *log = query_log_read(path, namespace, source_path, &arena, &error);
    assert_string_equal(error.message, "");
    return log;
}
