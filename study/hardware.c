#include "study/hardware.h"

#include "base/embedded.h"
#include "base/numbers.h"
#include "study/json/file.h"
#include "study/json/nearest.h"
#include "study/load/files.h"

#include <string.h>

enum { BASES_MAX = 8 };

extern const struct embedded_file shipped_profiles[];

const struct param profile_params[] = {
    DESCRIPTION_PARAM,
    {"base", FORMS(FORM_TEXT),
     .help = "The profile that gives the keys which are absent here: a name or a file."},
    {"calibration", FORMS(FORM_OBJECT), .help = "How the profile was made; it changes nothing."},
    {0},
};

struct reading {
    struct hardware *hardware;
    struct arena arena;
    int depth;
};

static bool read_profile(struct reading *reading, const json_t *profile, const char *folder,
                         struct error *error);

static bool read_object(struct reading *reading, const json_t *object, const char *folder,
                        struct error *error)
{
    const json_t *base = json_object_get(object, "base");
    if (json_is_string(base) && !read_profile(reading, base, folder, error)) {
        return error_prepend_key(error, "base");
    }
    json_t *own = json_copy((json_t *)object);
    bool valid = true;
    for (const struct param *param = profile_params; valid && param->key; param++) {
        valid = param_read(param, own, NULL, error);
        json_object_del(own, param->key);
    }
    valid = valid && params_read(hardware_params, own, reading->hardware, error);
    json_decref(own);
    return valid;
}

static const struct embedded_file *find_shipped(struct reading *reading, const char *name,
                                                struct error *error)
{
    struct nearest nearest = {.typed = name};
    for (const struct embedded_file *file = shipped_profiles; file->name; file++) {
        const char *known = arena_format(&reading->arena, "%.*s",
                                         (int)(strlen(file->name) - strlen(".json")), file->name);
        if (strcasecmp(name, known) == 0) {
            return file;
        }
        nearest_offer(&nearest, known);
    }
    nearest_fail(&nearest, "hardware profile or file", error);
    return NULL;
}

static bool read_named(struct reading *reading, const char *name, const char *folder,
                       struct error *error)
{
    const struct embedded_file *shipped = find_shipped(reading, name, error);
    bool is_path = strchr(name, '/') || strcasestr(name, ".json");
    const char *path =
        shipped ? shipped->name
                : file_locate(name, folder, &reading->arena, is_path ? error : &(struct error){0});
    if (!path) {
        return false;
    }
    json_t *json = shipped ? json_text_read(shipped->text, shipped->size, error)
                           : json_file_read(path, 16 * MIB, error);
    if (shipped && strcmp(path, "default.json") != 0) {
        params_preset(json, "base", json_string("default"));
    }
    bool valid = json && read_object(reading, json, folder_of(path, &reading->arena), error);
    json_decref(json);
    return valid || error_in_file(error, path);
}

static bool read_profile(struct reading *reading, const json_t *profile, const char *folder,
                         struct error *error)
{
    if (++reading->depth > BASES_MAX) {
        return error_input(
            error, "profiles build on each other in a circle, or over %d deep; remove a \"base\"",
            BASES_MAX);
    }
    return json_is_string(profile) ? read_named(reading, json_string_value(profile), folder, error)
                                   : read_object(reading, profile, folder, error);
}

bool hardware_change(const json_t *profile, const char *folder, struct hardware *hardware,
                     struct error *error)
{
    struct reading reading = {.hardware = hardware};
    bool valid = read_profile(&reading, profile, folder, error);
    arena_finish(&reading.arena);
    return valid;
}

bool hardware_load(const json_t *profile, const char *folder, struct hardware *hardware,
                   struct error *error)
{
    *hardware = (struct hardware){0};
    json_t *base = json_string("default");
    bool valid = hardware_change(base, NULL, hardware, error) &&
                 (json_equal(profile, base) || hardware_change(profile, folder, hardware, error));
    json_decref(base);
    return valid;
}

const struct hardware *hardware_shipped(struct arena *arena, size_t *count)
{
    for (*count = 0; shipped_profiles[*count].name;) {
        ++*count;
    }
    struct hardware *each = arena_allocate(arena, *count, sizeof *each);
    for (size_t i = 0; i < *count; i++) {
        const char *file = shipped_profiles[i].name;
        json_t *name = json_stringn(file, strlen(file) - strlen(".json"));
        hardware_change(name, NULL, &each[i], &(struct error){0});
        json_decref(name);
    }
    return each;
}

json_t *hardware_json(const struct hardware *hardware)
{
    json_t *json = json_object();
    for (const struct param *param = hardware_params; param->key; param++) {
        json_object_set_new(json, param->key, param_json(param, hardware));
    }
    return json;
}

bool hardware_differs(const struct param *param, const struct hardware *a, const struct hardware *b)
{
    return *(const double *)((const char *)a + param->offset) !=
           *(const double *)((const char *)b + param->offset);
}
