#include "report/report.h"

#include "base/memory.h"
#include "report/parts.h"
#include "report/reading.h"
#include "study/json/file.h"

enum { NAMES_MAX = 64 };

#define PAGE_NAME "report.html"

static const char **add_plot_names(struct arena *arena, const char **end, const char *const *plots)
{
    for (; *plots; plots++) {
        for (int format = 0; format < PLOT_FORMATS; format++) {
            *end++ = arena_format(arena, "plots/%s.%s", *plots, plot_endings[format]);
        }
    }
    return end;
}

/* Every file that a report may have, and then NULL. */
static const char **file_names(struct arena *arena)
{
    const char **names = arena_allocate(arena, NAMES_MAX, sizeof *names), **end = names;
    *end++ = "result.json";
    *end++ = PAGE_NAME;
    for (const char *const *name = csv_file_names; *name; name++) {
        *end++ = *name;
    }
    add_plot_names(arena, add_plot_names(arena, end, series_plot_names), sweep_plot_names);
    return names;
}

bool report_prepare(const char *folder, struct error *error)
{
    struct arena arena = {0};
    bool ok = output_prepare(folder, file_names(&arena), error);
    arena_finish(&arena);
    return ok;
}

void report_add_verdict(struct report *report, const char *text)
{
    report->verdicts = report->verdicts ? report->verdicts : json_array();
    json_array_append_new(report->verdicts, json_text(text));
}

void report_add_table(struct report *report, const char *title, const struct table *table)
{
    report->tables = report->tables ? report->tables : json_array();
    json_array_append_new(report->tables,
                          json_pack("{s:s, s:O*}", "title", title, "rows", table->rows));
}

void report_add_note(struct report *report, const char *text)
{
    json_object_set_new(read_last(report->tables), "note", json_text(text));
}

void report_add_commands(struct report *report, const char *title, const char *text)
{
    report->commands = report->commands ? report->commands : json_array();
    json_array_append_new(report->commands, json_pack("{s:o, s:o}", "title", json_text(title),
                                                      "text", json_text(text)));
}

bool report_write(struct report *report, const json_t *result, struct error *error)
{
    /* Files of an earlier report must not pass for part of this one. */
    struct arena arena = {0};
    for (const char **name = file_names(&arena); *name; name++) {
        output_retire(&report->files, *name);
    }
    arena_finish(&arena);

    size_t own_plots = report->plots.count;
    series_plots_add(&report->plots, result);
    sweep_plots_add(&report->plots, result);
    plots_draw(&report->plots, &report->files, &report->no_plots);
    csv_files_add(&report->files, result);
    page_write(output_add(&report->files, PAGE_NAME), report, own_plots, result);
    return output_commit(&report->files, error);
}

void report_finish(struct report *report)
{
    output_finish(&report->files);
    plots_finish(&report->plots);
    json_decref(report->verdicts);
    json_decref(report->tables);
    json_decref(report->commands);
    report->verdicts = report->tables = report->commands = NULL;
}
