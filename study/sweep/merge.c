#include "study/sweep/merge.h"

#include "base/numbers.h"
#include "study/expect.h"
#include "study/json/file.h"
#include "study/result_json.h"
#include "study/sweep/runner.h"
#include "study/sweep/summary.h"

#include <stdlib.h>
#include <string.h>

enum { DETAILED_RUNS_MAX = 24, DETAILED_BYTES_MAX = 16 * MIB, SHARD_ROWS_MAX = 100000 };

/* As `sbatch --array` takes them: 2,5-7. */
static void list_parts(const bool *missing, size_t parts, char *text, size_t size)
{
    size_t used = 0;
    for (size_t first = 1; first <= parts && used < size; first++) {
        size_t last = first;
        while (missing[first] && last < parts && missing[last + 1]) {
            last++;
        }
        if (missing[first]) {
            used += (size_t)snprintf(text + used, size - used, "%s%zu", used ? "," : "", first);
        }
        if (last > first && used < size) {
            used += (size_t)snprintf(text + used, size - used, "-%zu", last);
        }
        first = last;
    }
    if (used >= size) {
        memcpy(text + size - sizeof "...", "...", sizeof "...");
    }
}

static void name_missing(const struct store *store, const size_t *absent, size_t count,
                         size_t foreign, struct error *error)
{
    struct arena arena = {0};
    size_t parts = (size_t)min64((int64_t)store->parts, SWEEP_RUNS_MAX);
    const char *work = "the sweep";
    if (parts > 1) {
        bool *missing = arena_allocate(&arena, parts + 1, sizeof *missing);
        for (size_t i = 0; i < count; i++) {
            missing[part_of_run(absent[i], parts)] = true;
        }
        char list[600];
        list_parts(missing, parts, list, sizeof list);
        work =
            arena_format(&arena, "part%s %s of %zu", strpbrk(list, ",-") ? "s" : "", list, parts);
    }
    const char *mixture = ", or are of another scenario, input or build than the first saved run";
    error_input(error, "%zu of %zu runs are missing%s; run %s again, then merge", count,
                store->run_count, foreign ? mixture : "", work);
    error_in_file(error, store->folders[0]);
    arena_finish(&arena);
}

bool merge_check(struct store *store, struct error *error)
{
    size_t *absent = memory_allocate(store->run_count, sizeof *absent);
    size_t count = 0;
    size_t foreign = 0;
    for (size_t run = 0; run < store->run_count; run++) {
        enum stored found = store_check(store, run);
        foreign += found == STORED_OTHER_SWEEP;
        if (found != STORED_RUN) {
            absent[count++] = run;
        }
    }
    if (count) {
        name_missing(store, absent, count, foreign, error);
    }
    free(absent);
    return count == 0;
}

/* Frees the text, which may be NULL after an error. */
static json_t *parse_run(struct store *store, size_t run, char *text, struct error *error)
{
    json_t *json = text ? json_loads(text, 0, NULL) : NULL;
    if (text && !json) {
        store_damaged(store, run, error);
    }
    free(text);
    return json;
}

/* A shard's figures take over a kilobyte as JSON, and there may be thousands in every run. */
static void ration_shards(json_t *brief, size_t *rows)
{
    bool room = *rows < SHARD_ROWS_MAX;
    size_t index;
    json_t *phase;
    json_array_foreach(json_object_get(brief, "phases"), index, phase)
    {
        *rows += json_array_size(json_object_get(phase, "shards")) *
                 (1 + json_object_size(json_object_get(phase, "collections")));
        if (!room) {
            json_object_del(phase, "collections");
            json_object_del(phase, "shards");
        }
    }
}

json_t *merge_briefs(struct store *store, struct error *error)
{
    json_t *runs = json_array();
    json_t *result = json_pack("{sisO?so}", "format", RESULT_FORMAT, "version",
                               json_object_get(store->label, "version"), "runs", runs);
    bool complete = true;
    for (size_t run = 0, rows = 0; complete && run < store->run_count; run++) {
        json_t *brief = parse_run(store, run, store_read(store, run, STORE_BRIEF, error), error);
        ration_shards(brief, &rows);
        complete = json_array_append_new(runs, brief) == 0;
    }
    json_object_set_new(result, "summary", sweep_summarize(runs));
    if (!complete || !expect_judge(json_object_get(store->label, "expect"), result, error)) {
        json_decref(result);
        return NULL;
    }
    return result;
}

bool merge_has_all_shards(const json_t *briefs)
{
    const json_t *runs = json_object_get(briefs, "runs");
    const json_t *phases =
        json_object_get(json_array_get(runs, json_array_size(runs) - 1), "phases");
    return json_object_get(json_array_get(phases, 0), "shards") != NULL;
}

bool merge_add_detail(struct store *store, json_t *briefs, struct error *error)
{
    size_t count = store->run_count <= DETAILED_RUNS_MAX ? store->run_count : 1;
    for (size_t run = 0, bytes = 0; run < count && bytes < DETAILED_BYTES_MAX; run++) {
        char *text = store_read(store, run, STORE_WHOLE, error);
        bytes += text ? strlen(text) : 0;
        if (json_array_set_new(json_object_get(briefs, "runs"), run,
                               parse_run(store, run, text, error)) != 0) {
            return false;
        }
    }
    return true;
}

static bool write_runs(struct store *store, FILE *out, struct error *error)
{
    for (size_t run = 0; run < store->run_count && !ferror(out); run++) {
        char *text = store_read(store, run, STORE_WHOLE, error);
        if (!text) {
            return false;
        }
        fputs(run ? ",\n" : "[\n", out);
        fputs(text, out);
        free(text);
    }
    fputs("\n]", out);
    return true;
}

bool merge_write(struct store *store, const json_t *briefs, FILE *out, struct error *error)
{
    char separator = '{';
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)briefs, key, value)
    {
        fprintf(out, "%c\"%s\":", separator, key);
        separator = ',';
        if (strcmp(key, "runs") != 0) {
            json_dumpf(value, out, JSON_PRINT_FLAGS | JSON_COMPACT | JSON_ENCODE_ANY);
        } else if (!write_runs(store, out, error)) {
            return false;
        }
    }
    fputs("}\n", out);
    return true;
}
