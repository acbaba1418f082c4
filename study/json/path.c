#include "study/json/path.h"

#include "study/json/nearest.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { PATH_LENGTH_MAX = 500 };

/* One step of a path, and what follows it. */
struct step {
    char name[PATH_LENGTH_MAX + 1];
    size_t index;
    const char *rest; /* NULL after the last step */
};

/* Messages write `phases[0].rate`, so a path may too. */
static bool undo_brackets(const char *path, char plain[static PATH_LENGTH_MAX + 1],
                          struct error *error)
{
    if (!path[0] || strlen(path) > PATH_LENGTH_MAX) {
        return error_input(error, "a path has 1 to %d characters, like phases.0.documents",
                           PATH_LENGTH_MAX);
    }
    while (*path) {
        size_t digits = *path == '[' ? strspn(path + 1, "0123456789") : 0;
        if (digits && path[digits + 1] == ']') {
            *plain++ = '.';
            plain = mempcpy(plain, path + 1, digits);
            path += digits + 2;
        } else {
            *plain++ = *path++;
        }
    }
    *plain = '\0';
    return true;
}

/* The length of the longest run of parts that is a key of `node`; of one part if none is. */
static size_t name_length(const json_t *node, const char *path)
{
    for (const char *end = strchr(path, '\0'); end;
         end = memrchr(path, '.', (size_t)(end - path))) {
        if (json_object_getn(node, path, (size_t)(end - path))) {
            return (size_t)(end - path);
        }
    }
    return strcspn(path, ".");
}

/* `spare` is how far past the end of a list an index may point. */
static bool take_step(const json_t *node, const char *path, size_t spare, struct step *step,
                      struct error *error)
{
    size_t length = name_length(node, path);
    *(char *)mempcpy(step->name, path, length) = '\0';
    step->rest = path[length] ? path + length + 1 : NULL;
    if (length == 0) {
        return error_input(error, "the path has an empty part; write it like phases.0.documents");
    }
    if (json_is_object(node)) {
        return true;
    }
    if (!json_is_array(node)) {
        return error_input(
            error, "\"%s\" follows a plain value, which has no parts; end the path before it",
            step->name);
    }
    char *end;
    bool from_end = step->name[0] == '-';
    step->index = strtoul(step->name, &end, 10) + (from_end ? json_array_size(node) : 0);
    if (!isdigit((unsigned char)step->name[from_end]) || *end ||
        step->index >= json_array_size(node) + spare) {
        return error_input(error, "the list has no entry \"%s\"; it has %zu, numbered from 0",
                           step->name, json_array_size(node));
    }
    return true;
}

static json_t *child_of(const json_t *node, const struct step *step)
{
    return json_is_array(node) ? json_array_get(node, step->index)
                               : json_object_get(node, step->name);
}

static void fail_with_keys(const json_t *object, const char *typed, struct error *error)
{
    struct nearest nearest = {.typed = typed};
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)object, key, value)
    {
        nearest_offer(&nearest, key);
    }
    nearest_fail(&nearest, "key", error);
}

json_t *json_path_get(const json_t *root, const char *path, struct error *error)
{
    char plain[PATH_LENGTH_MAX + 1];
    if (!undo_brackets(path, plain, error)) {
        return NULL;
    }
    json_t *node = (json_t *)root;
    for (struct step step = {.rest = plain}; step.rest;) {
        if (!take_step(node, step.rest, 0, &step, error)) {
            return NULL;
        }
        json_t *child = child_of(node, &step);
        if (!child) {
            fail_with_keys(node, step.name, error);
            return NULL;
        }
        node = child;
    }
    return node;
}

static void put_child(json_t *node, const struct step *step, json_t *child)
{
    if (json_is_null(child)) {
        json_object_del(node, step->name);
        json_array_remove(node, step->index);
    } else if (json_is_object(node)) {
        json_object_set_new(node, step->name, child);
    } else if (step->index < json_array_size(node)) {
        json_array_set_new(node, step->index, child);
    } else {
        json_array_append_new(node, child);
    }
}

static bool starts_with_index(const char *path)
{
    size_t digits = strspn(path, "0123456789");
    return digits && digits == strcspn(path, ".");
}

bool json_path_set(json_t *root, const char *path, json_t *value, struct error *error)
{
    char plain[PATH_LENGTH_MAX + 1];
    struct step step = {.rest = plain};
    json_t *node = root;
    bool valid = undo_brackets(path, plain, error);
    while (valid && take_step(node, step.rest, 1, &step, error)) {
        if (!step.rest) {
            put_child(node, &step, value);
            return true;
        }
        if (!child_of(node, &step)) {
            put_child(node, &step, starts_with_index(step.rest) ? json_array() : json_object());
        }
        node = child_of(node, &step);
    }
    json_decref(value);
    return false;
}

bool json_paths_equal(const char *a, const char *b)
{
    char left[PATH_LENGTH_MAX + 1], right[PATH_LENGTH_MAX + 1];
    return undo_brackets(a, left, &(struct error){0}) &&
           undo_brackets(b, right, &(struct error){0}) && strcmp(left, right) == 0;
}
