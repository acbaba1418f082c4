#include "data/formats/json_amend.h"

#include "base/memory.h"
#include "data/formats/dates.h"

#include <bson/bson.h>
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
    if (!length || value[1 + length] != '"' || !date_from_text(value + 1, length, &milliseconds)) {
        return;
    }
    char *digit = value + length + 2;
    while (value[-1] != ':') {
        value--;
    }
    if (digit - value < AMENDED_DATE_BYTES) {
        return;
    }
    memset(value, ' ', (size_t)(digit - value));
    for (int64_t rest = milliseconds < 0 ? -milliseconds : milliseconds;; rest /= 10) {
        *--digit = (char)('0' + rest % 10);
        if (rest < 10) {
            break;
        }
    }
    digit[-1] = milliseconds < 0 ? '-' : ' ';
}

/* Some tools write every number as a double, but libbson wants integers in a wrapper. */
static void amend_integers(char *value)
{
    size_t length = strcspn(value, "$}");
    if (!strncmp(value, "true", 4)) {
        memset(value, ' ', 4);
        *value = '1';
    }
    for (char *next = value; *value != '"' && next < value + length; next++) {
        if (next[0] == '.' && next[1] == '0' && !isalnum((unsigned char)next[2])) {
            next[0] = next[1] = ' ';
        }
    }
}

static bool is_subtype(const char *value)
{
    return value[0] == '"' && isxdigit((unsigned char)value[1]) &&
           (value[2] == '"' || (value[2] && value[3] == '"'));
}

static bool is_object_id(const char *value)
{
    return *value != '"' || value[1 + strspn(value + 1, "0123456789abcdefABCDEF")] == '"';
}

static bool is_double(const char *value)
{
    char *end;
    return *value != '"' || (strtod(value + 1, &end), end > value + 1 && *end == '"');
}

static bool is_decimal(const char *value)
{
    if (*value != '"') {
        return true;
    }
    bson_decimal128_t decimal;
    char *text = memory_checked(strndup(value + 1, strcspn(value + 1, "\"")));
    bool valid = bson_decimal128_from_string(text, &decimal);
    free(text);
    return valid;
}

bool json_amend(char *text, bool queries)
{
    bool sound = true;
    for (char *name = text; (name = strchr(name, '$')); name++) {
        if (name == text || name[-1] != '"') {
            continue;
        }
        char *value;
        if ((value = value_of(name, "$oid\""))) {
            sound &= is_object_id(value);
        } else if ((value = value_of(name, "$date\""))) {
            amend_date(value);
        } else if ((value = value_of(name, "$numberDouble\""))) {
            sound &= is_double(value);
        } else if ((value = value_of(name, "$numberDecimal\""))) {
            sound &= is_decimal(value);
        } else if ((value = value_of(name, "$minKey\"")) || (value = value_of(name, "$maxKey\"")) ||
                   (value = value_of(name, "$timestamp\""))) {
            amend_integers(value);
        } else if (queries && (((value = value_of(name, "$type\"")) && !is_subtype(value)) ||
                               value_of(name, "$regex\"") || value_of(name, "$options\""))) {
            name[1] = (char)toupper(name[1]);
        }
    }
    return sound;
}
