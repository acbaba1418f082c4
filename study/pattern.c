#include "study/pattern.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct key_pattern pattern_from_json(const json_t *json, struct arena *arena)
{
    struct key_field *fields = arena_allocate(arena, json_object_size(json), sizeof *fields);
    size_t count = 0;
    const char *name;
    const json_t *order;
    json_object_foreach((json_t *)json, name, order)
    {
        bool hashed = json_is_string(order) && !strcasecmp(json_string_value(order), "hashed");
        fields[count++] = (struct key_field){name, hashed};
    }
    return (struct key_pattern){fields, count, false};
}

struct index_spec unique_index_from_json(const json_t *json, bool collated, struct arena *arena)
{
    struct index_spec index = {pattern_from_json(json, arena), .collated = collated};
    index.pattern.unique = true;
    for (size_t i = 0; i < index.pattern.field_count; i++) {
        const json_t *order = json_object_get(json, index.pattern.fields[i].name);
        index.descending |= (uint32_t)(json_number_value(order) < 0) << i;
    }
    return index;
}

json_t *directed_pattern_json(const struct key_pattern *pattern, uint32_t descending)
{
    json_t *json = json_object();
    for (size_t i = 0; i < pattern->field_count; i++) {
        json_object_set_new(json, pattern->fields[i].name,
                            pattern->fields[i].hashed ? json_string("hashed")
                                                      : json_integer(descending >> i & 1 ? -1 : 1));
    }
    return json;
}

const char *pattern_text(const struct key_pattern *pattern, struct arena *arena)
{
    json_t *json = pattern_json(pattern);
    char *text = memory_checked(json_dumps(json, 0));
    const char *kept = arena_format(arena, "%s", text);
    free(text);
    json_decref(json);
    return kept;
}

bool patterns_share_fields(struct key_pattern a, struct key_pattern b)
{
    bool same = a.field_count == b.field_count;
    for (size_t i = 0; same && i < a.field_count; i++) {
        same = !strcmp(a.fields[i].name, b.fields[i].name);
    }
    return same;
}

bool pattern_has_field(const struct key_pattern *pattern, const char *name)
{
    bool has = false;
    for (size_t i = 0; !has && i < pattern->field_count; i++) {
        has = !strcmp(pattern->fields[i].name, name);
    }
    return has;
}

size_t patterns_agree_for(struct key_pattern a, struct key_pattern b)
{
    size_t count = 0;
    while (count < a.field_count && count < b.field_count &&
           a.fields[count].hashed == b.fields[count].hashed &&
           !strcmp(a.fields[count].name, b.fields[count].name)) {
        count++;
    }
    return count;
}
