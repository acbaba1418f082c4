/* Each key of a scenario is declared once, in a table. Parsing, defaults, range checks,
 * suggestions, the resolved scenario, the JSON Schema and the reference page all walk the tables.
 * If a table's first key is a choice, it decides which of the others apply. */
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <shardsim/balancer.h>

enum param_type {
    PARAM_COUNT = SHARDSIM_COUNT,       /* int64_t */
    PARAM_REAL = SHARDSIM_REAL,         /* double */
    PARAM_BYTES = SHARDSIM_BYTES,       /* int64_t */
    PARAM_DURATION = SHARDSIM_DURATION, /* int64_t nanoseconds */
    PARAM_FLAG = SHARDSIM_FLAG,         /* bool */
    PARAM_TEXT,                         /* const char *, borrowed from the JSON */
    PARAM_CHOICE,                       /* an enum: the index into `choices` */
    PARAM_OTHER,                        /* any of `forms`; the section's own loader reads it */
};

enum param_form {
    FORM_NUMBER = 1,
    FORM_TEXT = 2,
    FORM_OBJECT = 4, /* of `section`, or any object without one */
    FORM_LIST = 8,   /* of such objects */
    FORM_MAP = 16,   /* from names to such objects */
    FORM_NAMES = 32, /* a list of texts */
};

/* Values are written as a user would after `--set KEY=`. */
struct param {
    const char *key, *help;
    const char *preset;    /* without one, an absent key leaves its member alone */
    const char *min, *max; /* inclusive; may be NULL */
    const char *const *choices;
    const struct section *section;
    size_t offset;
    enum param_type type;
    unsigned forms;
    unsigned only;  /* bit n: it applies when the section's first key has choice n; 0 for always */
    bool as_double; /* a count, size or duration that is kept in a double */
    bool required;
};

/* One kind of JSON object. */
struct section {
    const char *name;
    const char *help;
    const struct param *params; /* ends with {0} */
};

/* Checks the object and fills in `target`. The object is resolved in place: absent keys take their
 * presets, and values their plainest spelling. */
bool params_read(const struct param *params, json_t *object, void *target, struct error *error);

/* The same for one key of the object. */
bool param_read(const struct param *param, json_t *object, void *target, struct error *error);

/* Removes the keys that apply only to other choices of the table's first key. */
void params_drop_foreign(const struct param *params, json_t *object);

/* Gives an absent key a default that the table cannot know. Takes over the value. */
void params_preset(json_t *object, const char *key, json_t *value);

/* Puts the keys in the table's order, and those of the sections within. */
void params_arrange(const struct param *params, json_t *object);

static inline bool param_applies(const struct param *param, unsigned choice)
{
    return !param->only || param->only >> choice & 1;
}

/* The value that `target` holds for a number, size, duration or flag, as a user would write it. */
json_t *param_json(const struct param *param, const void *target);

/* NULL if the table has no such key. */
const struct param *params_find(const struct param *params, const char *key);

/* Such as "a number or text". */
struct forms_text {
    char text[96];
};
struct forms_text forms_describe(unsigned forms);

/* Writers of tables: `{"rate", REAL_AT(struct load, rate), .min = "0", .help = "..."}`. */
#define COUNT_AT(holder, member) .type = PARAM_COUNT, .offset = offsetof(holder, member)
#define REAL_AT(holder, member) .type = PARAM_REAL, .offset = offsetof(holder, member)
#define BYTES_AT(holder, member) .type = PARAM_BYTES, .offset = offsetof(holder, member)
#define DURATION_AT(holder, member) .type = PARAM_DURATION, .offset = offsetof(holder, member)
#define FLAG_AT(holder, member) .type = PARAM_FLAG, .offset = offsetof(holder, member)
#define TEXT_AT(holder, member) .type = PARAM_TEXT, .offset = offsetof(holder, member)
#define FORMS(allowed) .type = PARAM_OTHER, .forms = (allowed)
#define BIT(choice) (1U << (choice))
/* clang-format off */
#define CHOICE_AT(holder, member, ...) \
    .type = PARAM_CHOICE, .offset = offsetof(holder, member), \
    .choices = (const char *const[]){__VA_ARGS__, NULL}
#define DESCRIPTION_PARAM {"description", FORMS(FORM_TEXT), .help = "A note for readers."}
/* clang-format on */
