#include "data/formats/extended_json.h"

#include "data/formats/json_amend.h"
#include "data/formats/shell_text.h"

#define DATE_KEY "\"$date\""

/* The text as a document's only member, with room for json_amend before each date. */
static char *member_of(const char *text)
{
    bson_string_t *member = bson_string_new("{\"\":");
    for (const char *key; (key = strstr(text, DATE_KEY));) {
        const char *after = key + strlen(DATE_KEY);
        after += strspn(after, " :");
        bson_string_append_printf(member, "%.*s%*s", (int)(after - text), text, AMENDED_DATE_BYTES,
                                  "");
        text = after;
    }
    bson_string_append_printf(member, "%s}", text);
    return bson_string_free(member, false);
}

static bool is_too_deep(const char *text)
{
    int depth = 0;
    const char *end = text + strlen(text);
    while (text && *text && depth <= TEXT_DEPTH_MAX) {
        depth += (*text == '{' || *text == '[') - (*text == '}' || *text == ']');
        text = *text == '"' ? shell_string_end(text, end) : text + 1;
    }
    return depth > TEXT_DEPTH_MAX;
}

bool extended_json_append(bson_t *document, const char *key, int key_length, const char *text)
{
    if (is_too_deep(text)) {
        return false;
    }
    char *member = member_of(text);
    bson_t *read =
        json_amend(member, false) ? bson_new_from_json((const uint8_t *)member, -1, NULL) : NULL;
    bson_iter_t value;
    bool appended = read && bson_count_keys(read) == 1 && bson_iter_init_find(&value, read, "") &&
                    bson_append_iter(document, key, key_length, &value);
    bson_destroy(read);
    bson_free(member);
    return appended;
}
