/* Fills in page/page.html. Its scripts draw everything from a digest of the result, but for the
 * words at the top, which also show where scripts are off. */
#include "base/embedded.h"
#include "report/digest.h"
#include "report/findings.h"
#include "report/parts.h"
#include "report/reading.h"

#include <stdlib.h>
#include <string.h>

extern const struct embedded_file page_files[];

static json_t *digest(const struct report *report, size_t own_plots, const json_t *result)
{
    json_t *pictures = json_array();
    for (size_t i = 0; i < own_plots; i++) {
        const char *svg = plots_svg(&report->plots, i);
        json_array_append_new(pictures, svg ? json_string(svg) : json_null());
    }
    return memory_checked(json_pack("{s:O*, s:O*, s:o, s:o*, s:o*}", "commands", report->commands,
                                    "tables", report->tables, "pictures", pictures, "sweep",
                                    digest_sweep(result), "run",
                                    json_object_get(result, "phases") ? digest_run(result) : NULL));
}

/* With no "<" in it, no text can end the script element that holds the data. */
static int write_data(const char *text, size_t size, void *out)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '<') {
            fputs("\\u003c", out);
        } else {
            putc_unlocked(text[i], out);
        }
    }
    return 0;
}

static void write_text(FILE *out, const char *text)
{
    for (; *text; text++) {
        fprintf(out, strchr("<>&\"'", *text) ? "&#%d;" : "%c", *text);
    }
}

static void write_items(FILE *out, json_t *sentences)
{
    size_t index;
    json_t *sentence;
    json_array_foreach(sentences, index, sentence)
    {
        fputs("<li>", out);
        write_text(out, json_string_value(sentence));
        fputs("</li>", out);
    }
    json_decref(sentences);
}

static void fill(FILE *out, const char *name, const struct report *report, size_t own_plots,
                 const json_t *result)
{
    const struct embedded_file *file = embedded_find(page_files, name);
    if (strcmp(name, "dygraphs-licence.txt") == 0) {
        write_text(out, file->text);
    } else if (file) {
        fputs(file->text, out);
    } else if (strcmp(name, "title") == 0) {
        write_text(out, report->title ? report->title : "");
        fputs(report->title && report->subject ? " &ndash; " : "", out);
        write_text(out, report->subject ? report->subject : "");
    } else if (strcmp(name, "description") == 0) {
        write_text(out,
                   report->title ? "" : read_text(read_run(result, 0), "scenario.description"));
    } else if (strcmp(name, "findings") == 0) {
        write_items(out, json_incref(report->verdicts));
        write_items(out, findings_of(result));
    } else if (strcmp(name, "expectations") == 0) {
        write_items(out, findings_of_expectations(result));
    } else if (strcmp(name, "version") == 0) {
        write_text(out, SHARDSIM_VERSION);
    } else {
        json_t *data = digest(report, own_plots, result);
        json_dump_callback(data, write_data, out, DIGEST_FLAGS);
        json_decref(data);
    }
}

void page_write(FILE *out, const struct report *report, size_t own_plots, const json_t *result)
{
    const char *rest = embedded_find(page_files, "page.html")->text;
    for (const char *blank; (blank = strstr(rest, "{{"));) {
        fwrite(rest, 1, blank - rest, out);
        rest = strstr(blank, "}}") + 2;
        char *name = memory_checked(strndup(blank + 2, rest - blank - 4));
        fill(out, name, report, own_plots, result);
        free(name);
    }
    fputs(rest, out);
}
