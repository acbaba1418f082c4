#include "data/queries/shape.h"

#include <ctype.h>

static void append(struct shape *shape, const char *text)
{
    size_t room = SHAPE_BYTES - sizeof "..." - shape->length;
    size_t length = BSON_MIN(strlen(text), room);
    memcpy(shape->text + shape->length, text, length);
    shape->length += length;
}

static void append_name(struct shape *shape, const char *name)
{
    append(shape, "\"");
    for (const char *at = name; *at; at++) {
        char text[sizeof "\\u0000"] = {*at};
        if (*at == '"' || *at == '\\') {
            snprintf(text, sizeof text, "\\%c", *at);
        } else if (iscntrl((unsigned char)*at)) {
            snprintf(text, sizeof text, "\\u%04x", (unsigned char)*at);
        } else if (at == name + 1 &&
                   *name == '$') { /* json_amend.h explains the capital letters. */
            *text = (char)tolower((unsigned char)*at);
        }
        append(shape, text);
    }
    append(shape, "\": ");
}

static void append_members(struct shape *shape, const bson_iter_t *parent, bool filter);

static void append_list(struct shape *shape, const bson_iter_t *list, bool filter)
{
    bson_iter_t item;
    const char *separator = "";
    append(shape, "[");
    for (element_enter(list, &item); bson_iter_next(&item); separator = ", ") {
        append(shape, separator);
        append_members(shape, &item, filter);
    }
    append(shape, "]");
}

/* An object that is a value is masked whole, as its names may be data. */
static void append_members(struct shape *shape, const bson_iter_t *parent, bool filter)
{
    bson_iter_t member, first;
    const char *separator = "";
    append(shape, "{");
    for (bool entered = parent && element_enter(parent, &member);
         entered && bson_iter_next(&member); separator = ", ") {
        const char *name = bson_iter_key(&member);
        append(shape, separator);
        append_name(shape, name);
        bool object = BSON_ITER_HOLDS_DOCUMENT(&member);
        bool operators = object && element_enter(&member, &first) && bson_iter_next(&first) &&
                         *bson_iter_key(&first) == '$';
        if (BSON_ITER_HOLDS_ARRAY(&member) &&
            (!strcmp(name, "$or") || !strcmp(name, "$and") || !strcmp(name, "$nor"))) {
            append_list(shape, &member, filter);
        } else if (filter ? operators : object && *name == '$') {
            append_members(shape, &member, filter);
        } else {
            append(shape, "?");
        }
    }
    append(shape, "}");
}

static const char *method_of(enum replay_command command, const struct replay_write *write)
{
    bool replaces = write->style == UPDATE_REPLACEMENT;
    if (command == COMMAND_FIND_AND_MODIFY) {
        return !write->style ? "findOneAndDelete"
               : replaces    ? "findOneAndReplace"
                             : "findOneAndUpdate";
    }
    if (command == COMMAND_DELETE) {
        return write->multi ? "deleteMany" : "deleteOne";
    }
    return write->multi ? "updateMany" : replaces ? "replaceOne" : "updateOne";
}

void shape_of_write(struct shape *shape, enum replay_command command,
                    const struct replay_write *write, const bson_iter_t *filter,
                    const bson_iter_t *update)
{
    shape->length = 0;
    append(shape, method_of(command, write));
    append(shape, "(");
    append_members(shape, filter, true);
    if (update) {
        append(shape, ", ");
        (write->style == UPDATE_PIPELINE ? append_list : append_members)(shape, update, false);
    }
    append(shape, write->upsert ? ", {upsert: true})" : ")");
    bool full = shape->length == SHAPE_BYTES - sizeof "...";
    while (full && (shape->text[--shape->length] & 0xc0) == 0x80) {
        /* The last character may be incomplete, so it goes. */
    }
    snprintf(shape->text + shape->length, sizeof "...", "%s", full ? "..." : "");
}
