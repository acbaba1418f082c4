#include "base/numbers.h"
#include "study/describe/describe.h"
#include "study/load/loader.h"

#include <string.h>

enum { SECTIONS_MAX = 32 };

/* The sections in the order in which they were first named. */
struct contents {
    const struct section *sections[SECTIONS_MAX];
    size_t count;
};

static void write_link(const struct section *section, struct contents *contents, FILE *out)
{
    if (section == &hardware_section) {
        fputs("[profile](hardware.md)", out);
        return;
    }
    fprintf(out, "[%s](#%s)", section->name, section->name);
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

/* Such as "number or [shard](#shard) list". */
static void write_forms(const struct param *param, struct contents *contents, FILE *out)
{
    static const struct {
        enum param_form form;
        const char *alone, *after_link; /* a form that holds no objects has no `after_link` */
    } names[] = {
        {FORM_NUMBER, "number", NULL}, {FORM_TEXT, "text", NULL}, {FORM_OBJECT, "object", ""},
        {FORM_LIST, "list", " list"},  {FORM_MAP, "map", " map"}, {FORM_NAMES, "names", NULL},
    };
    const char *separator = "";
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (!(param->forms & names[i].form)) {
            continue;
        }
        fputs(separator, out);
        separator = " or ";
        if (param->section && names[i].after_link) {
            write_link(param->section, contents, out);
            fputs(names[i].after_link, out);
        } else {
            fputs(names[i].alone, out);
        }
    }
}

static void write_entry(const struct param *param, struct contents *contents, FILE *out)
{
    static const char *const names[] = {
        [PARAM_COUNT] = "count",       [PARAM_REAL] = "number", [PARAM_BYTES] = "size",
        [PARAM_DURATION] = "duration", [PARAM_FLAG] = "flag",   [PARAM_TEXT] = "text",
    };
    fprintf(out, "- `%s` (", param->key);
    if (param->type == PARAM_CHOICE) {
        write_choices(param->choices, ~0U, out);
    } else if (param->type == PARAM_OTHER) {
        write_forms(param, contents, out);
    } else {
        fputs(names[param->type], out);
    }
    if (param->max) {
        fprintf(out, ", %s to %s", param->min ? param->min : "0", param->max);
    } else if (param->min) {
        fprintf(out, " from %s", param->min);
    }
    if (param->required) {
        fputs("; required", out);
    } else if (param->preset && !strchr("[{", param->preset[0])) { /* [] and {} say nothing */
        fprintf(out, "; default `%s`", param->preset);
    }
    fprintf(out, "): %s\n", param->help);
}

/* Whether one of the first `count` sections has the same key with the same meaning. */
static bool described_before(const struct param *param, const struct contents *contents,
                             size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (const struct param *other = contents->sections[i]->params; other->key; other++) {
            if (!strcmp(other->key, param->key) && !strcmp(other->help, param->help)) {
                return true;
            }
        }
    }
    return false;
}

/* The keys that apply to just these choices of the section's first key; 0 stands for all. */
static void write_group(struct contents *contents, size_t section, unsigned only, FILE *out)
{
    const struct param *params = contents->sections[section]->params;
    bool first = true;
    for (const struct param *param = params; param->key; param++) {
        if (param->only != only || described_before(param, contents, section)) {
            continue;
        }
        if (first && only) {
            fputs("\nFor ", out);
            write_choices(params->choices, only, out);
            fputs(":\n", out);
        }
        fputs(first ? "\n" : "", out);
        first = false;
        write_entry(param, contents, out);
    }
}

static void write_repeated_keys(const struct contents *contents, size_t section, FILE *out)
{
    const struct param *params = contents->sections[section]->params;
    bool first = true;
    for (const struct param *param = params; param->key; param++) {
        if (params_find(params, param->key) == param &&
            described_before(param, contents, section)) {
            fprintf(out, "%s`%s`", first ? " As above, it takes " : ", ", param->key);
            first = false;
        }
    }
    fputs(first ? "\n" : ".\n", out);
}

static void write_section(struct contents *contents, size_t index, FILE *out)
{
    const struct section *section = contents->sections[index];
    fprintf(out, "\n## %s\n\n%s", section->name, section->help);
    write_repeated_keys(contents, index, out);
    write_group(contents, index, 0, out);
    for (const struct param *param = section->params; param->key; param++) {
        const struct param *leader = section->params;
        while (leader->only != param->only) {
            leader++;
        }
        if (param->only && param == leader) {
            write_group(contents, index, param->only, out);
        }
    }
}

void describe_reference(FILE *out)
{
    fputs("# Scenario reference\n\n"
          "`shardsim schema --markdown` prints this list of every key of a "
          "[scenario](scenarios.md).\n"
          "Parentheses give a key's type, range and default. A flag is `true` or `false`,\n"
          "names are a list of texts, and a map is an object whose keys you choose.\n",
          out);
    struct contents contents = {{&scenario_section}, 1};
    for (size_t i = 0; i < contents.count; i++) {
        write_section(&contents, i, out);
    }
}
