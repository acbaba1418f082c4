#include "models/key_rules.h"

bool key_allows_index(const struct key_pattern *key, const struct key_pattern *index)
{
    bool prefixed = index->field_count >= key->field_count;
    for (size_t i = 0; prefixed && i < key->field_count; i++) {
        prefixed = strcmp(index->fields[i].name, key->fields[i].name) == 0;
    }
    return !index->unique || prefixed ||
           (index->field_count == 1 && !strcmp(index->fields[0].name, "_id"));
}
