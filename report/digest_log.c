/* Decisions and chunks are most of a page, so they go as rows without names, and each key once.
 * page/history.js unpacks them. */
#include "report/digest.h"

#include "base/numbers.h"
#include "report/reading.h"

#include <stdlib.h>

enum { CHUNKS_SHOWN_MAX = 40000 };

static const char *const decision_columns[] = {
    "at",        "kind",      "collection", "reason",  "shard",   "to",
    "positions", "documents", "bytes",      "seconds", "failure", "load",
};

struct keys {
    json_t *list;    /* [label, first field, whether there are more fields] */
    json_t *indexes; /* by the key's JSON text */
};

/* Text or a number, for the log's filter. True stands for MaxKey, and false for any other type. */
static json_t *first_field(const json_t *key)
{
    json_t *value = json_object_iter_value(json_object_iter((json_t *)key));
    if (json_object_get(value, "$maxKey")) {
        return json_true();
    }
    const char *digits = json_string_value(json_object_get(value, "$numberDecimal"));
    digits = digits ? digits : json_string_value(json_object_get(value, "$numberLong"));
    json_t *number = digits ? json_real(strtod(digits, NULL)) : NULL;
    if (number) {
        return number;
    }
    if (json_object_get(value, "$oid") || json_object_get(value, "$date")) {
        value = json_object_iter_value(json_object_iter(value));
    }
    return json_is_string(value) || json_is_number(value) ? json_incref(value) : json_false();
}

static bool is_highest(const json_t *key)
{
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)key, name, value)
    {
        if (!json_object_get(value, "$maxKey")) {
            return false;
        }
    }
    return true;
}

/* The key's place in the list. The highest of all keys has the first. */
static json_t *key_index(struct keys *keys, const json_t *key)
{
    if (!key || is_highest(key)) {
        return key ? json_integer(0) : json_null();
    }
    char *text = memory_checked(json_dumps(key, JSON_COMPACT));
    json_t *index = json_object_get(keys->indexes, text);
    if (!index) {
        struct arena arena = {0};
        index = json_integer((json_int_t)json_array_size(keys->list));
        json_object_set_new(keys->indexes, text, index);
        json_array_append_new(keys->list, json_pack("[soi]", value_label(&arena, key),
                                                    first_field(key), json_object_size(key) > 1));
        arena_finish(&arena);
    }
    free(text);
    return json_incref(index);
}

static json_t *chunk_row(struct keys *keys, const json_t *chunk)
{
    return json_pack("[oO?O?O?O?i]", key_index(keys, read_value(chunk, "min")),
                     read_value(chunk, "position"), read_value(chunk, "shard"),
                     read_value(chunk, "documents"), read_value(chunk, "bytes"),
                     json_is_true(read_value(chunk, "jumbo")));
}

static void count_chunks(json_t *counts, const json_t *chunks)
{
    for (size_t i = 0; i < json_array_size(chunks); i++) {
        const char *name = read_text(json_array_get(chunks, i), "collection");
        json_object_set_new(counts, name,
                            json_integer(json_integer_value(json_object_get(counts, name)) + 1));
    }
}

/* From each sharded collection's name to its tables, as yet empty, or to null if it has no room.
 * The one that the heat map shows goes first. */
static json_t *choose_collections(const json_t *run)
{
    json_t *counts = json_object(), *routing = json_object(), *count;
    if (read_value(run, "key_space.collection")) {
        json_object_set_new(counts, read_text(run, "key_space.collection"), json_integer(0));
    }
    count_chunks(counts, read_value(run, "initial_chunks"));
    count_chunks(counts, read_value(run, "chunks"));
    json_int_t room = CHUNKS_SHOWN_MAX;
    const char *name;
    json_object_foreach(counts, name, count)
    {
        bool fits = json_integer_value(count) <= room;
        room -= fits ? json_integer_value(count) : 0;
        json_object_set_new(routing, name,
                            fits ? json_pack("{s[]s[]}", "initial", "final") : json_null());
    }
    json_decref(counts);
    return routing;
}

static void add_chunks(json_t *routing, const char *when, const json_t *chunks, struct keys *keys)
{
    for (size_t i = 0; i < json_array_size(chunks); i++) {
        const json_t *chunk = json_array_get(chunks, i);
        json_t *rows = read_value(json_object_get(routing, read_text(chunk, "collection")), when);
        if (rows) {
            json_array_append_new(rows, chunk_row(keys, chunk));
        }
    }
}

static json_t *side_row(const json_t *side)
{
    return side ? json_pack("[O?O?O?]", read_value(side, "load"), read_value(side, "bytes"),
                            read_value(side, "chunks"))
                : json_null();
}

/* After the plain columns come `min`, `max`, `donor`, `recipient` and `chunks`. */
static json_t *decision_row(const json_t *decision, const json_t *routing, struct keys *keys)
{
    json_t *row = json_array();
    for (size_t i = 0; i < COUNT_OF(decision_columns); i++) {
        json_t *value = json_object_get(decision, decision_columns[i]);
        json_array_append(row, value ? value : json_null());
    }
    json_array_append_new(row, key_index(keys, read_value(decision, "min")));
    json_array_append_new(row, key_index(keys, read_value(decision, "max")));
    json_array_append_new(row, side_row(read_value(decision, "donor")));
    json_array_append_new(row, side_row(read_value(decision, "recipient")));
    const json_t *made = read_value(decision, "chunks");
    if (made && json_is_object(json_object_get(routing, read_text(decision, "collection")))) {
        json_t *chunks = json_array();
        for (size_t i = 0; i < json_array_size(made); i++) {
            json_array_append_new(chunks, chunk_row(keys, json_array_get(made, i)));
        }
        json_array_append_new(row, chunks);
    }
    return row;
}

void digest_add_log(json_t *digest, const json_t *run)
{
    struct keys keys = {json_pack("[[sb]]", "MaxKey", true), json_object()};
    json_t *routing = choose_collections(run), *rows = json_array(), *columns = json_array();
    add_chunks(routing, "initial", read_value(run, "initial_chunks"), &keys);
    add_chunks(routing, "final", read_value(run, "chunks"), &keys);
    const json_t *decisions = read_value(run, "decisions");
    for (size_t i = 0; i < json_array_size(decisions); i++) {
        json_array_append_new(rows, decision_row(json_array_get(decisions, i), routing, &keys));
    }
    for (size_t i = 0; i < COUNT_OF(decision_columns); i++) {
        json_array_append_new(columns, json_string(decision_columns[i]));
    }
    json_object_set_new(digest, "routing", routing);
    json_object_set_new(digest, "decision_columns", columns);
    json_object_set_new(digest, "decisions", rows);
    json_object_set(digest, "decision_totals", read_value(run, "decision_totals"));
    json_object_set_new(digest, "keys", keys.list);
    json_decref(keys.indexes);
}
