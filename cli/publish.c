#include "cli/publish.h"

#include "cli/console.h"
#include "report/plan/plan.h"
#include "study/expect.h"
#include "study/json/file.h"
#include "study/sweep/merge.h"

#include <stdlib.h>
#include <string.h>

enum { SETTINGS_NAMED_MAX = 3, SETTING_BYTES_MAX = 60 };

/* A sweep goes by what it varies, so that its page is the same however its parts were run. */
static const char *subject_of_sweep(const json_t *first_run, struct arena *arena)
{
    const char *subject = NULL, *path;
    json_t *value;
    json_object_foreach(json_object_get(first_run, "parameters"), path, value)
    {
        subject = subject ? arena_format(arena, "%s, %s", subject, path)
                          : arena_format(arena, "Sweep of %s", path);
    }
    return subject ? subject : "Sweep of seeds";
}

/* Such as "orders.json" or "first.json with cluster.shards=8". */
static const char *subject_of(const struct options *options, const json_t *drawn,
                              struct arena *arena)
{
    const json_t *first_run = json_array_get(json_object_get(drawn, "runs"), 0);
    if (first_run) {
        return subject_of_sweep(first_run, arena);
    }
    if (!options->argument_count) {
        return NULL;
    }
    const char *name = basename(options->arguments[0]);
    bool telling = *name && strcmp(name, "scenario.json") != 0;
    const char *subject = telling ? name : options->arguments[0];
    if (options->argument_count > 1) {
        subject = arena_format(arena, "%s and %zu more", subject, options->argument_count - 1);
    }
    for (size_t i = 0; i < options->setting_count && i <= SETTINGS_NAMED_MAX; i++) {
        const char *setting = options->settings[i];
        int length =
            (int)(strlen(setting) > SETTING_BYTES_MAX ? strcspn(setting, "=") : strlen(setting));
        subject = i < SETTINGS_NAMED_MAX ? arena_format(arena, "%s%s%.*s", subject,
                                                        i ? ", " : " with ", length, setting)
                                         : arena_format(arena, "%s and more", subject);
    }
    return subject;
}

static bool write_report(const struct options *options, struct report *report, output_writer *write,
                         void *context, const json_t *drawn, struct error *error)
{
    if (!options->out) {
        return true;
    }
    report->files.folder = options->out;
    output_add_writer(&report->files, "result.json", write, context);
    struct arena arena = {0};
    report->subject = subject_of(options, drawn, &arena);
    bool written = report_write(report, drawn, error);
    report->subject = NULL;
    arena_finish(&arena);
    return written;
}

static void announce(const struct options *options, const struct report *report)
{
    if (report->no_plots.kind) {
        console_note("%s", report->no_plots.message);
    }
    if (options->out) {
        console_note("wrote %s/report.html, with the result and its data beside it", options->out);
    }
}

static void announce_plan(const struct options *options, struct plan_size plan)
{
    if (plan.collections) {
        console_note("wrote %s/" PLAN_NAME
                     " for mongosh (collections: %zu, splits: %zu, moves: %zu)",
                     options->out, plan.collections, plan.splits, plan.moves);
    }
    if (plan.without_values) {
        console_note("a plan needs real keys; for one, take the snapshot without --no-values");
    }
}

static bool write_json(FILE *out, void *json, struct error *error)
{
    (void)error;
    json_write_line(json, out);
    return true;
}

bool publish_report(const struct options *options, struct report *report, const json_t *result,
                    const json_t *drawn, struct error *error)
{
    if (!write_report(options, report, write_json, (json_t *)result, drawn, error)) {
        return false;
    }
    announce(options, report);
    return true;
}

enum { MISSES_SHOWN_MAX = 10 };

static void note_misses(const json_t *result, size_t *shown)
{
    size_t index;
    json_t *entry;
    json_array_foreach(json_object_get(result, "expect"), index, entry)
    {
        if (json_is_true(json_object_get(entry, "passed")) || ++*shown > MISSES_SHOWN_MAX) {
            continue;
        }
        json_t *facts = json_pack(
            "{sO?sO*sO*sO*sO*}", "value", json_object_get(entry, "value"), "min",
            json_object_get(entry, "min"), "max", json_object_get(entry, "max"), "parameters",
            json_object_get(result, "parameters"), "seed", json_object_get(result, "seed"));
        char *text = json_dumps(facts, JSON_PRINT_FLAGS);
        console_note("expectation failed: %s: %s",
                     json_string_value(json_object_get(entry, "path")), text);
        free(text);
        json_decref(facts);
    }
    json_array_foreach(json_object_get(result, "runs"), index, entry)
    {
        note_misses(entry, shown);
    }
}

static bool print(const struct options *options, output_writer *write, void *context,
                  const json_t *drawn, struct error *error)
{
    console_progress_end();
    if (!options->json) {
        report_print(drawn, stdout);
    } else if (write(stdout, context, error)) {
        note_misses(drawn, &(size_t){0});
    } else {
        return false;
    }
    fflush(stdout);
    return true;
}

/* Files come first, as a reader that closes the pipe ends the program. A full disk does not keep
 * the result from being printed. */
static int publish(const struct options *options, output_writer *write, void *context,
                   const json_t *drawn)
{
    struct error error = {0};
    struct report report = {0};
    struct plan_size plan = options->out ? plan_add(&report.files, drawn) : (struct plan_size){0};
    if (plan.collections) {
        report.title = "Plan";
        report_add_commands(&report,
                            "To apply it, read " PLAN_NAME
                            " beside this page, set URI to a mongos, and run",
                            "mongosh \"${URI:?}\" " PLAN_NAME);
    }
    bool written = write_report(options, &report, write, context, drawn, &error);
    bool printed =
        (written || error.kind == ERROR_SYSTEM) && print(options, write, context, drawn, &error);
    if (written) {
        announce(options, &report);
        announce_plan(options, plan);
    }
    report_finish(&report);
    if (!written || !printed) {
        return console_fail(&error);
    }
    return expect_passed(drawn) ? EXIT_SUCCESS : EXIT_EXPECTATION_FAILED;
}

int publish_result(const struct options *options, const json_t *result)
{
    return publish(options, write_json, (json_t *)result, result);
}

struct merged {
    struct store *store;
    json_t *briefs;
};

static bool write_merged(FILE *out, void *context, struct error *error)
{
    const struct merged *merged = context;
    return merge_write(merged->store, merged->briefs, out, error);
}

int publish_sweep(const struct options *options, struct store *store)
{
    struct error error = {0};
    struct merged merged = {store, merge_briefs(store, &error)};
    bool ready = merged.briefs && (!options->out || merge_add_detail(store, merged.briefs, &error));
    int status =
        ready ? publish(options, write_merged, &merged, merged.briefs) : console_fail(&error);
    if (ready && options->out && !merge_has_all_shards(merged.briefs)) {
        console_note("the CSV files of shards and collections have only the first runs of so large "
                     "a sweep; result.json has all");
    }
    json_decref(merged.briefs);
    return status;
}
