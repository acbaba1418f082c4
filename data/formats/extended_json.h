/* Reads one value of Extended JSON, relaxed or canonical, as it would be read in an export. */
#pragma once

#include <bson/bson.h>

/* libbson loses its way at 100 levels, and Extended JSON's wrappers count among them. */
enum { TEXT_DEPTH_MAX = 96 };

/* Appends the value that the whole text spells. */
bool extended_json_append(bson_t *document, const char *key, int key_length, const char *text);
