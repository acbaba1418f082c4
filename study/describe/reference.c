#include "study/describe/describe.h"
#include "study/load/loader.h"

enum { SECTIONS_MAX = 32 };

/* The sections in the order in which they were first named. */
struct contents {
    const struct section *sections[SECTIONS_MAX];
    size_t count;
};

static void write_link(const struct section *section, struct contents *contents, FILE *out)
{
    if (section == &hardware_section) {
        fputs(": a [profile](hardware.md)", out);
        return;
    }
    fprintf(out, ": [%s](#%s)", section->name, section->name);
    for (size_t i = 0; i < contents->count; i++) {
        if (contents->sections[i] == section) {
            return;
        }
    }
    if (contents->count < SECTIONS_MAX) {
        contents->sections[contents->count++] = section;
    }
}

static void write_choices(const char *const *choices, unsigned only, FILE *out)
{
    const char *separator = "";
    for (unsigned choice = 0; choices[choice]; choice++) {
        if (only >> choice & 1) {
            fprintf(out, "%s`%s`", separator, choices[choice]);
            separator = ", ";
        }
    }
}

static void write_type(const struct param *param, struct contents *contents, FILE *out)
{
    static const char *const names[] = {
        [PARAM_COUNT] = "a count",       [PARAM_REAL] = "a number",      [PARAM_BYTES] = "a size",
        [PARAM_DURATION] = "a duration", [PARAM_FLAG] = "true or false", [PARAM_TEXT] = "text",
    };
    if (param->type == PARAM_CHOICE) {
        write_choices(param->choices, ~0U, out);
    } else {
        fputs(param->type == PARAM_OTHER ? forms_describe(param->forms).text : names[param->type],
              out);
    }
    if (param->min) {
        fprintf(out, " from %s", param->min);
    }
    if (param->max) {
        fprintf(out, " to %s", param->max);
    }
    if (param->section) {
        write_link(param->section, contents, out);
    }
}

static void write_row(const struct param *params, const struct param *param,
                      struct contents *contents, FILE *out)
{
    fprintf(out, "| `%s` | ", param->key);
    if (params->type == PARAM_CHOICE) {
        write_choices(params->choices, param->only, out);
        fputs(param->only ? " | " : "all | ", out);
    }
    write_type(param, contents, out);
    if (param->preset) {
        fprintf(out, " | `%s` | %s |\n", param->preset, param->help);
    } else {
        fprintf(out, " | %s | %s |\n", param->required ? "required" : "", param->help);
    }
}

void describe_reference(FILE *out)
{
    fputs("# Scenario reference\n\n"
          "Every key of a scenario; [scenarios](scenarios.md) shows how they fit together. This "
          "page is the\n"
          "output of `shardsim schema --markdown`.\n",
          out);
    struct contents contents = {{&scenario_section}, 1};
    for (size_t i = 0; i < contents.count; i++) {
        const struct section *section = contents.sections[i];
        bool variants = section->params->type == PARAM_CHOICE;
        fprintf(out,
                "\n## %s\n\n%s\n\n| Key |%s Value | Default | Meaning |\n|---|%s---|---|---|\n",
                section->name, section->help, variants ? " For |" : "", variants ? "---|" : "");
        for (const struct param *param = section->params; param->key; param++) {
            write_row(section->params, param, &contents, out);
        }
    }
}
