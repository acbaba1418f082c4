/* Paths into JSON, such as `phases.0.documents`. A name that holds dots is found as it stands, and
 * the index -1 is a list's last entry. */
#pragma once

#include "base/error.h"

#include <jansson.h>

/* NULL, with an error that says what is there instead, if the path leads nowhere. A loan. */
json_t *json_path_get(const json_t *root, const char *path, struct error *error);

/* Creates missing keys; an index may be one past the end of its list. Takes over `value`.
 * Null removes the key or the entry. */
bool json_path_set(json_t *root, const char *path, json_t *value, struct error *error);

/* Whether they differ at most in how they write an index. */
bool json_paths_equal(const char *a, const char *b);
