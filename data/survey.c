/* Finds the fields that are worth a look as a shard key. */
#include "data/formats/records.h"
#include "data/source.h"
#include "data/values.h"

enum { DOCUMENTS_SURVEYED = 1000, PATHS_MAX = 500, PATH_BYTES = 200, KEY_BYTES_MAX = 100 };

struct path {
    const char *name;
    size_t count, bytes;
};

struct survey {
    struct arena *arena;
    struct path paths[PATHS_MAX];
    size_t path_count;
};

static void count_path(struct survey *survey, const char *name, size_t bytes)
{
    size_t i = 0;
    while (i < survey->path_count && strcmp(survey->paths[i].name, name) != 0) {
        i++;
    }
    if (i == PATHS_MAX) {
        return;
    }
    if (i == survey->path_count) {
        survey->paths[survey->path_count++].name = arena_format(survey->arena, "%s", name);
    }
    survey->paths[i].count++;
    survey->paths[i].bytes += bytes;
}

static void survey_members(struct survey *survey, const char *prefix, bson_iter_t *member)
{
    while (bson_iter_next(member)) {
        char name[PATH_BYTES];
        const char *key = bson_iter_key(member);
        bson_iter_t inner;
        int length = snprintf(name, sizeof name, "%s%s%s", prefix, *prefix ? "." : "", key);
        if (length >= PATH_BYTES || !*key || *key == '$' || strchr(key, '.') ||
            !bson_utf8_validate(name, length, false) || BSON_ITER_HOLDS_ARRAY(member) ||
            BSON_ITER_HOLDS_NULL(member) || BSON_ITER_HOLDS_BOOL(member)) {
            continue;
        }
        if (element_enter(member, &inner)) {
            survey_members(survey, name, &inner);
        } else {
            struct value value;
            value_from_bson(member, NULL, &value);
            count_path(survey, name, value.length);
        }
    }
}

const char **source_survey(const char *path, struct arena *arena, size_t *count,
                           struct error *error)
{
    struct survey survey = {.arena = arena};
    struct records records;
    struct record record;
    size_t seen = 0;
    bool ok = records_init(&records, path, RECORDS_DOCUMENTS, error);
    while (ok && seen < DOCUMENTS_SURVEYED && (ok = records_next(&records, &record, error)) &&
           record.bson) {
        bson_iter_t member;
        bson_iter_init_from_data(&member, record.bson, record.size);
        survey_members(&survey, "", &member);
        seen++;
    }
    records_finish(&records);
    const char **names = arena_allocate(arena, survey.path_count, sizeof *names);
    *count = 0;
    for (size_t i = 0; i < survey.path_count; i++) {
        const struct path *found = &survey.paths[i];
        if (2 * found->count > seen && found->bytes <= KEY_BYTES_MAX * found->count) {
            names[(*count)++] = found->name;
        }
    }
    return ok ? names : NULL;
}
