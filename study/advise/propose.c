#include "study/advise/propose.h"

#include "study/advise/traits.h"
#include "study/json/file.h"
#include "study/same_json.h"
#include "study/usage.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PROPOSALS_MAX = 12, LEADS_MAX = 4, FORMS_MAX = 8, COMPANIONS_MAX = 2, PREFIXES_MAX = 3 };

/* Fewer operations than this share do not make a field worth a place in a key. */
#define USAGE_MIN 0.03

/* clang-format off */
#define RANGED(name) {name, false}
#define HASHED(name) {name, true}
/* clang-format on */
#define KEY(...)                                                                                   \
    ((struct key_pattern){(struct key_field[]){__VA_ARGS__},                                       \
                          sizeof((struct key_field[]){__VA_ARGS__}) / sizeof(struct key_field),    \
                          false})

/* A field that may come first in a key, and the keys that it would lead, most promising first. */
struct lead {
    const char *name;
    double merit;
    size_t number;
    json_t *forms;
};

static bool is_usable(const struct subject *subject, const char *name)
{
    return subject_allows(subject, name, &(struct error){0});
}

static bool is_accepted(const struct subject *subject, struct key_pattern key)
{
    return !key_refusal_of(&key, &subject->collection, subject->release).fault;
}

static void add_key(json_t *keys, json_t *key)
{
    for (size_t i = 0; i < json_array_size(keys); i++) {
        if (json_same(key, json_array_get(keys, i))) {
            return;
        }
    }
    json_array_append(keys, key);
}

/* Unless the documents or the release rule it out. */
static void add_pattern(const struct subject *subject, json_t *keys, struct key_pattern key)
{
    size_t hashed = 0;
    for (size_t i = 0; i < key.field_count; i++) {
        hashed += key.fields[i].hashed;
        if (pattern_has_field(&(struct key_pattern){key.fields, i, false}, key.fields[i].name) ||
            !is_usable(subject, key.fields[i].name)) {
            return;
        }
    }
    if (hashed <= (key.field_count == 1 || subject->release->compound_hashed_keys)) {
        json_t *json = pattern_json(&key);
        add_key(keys, json);
        json_decref(json);
    }
}

static void add_accepted(const struct subject *subject, json_t *keys, struct key_pattern key)
{
    if (is_accepted(subject, key)) {
        add_pattern(subject, keys, key);
    }
}

static const struct field *field_named(const struct subject *subject, const char *name)
{
    return documents_field(subject->recorded, name);
}

/* Whether one value would ever outgrow a chunk. */
static bool is_coarse(const struct subject *subject, struct key_pattern key)
{
    return isfinite(traits_of(subject, &key).first_jumbo_bytes);
}

/* A hash drops a number's fraction. */
static bool is_hashable(const struct field *field)
{
    struct field_scratch scratch;
    bool hashable = true;
    for (uint64_t i = 1; i < 8; i++) {
        hashable &=
            field->type->value(field, field->code_count * i / 8, &scratch).type != VALUE_REAL;
    }
    return hashable;
}

/* From 0 for a constant to 1 for a field of some thousand values: how well it tells documents
 * apart. So a flag that every filter has does not push out the field that names things. */
static double resolution_of(const struct subject *subject, const char *name)
{
    return fmin(log2((double)field_named(subject, name)->code_count) / 10, 1);
}

/* The field that operations most often bound or sort by together with the key's first, and that the
 * key lacks; NULL if there is none. */
static const char *companion_of(const struct subject *subject, struct key_pattern key)
{
    const char *best = NULL;
    double most = 0;
    for (size_t i = 0; subject->log && i < subject->field_count; i++) {
        const char *name = subject->fields[i];
        if (pattern_has_field(&key, name) || !is_usable(subject, name)) {
            continue;
        }
        struct field_usage usage = usage_of_field(subject->log, name, key.fields[0].name);
        double used = fmax(usage.bounded, usage.sorted / 2);
        if (used >= USAGE_MIN && used * resolution_of(subject, name) > most) {
            best = name;
            most = used * resolution_of(subject, name);
        }
    }
    return best;
}

/* A field with too few values needs more, by which its chunks can be split: those that operations
 * give with it, and failing those the one that every document has. */
static void add_splitting_forms(const struct subject *subject, json_t *forms,
                                struct key_field first)
{
    const char *time_field = subject->collection.time_field;
    struct key_field fields[COMPANIONS_MAX + 2] = {first};
    struct key_pattern key = {fields, 1, false};
    bool coarse = true;
    while (coarse && key.field_count <= COMPANIONS_MAX &&
           (fields[key.field_count].name = companion_of(subject, key))) {
        key.field_count++;
        coarse = is_coarse(subject, key);
    }
    struct key_pattern companions = key;
    if (coarse && !pattern_has_field(&key, time_field ? time_field : "_id")) {
        fields[key.field_count++].name = time_field ? time_field : "_id";
    }
    add_accepted(subject, forms, key);
    add_accepted(subject, forms, KEY(RANGED(first.name), HASHED("_id")));
    add_accepted(subject, forms, companions);
    if (companions.field_count > 1 && field_named(subject, fields[1].name)->monotonic) {
        add_accepted(subject, forms, KEY(RANGED(first.name), HASHED(fields[1].name)));
    }
    add_accepted(subject, forms, KEY(first, RANGED(time_field ? time_field : "_id")));
}

/* If MongoDB refuses them all, one is kept, to show what the refusal costs. */
static json_t *forms_of(const struct subject *subject, const char *name)
{
    json_t *forms = json_array();
    const struct field *field = field_named(subject, name);
    bool hashable = is_hashable(field);
    bool coarse = is_coarse(subject, KEY(RANGED(name)));
    if (coarse) {
        bool hashed = field->monotonic && hashable && subject->release->compound_hashed_keys;
        add_splitting_forms(subject, forms, (struct key_field){name, hashed});
    } else if (hashable) {
        add_accepted(subject, forms, KEY(HASHED(name)));
    }
    add_accepted(subject, forms, KEY(RANGED(name)));
    if (hashable) {
        add_accepted(subject, forms, KEY(HASHED(name)));
    }
    const char *companion = companion_of(subject, KEY(RANGED(name)));
    if (companion) {
        add_accepted(subject, forms, KEY(RANGED(name), RANGED(companion)));
    }
    if (!json_array_size(forms)) {
        add_pattern(subject, forms, KEY({name, hashable && !coarse}));
    }
    return forms;
}

/* Without queries to go by: fields that name things, which have many values that recur. */
static double merit_in_data(const struct subject *subject, const char *name)
{
    const struct field *field = field_named(subject, name);
    double values = (double)field->code_count;
    bool recurs = values < 0.98 * (double)subject->file.document_count;
    return log2(values) * (is_hashable(field) ? 1 : 0.1) * (field->monotonic || !recurs ? 0.5 : 1);
}

/* A time series has few fields to choose from, so those count even if no query uses them. */
static double merit_of(const struct subject *subject, const char *name, struct field_usage usage)
{
    if (!subject->log) {
        return strcmp(name, "_id") != 0 ? merit_in_data(subject, name) : 0;
    }
    double merit = usage.bounded < USAGE_MIN
                       ? 0
                       : (usage.equality + usage.bounded) * (0.1 + resolution_of(subject, name));
    return merit +
           (is_meta_path(&subject->collection, name) ? 2 + resolution_of(subject, name) : 0);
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
    size_t count = 0;
    for (size_t i = 0; i < subject->field_count; i++) {
        const char *name = subject->fields[i];
        struct field_usage usage =
            subject->log ? usage_of_field(subject->log, name, NULL) : (struct field_usage){0};
        struct error error;
        if (subject_allows(subject, name, &error)) {
            leads[count] = (struct lead){name, merit_of(subject, name, usage), i, NULL};
            count += leads[count].merit > 0;
        } else if (usage.bounded >= USAGE_MIN || !subject->log) {
            json_array_append_new(
                notes, json_text(arena_format(arena, "No key was tried on \"%s\": %s%s%s.", name,
                                              error.path, *error.path ? ": " : "", error.message)));
        }
    }
    qsort(leads, count, sizeof *leads, compare_leads);
    return count < LEADS_MAX ? count : LEADS_MAX;
}

/* Only a key that starts every unique index is allowed at all. */
static void add_unique_prefixes(const struct subject *subject, json_t *keys)
{
    const struct collection_traits *collection = &subject->collection;
    const struct key_pattern *index = NULL;
    for (size_t i = collection->index_count; i--;) {
        const struct key_pattern *next = &collection->indexes[i].pattern;
        index = next->unique && strcmp(next->fields[0].name, "_id") != 0 ? next : index;
    }
    for (size_t count = 1; index && count <= index->field_count; count++) {
        struct key_field fields[KEY_FIELDS_MAX];
        memcpy(fields, index->fields, count * sizeof *fields);
        struct key_pattern key = {fields, count, false};
        if (count <= PREFIXES_MAX || count == index->field_count) {
            add_accepted(subject, keys, key);
            fields[count - 1].hashed = true;
            add_accepted(subject, keys, key);
        }
    }
}

void propose_keys(const struct subject *subject, json_t *keys, json_t *notes)
{
    struct arena arena = {0};
    size_t limit = json_array_size(keys) + PROPOSALS_MAX;
    if (subject->collection.time_field) {
        add_pattern(subject, keys, KEY(RANGED(subject->collection.time_field)));
    } else {
        add_pattern(subject, keys, KEY(HASHED("_id")));
        add_pattern(subject, keys, KEY(RANGED("_id")));
    }
    add_unique_prefixes(subject, keys);
    struct lead *leads = arena_allocate(&arena, subject->field_count, sizeof *leads);
    size_t lead_count = find_leads(subject, leads, notes, &arena);
    for (size_t i = 0; i < lead_count; i++) {
        leads[i].forms = forms_of(subject, leads[i].name);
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
