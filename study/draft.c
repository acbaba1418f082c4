#include "study/draft.h"

#include "base/numbers.h"
#include "models/scenario.h"
#include "study/json/file.h"
#include "study/json/nearest.h"
#include "study/json/path.h"
#include "study/load/files.h"
#include "study/load/params.h"

#include <stdlib.h>
#include <string.h>

#define SCENARIO_BYTES_MAX (32 * MIB)

bool draft_read(struct draft *draft, const char *file, struct error *error)
{
    *draft = (struct draft){.json = json_file_read(file, SCENARIO_BYTES_MAX, error), .file = file};
    if (draft->json && !json_is_object(draft->json)) {
        error_input(error, "a scenario is one object with \"collection\" and \"phases\"; remove "
                           "the list around it");
        return error_in_file(error, file);
    }
    if (json_object_get(draft->json, "format") && json_object_get(draft->json, "scenario")) {
        error_input(
            error,
            "this is a result; to run its scenario again, save what `jq .scenario` prints of it");
        return error_in_file(error, file);
    }
    return draft->json != NULL;
}

struct draft draft_copy(const struct draft *draft)
{
    struct draft copy = *draft;
    copy.json = json_deep_copy(draft->json);
    copy.named_plugin = json_deep_copy(draft->named_plugin);
    return copy;
}

void draft_finish(struct draft *draft)
{
    json_decref(draft->json);
    json_decref(draft->named_plugin);
    *draft = (struct draft){0};
}

static bool ends_with(const char *path, const char *end)
{
    return strlen(path) >= strlen(end) && strcmp(path + strlen(path) - strlen(end), end) == 0;
}

/* What a short form at this path stands for; NULL if the value is none. */
static json_t *long_form(const char *path, json_t *value)
{
    if (json_is_string(value) && ends_with(path, ".hardware")) {
        return json_pack("{sO}", "base", value);
    }
    if (json_is_string(value) && !strcmp(path, "cluster.chunk_size")) {
        return json_pack("{sO}", "start", value);
    }
    if (json_is_number(value) && !strcmp(path, "cluster.shards")) {
        json_t *shards = json_array();
        for (int i = 0; i < json_number_value(value) && i <= SHARDS_MAX; i++) {
            json_array_append_new(shards, json_object());
        }
        return shards;
    }
    return NULL;
}

/* A namespace holds dots, so a path does not show where a new one ends. A collection is therefore
 * added only whole, which also keeps a mistyped name from making one. */
static bool make_room_for_collection(json_t *root, const char *path, const json_t *value,
                                     struct error *error)
{
    json_t *collections = json_object_get(root, "collections");
    if (strncmp(path, "collections.", strlen("collections.")) != 0) {
        return true;
    }
    const char *rest = path + strlen("collections."), *namespace;
    json_t *collection;
    json_object_foreach(collections, namespace, collection)
    {
        if (!strncmp(rest, namespace, strlen(namespace)) && strchr(".", rest[strlen(namespace)])) {
            return true;
        }
    }
    char typed[256];
    const char *dot = strchrnul(rest, '.');
    snprintf(typed, sizeof typed, "%.*s", (int)(strchrnul(dot + !!*dot, '.') - rest), rest);
    if (collections && json_is_object(value) && !strcmp(typed, rest)) {
        json_object_set_new(collections, rest, json_object());
        return true;
    }
    struct nearest nearest = {.typed = typed};
    json_object_foreach(collections, namespace, collection)
    {
        nearest_offer(&nearest, namespace);
    }
    return nearest_fail(&nearest, "collection", error);
}

bool draft_set(struct draft *draft, const char *path, json_t *value, struct error *error)
{
    if (!make_room_for_collection(draft->json, path, value, error)) {
        json_decref(value);
        return false;
    }
    char prefix[64];
    for (size_t length = 1; length < sizeof prefix && length < strlen(path); length++) {
        if (path[length] == '.' || path[length] == '[') {
            snprintf(prefix, sizeof prefix, "%.*s", (int)length, path);
            json_t *expanded = long_form(prefix, json_path_get(draft->json, prefix, error));
            if (expanded) {
                json_path_set(draft->json, prefix, expanded, error);
            }
        }
    }
    draft->policy_overridden |= !strcmp(path, "balancer.policy");
    draft->choice_overridden |= ends_with(path, ".generator") || ends_with(path, ".distribution");
    return json_path_set(draft->json, path, value, error);
}

static bool names_profile(const char *path)
{
    return ends_with(path, ".hardware") || ends_with(path, ".base");
}

static bool names_file(const char *path, const char *text)
{
    static const char *const keys[] = {".source", ".chunks", ".census", ".indexes", ".log"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (ends_with(path, keys[i])) {
            return true;
        }
    }
    /* These also take names, which a file of the same name must not capture. */
    return (names_profile(path) || ends_with(path, ".policy")) &&
           (strchr(text, '/') || ends_with(text, ".json") || ends_with(text, ".so"));
}

/* The shell completes paths from the working folder, so that is where to look first. */
static bool anchor_file(const char *path, json_t *value, struct error *error)
{
    if (!json_is_string(value) || !names_file(path, json_string_value(value))) {
        return true;
    }
    struct arena arena = {0};
    const char *absolute = file_locate(json_string_value(value), NULL, &arena, error);
    if (absolute) {
        json_string_set(value, absolute);
    }
    arena_finish(&arena);
    /* A plugin beside a downloaded scenario is not the one that the user named. */
    return absolute || !ends_with(path, ".policy") ||
           error_input(error, "there is no such plugin; its path starts at the working folder");
}

/* Takes the path out of a sweep, which would otherwise overwrite the setting. */
static bool pin(json_t *sweep, const char *path, struct error *error)
{
    json_object_del(sweep, path);
    for (const char *dot = strchr(path, '.'); dot; dot = strchr(dot + 1, '.')) {
        if (json_object_getn(sweep, path, (size_t)(dot - path))) {
            return error_input(error, "the sweep replaces all of \"%.*s\"; set that instead",
                               (int)(dot - path), path);
        }
    }
    for (size_t i = 0; i < json_array_size(sweep); i++) {
        if (!pin(json_array_get(sweep, i), path, error)) {
            return false;
        }
    }
    return true;
}

/* A sweep's keys are paths themselves, so `sweep.cluster.shards` names one key. */
static void add_swept_path(json_t *root, const char *path)
{
    if (strncmp(path, "sweep.", strlen("sweep.")) == 0 &&
        !json_path_get(root, path, &(struct error){0})) {
        params_preset(root, "sweep", json_object());
        params_preset(json_object_get(root, "sweep"), path + strlen("sweep."), json_array());
    }
}

bool draft_pin(struct draft *draft, const char *path, struct error *error)
{
    return pin(json_object_get(draft->json, "sweep"), path, error);
}

bool draft_impose(struct draft *draft, const char *path, json_t *value, struct error *error)
{
    json_t *key = json_string(path);
    bool valid =
        value && key ? anchor_file(path, value, error) : error_input(error, "write it in UTF-8");
    json_decref(key);
    if (valid && !strcmp(path, "balancer.policy")) {
        json_decref(draft->named_plugin);
        draft->named_plugin = json_deep_copy(value);
    }
    add_swept_path(draft->json, path);
    valid =
        valid && draft_pin(draft, path, error) && draft_set(draft, path, json_incref(value), error);
    json_decref(value);
    return valid;
}

static bool apply(struct draft *draft, const char *path, const char *text, struct error *error)
{
    json_t *value = json_from_setting(text);
    if (json_is_number(value) && names_profile(path)) { /* such as 8.0 */
        json_decref(value);
        value = json_string(text);
    }
    return draft_impose(draft, path, value, error);
}

bool draft_apply(struct draft *draft, const char *setting, struct error *error)
{
    const char *equals = strchr(setting, '=');
    char *path = memory_checked(strndup(setting, strcspn(setting, "=")));
    bool valid = equals ? apply(draft, path, equals + 1, error)
                        : error_input(error, "write PATH=VALUE, like cluster.shards=8");
    free(path);
    if (!valid) {
        snprintf(error->path, sizeof error->path, "--set %.200s", setting);
        error_in_file(error, draft->file ? draft->file : "");
    }
    return valid;
}
