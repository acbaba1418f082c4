#include "data/formats/extended_json.h"

#include "data/formats/json_amend.h"

bool extended_json_append(bson_t *document, const char *key, int key_length, const char *text,
                          bson_error_t *problem)
{
    char *member = bson_strdup_printf("{\"\":%s}", text);
    json_amend(member, false);
    bson_t *read = bson_new_from_json((const uint8_t *)member, -1, problem);
    bson_iter_t value;
    bool appended = read && bson_count_keys(read) == 1 && bson_iter_init_find(&value, read, "") &&
                    bson_append_iter(document, key, key_length, &value);
    bson_destroy(read);
    bson_free(member);
    return appended;
}
