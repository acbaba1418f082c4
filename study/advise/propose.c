#include "study/advise/propose.h"

#include "study/advise/traits.h"
#include "study/advise/usage.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PROPOSALS_MAX = 12, LEADS_MAX = 4, FORMS_MAX = 6 };

/* Fewer operations than this share do not make a field worth leading a key. */
#define USAGE_MIN 0.03

/* A field that may come first in a key, and the keys that it would lead, most promising first. */
struct lead {
    const char *name;
    double merit;
    size_t number;
    json_t *forms;
};

static bool is_usable(const struct subject *subject, const char *name)
{
    return subject_allows(subject, &(struct key_field){.name = name}, &(struct error){0});
}

static void add_key(json_t *keys, json_t *key)
{
    char *text = memory_checked(json_dumps(key, 0)); /* json_equal would ignore the order */
    bool known = false;
    for (size_t i = 0; !known && i < json_array_size(keys); i++) {
        char *other = memory_checked(json_dumps(json_array_get(keys, i), 0));
        known = !strcmp(text, other);
        free(other);
    }
    if (!known) {
        json_array_append(keys, key);
    }
    free(text);
}

static void add_pattern(const struct subject *subject, json_t *keys, struct key_pattern key)
{
    for (size_t i = 0; i < key.field_count; i++) {
        bool repeated = i && !strcmp(key.fields[i].name, key.fields[i - 1].name);
        if (repeated || !subject_allows(subject, &key.fields[i], &(struct error){0}) ||
            (key.fields[i].hashed && key.field_count > 1 &&
             !subject->release->compound_hashed_keys)) {
            return;
        }
    }
    json_t *json = pattern_json(&key);
    add_key(keys, json);
    json_decref(json);
}

#define RANGED(name)                                                                               \
    {                                                                                              \
        name, false                                                                                \
    }
#define HASHED(name)                                                                               \
    {                                                                                              \
        name, true                                                                                 \
    }
#define KEY(...)                                                                                   \
    ((struct key_pattern){(struct key_field[]){__VA_ARGS__},                                       \
                          sizeof((struct key_field[]){__VA_ARGS__}) / sizeof(struct key_field),    \
                          false})

/* Whether one value would ever outgrow a chunk. */
static bool is_coarse(const struct subject *subject, struct key_pattern key)
{
    return isfinite(traits_of(subject, &key).first_jumbo_bytes);
}

static bool holds_reals(const struct field *field)
{
    struct field_scratch scratch;
    bool reals = false;
    for (uint64_t i = 1; i < 8; i++) {
        reals |= field->type->value(field, field->code_count * i / 8, &scratch).type == VALUE_REAL;
    }
    return reals;
}

/* The field that queries most often bound together with this one; NULL if there is none. */
static const char *companion_of(const struct subject *subject, const char *name,
                                struct arena *arena)
{
    const struct replay *log = subject->log;
    const struct field_usage *usage = log ? usage_of_fields(log, name, arena) : NULL;
    const char *best = NULL;
    double most = USAGE_MIN;
    for (size_t i = 0; log && i < log->field_count; i++) {
        if (usage[i].bounded > most && strcmp(log->fields[i], name) != 0 &&
            is_usable(subject, log->fields[i])) {
            best = log->fields[i];
            most = usage[i].bounded;
        }
    }
    return best;
}

/* A field with too few values needs a second one, by which its chunks can be split. */
static json_t *forms_of(const struct subject *subject, const char *name, struct arena *arena)
{
    json_t *forms = json_array();
    const struct field *field = documents_field(subject->recorded, name);
    const char *companion = companion_of(subject, name, arena);
    bool coarse = is_coarse(subject, KEY(RANGED(name)));
    bool hashable = !holds_reals(field);
    if (coarse && companion) {
        struct key_field first = {name, field->monotonic && hashable};
        add_pattern(subject, forms,
                    is_coarse(subject, KEY(first, RANGED(companion)))
                        ? KEY(first, RANGED(companion), RANGED("_id"))
                        : KEY(first, RANGED(companion)));
    }
    if (coarse) {
        add_pattern(subject, forms, KEY(RANGED(name), HASHED("_id")));
    }
    if (!coarse && hashable) {
        add_pattern(subject, forms, KEY(HASHED(name)));
    }
    add_pattern(subject, forms, KEY(RANGED(name)));
    if (coarse) {
        add_pattern(subject, forms, KEY({name, field->monotonic && hashable}, RANGED("_id")));
    }
    if (hashable) {
        add_pattern(subject, forms, KEY(HASHED(name)));
    }
    if (companion) {
        add_pattern(subject, forms, KEY(RANGED(name), RANGED(companion)));
    }
    return forms;
}

/* Without queries to go by: fields that name things, which have many values that recur. */
static double merit_in_data(const struct subject *subject, const char *name)
{
    const struct field *field = documents_field(subject->recorded, name);
    double values = (double)field->code_count;
    bool recurs = values < 0.98 * (double)subject->file.document_count;
    return log2(values) * (holds_reals(field) ? 0.1 : 1) * (field->monotonic || !recurs ? 0.5 : 1);
}

static double merit_of(const struct subject *subject, const char *name,
                       const struct field_usage *usage)
{
    if (!subject->log) {
        return is_usable(subject, name) ? merit_in_data(subject, name) : 0;
    }
    for (size_t i = 0; i < subject->log->field_count; i++) {
        if (!strcmp(subject->log->fields[i], name) && usage[i].bounded >= USAGE_MIN) {
            return usage[i].equality + usage[i].bounded;
        }
    }
    return 0;
}

static int compare_leads(const void *left, const void *right)
{
    const struct lead *a = left, *b = right;
    return a->merit != b->merit ? (a->merit < b->merit) - (a->merit > b->merit)
                                : (a->number > b->number) - (a->number < b->number);
}

static size_t find_leads(const struct subject *subject, struct lead *leads, json_t *notes,
                         struct arena *arena)
{
    const struct field_usage *usage =
        subject->log ? usage_of_fields(subject->log, NULL, arena) : NULL;
    size_t count = 0;
    for (size_t i = 0; i < subject->field_count; i++) {
        const char *name = subject->fields[i];
        double merit = merit_of(subject, name, usage);
        struct error error;
        if (!subject_allows(subject, &(struct key_field){.name = name}, &error)) {
            if (merit > 0 || !subject->log) {
                json_array_append_new(notes, json_sprintf("No key was tried on \"%s\": %s%s%s.",
                                                          name, error.path, *error.path ? ": " : "",
                                                          error.message));
            }
        } else if (merit > 0 && (subject->log || strcmp(name, "_id") != 0)) {
            leads[count++] = (struct lead){name, merit, i, NULL};
        }
    }
    qsort(leads, count, sizeof *leads, compare_leads);
    return count < LEADS_MAX ? count : LEADS_MAX;
}

/* Only a key that starts a unique index is allowed at all. */
static void add_unique_prefixes(const struct subject *subject, json_t *keys)
{
    for (size_t i = 0; i < subject->index_count; i++) {
        const struct key_pattern *index = &subject->indexes[i];
        if (index->unique) {
            add_pattern(subject, keys, KEY(HASHED(index->fields[0].name)));
            add_pattern(subject, keys, KEY(RANGED(index->fields[0].name)));
            add_pattern(subject, keys, *index);
            if (index->field_count > 1) {
                add_pattern(subject, keys,
                            KEY(RANGED(index->fields[0].name), HASHED(index->fields[1].name)));
            }
            return;
        }
    }
}

void propose_keys(const struct subject *subject, json_t *keys, json_t *notes)
{
    struct arena arena = {0};
    size_t limit = json_array_size(keys) + PROPOSALS_MAX;
    add_pattern(subject, keys, KEY(HASHED("_id")));
    add_pattern(subject, keys, KEY(RANGED("_id")));
    add_unique_prefixes(subject, keys);
    struct lead *leads = arena_allocate(&arena, subject->field_count, sizeof *leads);
    size_t lead_count = find_leads(subject, leads, notes, &arena);
    for (size_t i = 0; i < lead_count; i++) {
        leads[i].forms = forms_of(subject, leads[i].name, &arena);
    }
    /* Each lead joins one round after the one before it, so the better ones get more forms. */
    for (size_t round = 0; round < FORMS_MAX + LEADS_MAX; round++) {
        for (size_t i = 0; i < lead_count && i <= round && json_array_size(keys) < limit; i++) {
            json_t *form = json_array_get(leads[i].forms, round - i);
            if (form) {
                add_key(keys, form);
            }
        }
    }
    for (size_t i = 0; i < lead_count; i++) {
        json_decref(leads[i].forms);
    }
    arena_finish(&arena);
}
