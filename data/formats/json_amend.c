#include "data/formats/json_amend.h"

#include "data/formats/dates.h"

#include <ctype.h>
#include <string.h>

/* What follows the key, if the text starts with it; otherwise NULL. */
static char *value_of(char *text, const char *key)
{
    size_t length = strlen(key);
    if (strncmp(text, key, length) != 0) {
        return NULL;
    }
    text += length + strspn(text + length, " \t\r\n");
    return *text == ':' ? text + 1 + strspn(text + 1, " \t\r\n") : NULL;
}

/* libbson takes neither the offsets in a server's log nor years before 1970. */
static void amend_date(char *value)
{
    size_t length = *value == '"' ? strcspn(value + 1, "\"") : 0;
    int64_t milliseconds;
    if (length < strlen("2024-01-31T9:30") || value[1 + length] != '"' ||
        !date_from_text(value + 1, length, &milliseconds)) {
        return;
    }
    char *digit = (char *)memset(value, ' ', length + 2) + length + 2;
    for (int64_t rest = milliseconds < 0 ? -milliseconds : milliseconds;; rest /= 10) {
        *--digit = (char)('0' + rest % 10);
        if (rest < 10) {
            break;
        }
    }
    digit[-1] = milliseconds < 0 ? '-' : ' ';
}

static bool is_subtype(const char *value)
{
    return value[0] == '"' && isxdigit((unsigned char)value[1]) &&
           (value[2] == '"' || (value[2] && value[3] == '"'));
}

void json_amend(char *text, bool queries)
{
    for (char *name = text; (name = strchr(name, '$')); name++) {
        if (name == text || name[-1] != '"') {
            continue;
        }
        char *date = value_of(name, "$date\"");
        if (date) {
            amend_date(date);
        } else if (queries) {
            const char *type = value_of(name, "$type\"");
            if ((type && !is_subtype(type)) || value_of(name, "$regex\"") ||
                value_of(name, "$options\"")) {
                name[1] = (char)toupper(name[1]);
            }
        }
    }
}
