/* Any JSON, read as `compare` reads a measured result and as `merge` reads a saved run, is refused
 * or shown. */
#include "real/comparison.h"
#include "report/comparison.h"
#include "report/parts.h"
#include "study/json/file.h"
#include "study/sweep/merge.h"
#include "tests/fuzz/fuzz.h"

#include <sys/stat.h>

static void compare(json_t *result, FILE *out)
{
    struct error error = {0};
    struct experiments experiments = {0};
    if (experiments_add(&experiments, result, "measured.json", &error)) {
        json_t *runs = json_object_get(result, "runs");
        json_t *given = runs ? json_incref(runs) : json_pack("[O]", result);
        json_t *simulated = comparison_match(&experiments, given, &error);
        if (simulated) {
            struct report report = {0};
            json_t *comparison = comparison_json(&experiments, simulated);
            comparison_show(comparison, &report, out);
            report_finish(&report);
            json_decref(comparison);
        }
        json_decref(simulated);
        json_decref(given);
    }
    experiments_finish(&experiments);
}

/* As the only run of a sweep. Its member `label` is the file's first line. */
static void save(const json_t *result)
{
    mkdir("runs", 0700);
    FILE *file = fopen("runs/0.jsonl", "we");
    require(file);
    json_t *label = json_pack("{si}", "runs", 1);
    json_object_update_missing(label, json_object_get(result, "label"));
    json_write_line(label, file);
    json_write_line(result, file);
    json_write_line(result, file);
    json_decref(label);
    require(fclose(file) == 0);
}

static void show(const json_t *result, FILE *out)
{
    struct report report = {0};
    report_print(result, out);
    series_plots_add(&report.plots, result);
    sweep_plots_add(&report.plots, result);
    csv_files_add(&report.files, result);
    page_write(out, &report, 0, result);
    report_finish(&report);
}

static void merge(FILE *out)
{
    struct error error = {0};
    struct store store;
    const char *folder = ".";
    json_t *briefs = store_open(&store, &folder, 1, &error) && merge_check(&store, &error)
                         ? merge_briefs(&store, &error)
                         : NULL;
    if (briefs && merge_add_detail(&store, briefs, &error) &&
        merge_write(&store, briefs, out, &error)) {
        show(briefs, out);
    } else {
        require(error.kind == ERROR_INPUT);
    }
    json_decref(briefs);
    store_finish(&store);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    json_t *result = json_text_read((const char *)bytes, size, &(struct error){0});
    FILE *out = fopen("/dev/null", "we");
    if (result && !may_hold_a_path(json_object_get(result, "scenario")) &&
        !may_hold_a_path(json_object_get(result, "runs"))) {
        compare(result, out);
    }
    if (json_is_object(result)) {
        save(result);
        merge(out);
    }
    fclose(out);
    json_decref(result);
    return 0;
}
