#include "study/advise/statements.h"

#include "study/json/file.h"

#include <stdlib.h>
#include <string.h>

#define SIMPLE_COLLATION "\"collation\": {\"locale\": \"simple\"}"

/* Controls, and marks that break a line or turn its direction, would not survive a terminal. */
static bool has_hidden_marks(const char *text)
{
    return strchr(text, 0x7f) || strchr(text, 0xc2) || strstr(text, "\xe2\x80") ||
           strstr(text, "\xe2\x81");
}

/* A JSON string is a JavaScript string too. */
static const char *quote(const char *text, struct arena *arena)
{
    json_t *json = json_text(text);
    char *dumped = memory_checked(
        json_dumps(json, JSON_ENCODE_ANY | (has_hidden_marks(text) ? JSON_ENSURE_ASCII : 0)));
    const char *kept = arena_format(arena, "%s", dumped);
    free(dumped);
    json_decref(json);
    return kept;
}

/* A JavaScript object puts names that are numbers first and drops "__proto__"; a Map does not. */
static bool needs_map(const struct key_pattern *pattern)
{
    bool needs = false;
    for (size_t i = 0; i < pattern->field_count; i++) {
        const char *name = pattern->fields[i].name;
        needs |= (i && !name[strspn(name, "0123456789")]) || !strcmp(name, "__proto__");
    }
    return needs;
}

static const char *pattern_literal(const struct key_pattern *pattern, struct arena *arena)
{
    bool map = needs_map(pattern);
    const char *members = "";
    for (size_t i = 0; i < pattern->field_count; i++) {
        members = arena_format(arena, map ? "%s%s[%s, %s]" : "%s%s%s: %s", members, i ? ", " : "",
                               quote(pattern->fields[i].name, arena),
                               pattern->fields[i].hashed ? "\"hashed\"" : "1");
    }
    return arena_format(arena, map ? "new Map([%s])" : "{%s}", members);
}

/* The index with just the key's fields, if there is one. It may be unfit to serve the key. */
static const struct index_spec *twin_of(const struct key_pattern *key,
                                        const struct collection_traits *collection)
{
    for (size_t i = 0; i < collection->index_count; i++) {
        const struct index_spec *index = &collection->indexes[i];
        if (index->pattern.field_count == key->field_count && index_starts_with_key(index, key)) {
            return index;
        }
    }
    return NULL;
}

/* Any index that starts with the key serves it. One more field keeps the new index apart from a
 * sparse or partial twin, which old releases demand, and from the index on _id. */
static struct key_pattern lengthen(const struct key_pattern *key, struct arena *arena)
{
    struct key_field *fields = arena_allocate(arena, key->field_count + 1, sizeof *fields);
    memcpy(fields, key->fields, key->field_count * sizeof *fields);
    fields[key->field_count].name = pattern_has_field(key, "_id") ? "_unused" : "_id";
    return (struct key_pattern){fields, key->field_count + 1, false};
}

/* A call on the collection; NULL if sharding needs none. */
static const char *index_call(const struct key_pattern *key, const struct subject *subject,
                              struct arena *arena)
{
    const struct collection_traits *collection = &subject->collection;
    const struct index_spec *twin = twin_of(key, collection);
    bool is_id = key->field_count == 1 && !key->fields->hashed && pattern_has_field(key, "_id");
    bool empty = subject->request->loaded_bytes == 0;
    if (key_has_index(key, collection) || (empty && !twin && !is_id)) {
        return NULL;
    }
    if (twin && twin->hidden && !twin->incomplete && !twin->collated) {
        return arena_format(arena, "unhideIndex(%s)",
                            twin->name ? quote(twin->name, arena) : pattern_literal(key, arena));
    }
    bool renamed = twin && twin->collated;
    struct key_pattern index = is_id || (twin && !renamed) ? lengthen(key, arena) : *key;
    const char *options = arena_format(arena, "%s%s", renamed ? ", \"name\": \"shard_key\"" : "",
                                       collection->collated ? ", " SIMPLE_COLLATION : "");
    return arena_format(arena, "createIndex(%s%s)", pattern_literal(&index, arena),
                        *options ? arena_format(arena, ", {%s}", options + 2) : "");
}

const char *statements_for(const struct key_pattern *key, const struct subject *subject,
                           struct arena *arena)
{
    /* Where nothing names the database, the shell's current one is meant. */
    const char *database = subject->name.database;
    const char *collection = subject->name.collection ? subject->name.collection : "COLLECTION";
    const char *name = database ? quote(database, arena) : "db.getName()";
    const char *namespace =
        database ? quote(arena_format(arena, "%s.%s", database, collection), arena)
                 : arena_format(arena, "%s + %s", name,
                                quote(arena_format(arena, ".%s", collection), arena));

    const struct key_pattern *present = subject_present_key(subject);
    bool refines = present && pattern_refines(*key, *present);
    if (subject_has_key(subject, key)) {
        return "";
    }
    if (present && !refines) { /* which builds the index itself */
        return arena_format(arena, "db.adminCommand({reshardCollection: %s, key: %s%s})", namespace,
                            pattern_literal(key, arena),
                            subject->collection.collated ? ", " SIMPLE_COLLATION : "");
    }
    const char *text = subject->release->needs_enable_sharding && !present
                           ? arena_format(arena, "sh.enableSharding(%s)\n", name)
                           : "";
    const char *call = index_call(key, subject, arena);
    if (call) {
        text = arena_format(arena, "%sdb%s.getCollection(%s).%s\n", text,
                            database ? arena_format(arena, ".getSiblingDB(%s)", name) : "",
                            quote(collection, arena), call);
    }
    if (refines) {
        return arena_format(arena, "%sdb.adminCommand({refineCollectionShardKey: %s, key: %s})",
                            text, namespace, pattern_literal(key, arena));
    }
    return arena_format(arena, "%ssh.shardCollection(%s, %s%s)", text, namespace,
                        pattern_literal(key, arena),
                        subject->collection.collated ? ", false, {" SIMPLE_COLLATION "}" : "");
}
