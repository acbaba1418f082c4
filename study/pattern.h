/* Keys and indexes in their several forms. */
#pragma once

#include "models/key_rules.h"

#include <jansson.h>

/* The pattern borrows its names from the JSON. */
struct key_pattern pattern_from_json(const json_t *json, struct arena *arena);
struct index_spec unique_index_from_json(const json_t *json, bool collated, struct arena *arena);
/* `descending` has a bit for each field that an index keeps in falling order. */
json_t *directed_pattern_json(const struct key_pattern *pattern, uint32_t descending);

static inline json_t *pattern_json(const struct key_pattern *pattern)
{
    return directed_pattern_json(pattern, 0);
}

/* As the shell would print it, made in the arena. */
const char *pattern_text(const struct key_pattern *pattern, struct arena *arena);

/* The same fields in the same order, hashed or not. */
bool patterns_share_fields(struct key_pattern a, struct key_pattern b);

bool pattern_has_field(const struct key_pattern *pattern, const char *name);

/* How many of their first fields are the same, and hashed alike. */
size_t patterns_agree_for(struct key_pattern a, struct key_pattern b);

static inline bool pattern_refines(struct key_pattern longer, struct key_pattern key)
{
    return longer.field_count > key.field_count &&
           patterns_agree_for(longer, key) == key.field_count;
}
