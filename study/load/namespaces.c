/* The scenario's collections and databases, by name. */
#include "base/format.h"
#include "study/json/file.h"
#include "study/json/nearest.h"
#include "study/load/loader.h"

#include <ctype.h>
#include <string.h>

/* As on a server. */
enum { NAMESPACE_BYTES_MAX = 255, DATABASE_BYTES_MAX = 63 };

/* clang-format off */
const struct section database_section = {
    "database",
    "An entry of `databases`. A database needs one only to choose its primary shard.",
    (const struct param[]){
        {"primary", FORMS(FORM_TEXT),
         .help = "The shard of its unsharded collections, on which the others start. By default "
                 "MongoDB's choice: the shard that holds the least."},
        {0},
    },
};
/* clang-format on */

void collection_select(struct loader *loader, size_t number)
{
    loader->reading = &loader->readings[number];
    loader->collection = loader->reading->keying->spec;
}

void collection_note(struct loader *loader, const char *sentence)
{
    const char *namespace = loader->collection->namespace;
    json_array_append_new(loader->loaded->notes,
                          json_text(namespace
                                        ? arena_format(loader->arena, "%s: %s", namespace, sentence)
                                        : sentence));
}

static bool fail_unknown(struct loader *loader, json_t *numbers, const char *what, const char *name)
{
    struct nearest nearest = {.typed = name};
    const char *known;
    json_t *number;
    json_object_foreach(numbers, known, number)
    {
        nearest_offer(&nearest, known);
    }
    return nearest_fail(&nearest, what, loader->error);
}

/* `key` is both what the object calls the thing and the word for it. */
static bool find_named(struct loader *loader, json_t *numbers, const json_t *object,
                       const char *key, size_t *number)
{
    const char *name = json_string_value(json_object_get(object, key));
    *number = 0;
    if (!name) {
        return json_object_size(numbers) <= 1 ||
               loader_fail(loader, key, "missing; there are several, so name one, like \"%s\"",
                           json_object_iter_key(json_object_iter(numbers)));
    }
    if (json_object_size(numbers) == 0) {
        return loader_fail(loader, key,
                           "a scenario's lone \"collection\" has no name; remove this, or list it "
                           "in \"collections\"");
    }
    const json_t *found = json_object_get(numbers, name);
    *number = (size_t)json_integer_value(found);
    return found || fail_unknown(loader, numbers, key, name) || loader_within(loader, key);
}

bool collection_find(struct loader *loader, const json_t *object, size_t *number)
{
    bool found = find_named(loader, loader->collection_numbers, object, "collection", number);
    collection_select(loader, *number);
    return found;
}

bool database_find(struct loader *loader, const json_t *object, size_t *number)
{
    return find_named(loader, loader->database_numbers, object, "database", number);
}

static bool check_namespace(struct loader *loader, const char *namespace)
{
    size_t length = strcspn(namespace, ".");
    if (length == 0 || !namespace[length] || !namespace[length + 1]) {
        return error_input(loader->error,
                           "write a namespace as database.collection, like \"shop.orders\"");
    }
    if (length > DATABASE_BYTES_MAX || strlen(namespace) > NAMESPACE_BYTES_MAX) {
        return error_input(loader->error,
                           "too long; MongoDB allows %d bytes, and %d of them for the database",
                           NAMESPACE_BYTES_MAX, DATABASE_BYTES_MAX);
    }
    bool printable = true;
    for (const char *next = namespace; *next; next++) {
        printable &= !iscntrl((unsigned char)*next);
    }
    return (printable && strcspn(namespace, "/\\ \"") > length && !strchr(namespace, '$')) ||
           error_input(loader->error,
                       "choose a name without $ or control characters, and for the database also "
                       "without spaces, slashes or quotes");
}

/* Adds the collection's database if it is new. `spellings` has the names so far, in lower case. */
static bool database_add(struct loader *loader, struct collection_spec *collection,
                         struct database_spec *databases, json_t *spellings)
{
    const char *name = arena_format(loader->arena, "%.*s", (int)strcspn(collection->namespace, "."),
                                    collection->namespace);
    if (!json_object_get(loader->database_numbers, name)) {
        char *lower = arena_format(loader->arena, "%s", name);
        for (char *next = lower; *next; next++) {
            *next = (char)tolower((unsigned char)*next);
        }
        const char *twin = json_string_value(json_object_get(spellings, lower));
        if (twin) {
            return error_input(loader->error,
                               "MongoDB refuses databases \"%s\" and \"%s\", which differ only in "
                               "letter case; spell them alike",
                               twin, name);
        }
        size_t number = loader->scenario->database_count++;
        databases[number] = (struct database_spec){name, -1};
        json_object_set_new(spellings, lower, json_string(name));
        json_object_set_new(loader->database_numbers, name, json_integer((json_int_t)number));
    }
    collection->database =
        (size_t)json_integer_value(json_object_get(loader->database_numbers, name));
    return true;
}

static void collection_add(struct loader *loader, struct collection_spec *spec, json_t *json)
{
    struct keying *first = arena_allocate(loader->arena, 1, sizeof *first);
    first->spec = spec;
    spec->number = loader->scenario->collection_count++;
    loader->readings[spec->number] = (struct collection_reading){
        .spec = spec,
        .keying = first,
        .json = json,
        .place = spec->namespace ? arena_format(loader->arena, "collections.%s", spec->namespace)
                                 : "collection",
        .filtered_fields = json_object(),
    };
}

static bool namespaces_list(struct loader *loader, json_t *named, struct collection_spec *spec,
                            struct database_spec *databases)
{
    json_t *spellings = json_object();
    bool valid = true;
    for (void *entry = json_object_iter(named); valid && entry;
         entry = json_object_iter_next(named, entry), spec++) {
        spec->namespace = json_object_iter_key(entry);
        collection_add(loader, spec, json_object_iter_value(entry));
        collection_select(loader, spec->number);
        json_object_set_new(loader->collection_numbers, spec->namespace,
                            json_integer((json_int_t)spec->number));
        valid = check_namespace(loader, spec->namespace) &&
                database_add(loader, spec, databases, spellings);
    }
    json_decref(spellings);
    return valid || loader_within_collection(loader, NULL);
}

bool collections_list(struct loader *loader, json_t *root)
{
    json_t *lone = json_object_get(root, "collection");
    json_t *named = json_object_get(root, "collections");
    if (!lone == !named) {
        return loader_fail(loader, "collection", "%s",
                           lone ? "the scenario has \"collections\" too; keep one of the two keys"
                                : "missing; add it, like {\"shard_key\": {\"_id\": 1}}, or list "
                                  "several in \"collections\"");
    }
    size_t count = lone ? 1 : json_object_size(named);
    if (count == 0 || count > COLLECTIONS_MAX) {
        return loader_fail(loader, "collections", "give from 1 to %s, like {\"shop.orders\": {}}",
                           format_count(COLLECTIONS_MAX).text);
    }
    struct collection_spec *specs = arena_allocate(loader->arena, count, sizeof *specs);
    struct database_spec *databases = arena_allocate(loader->arena, count, sizeof *databases);
    loader->readings = arena_allocate(loader->arena, count, sizeof *loader->readings);
    loader->scenario->collections = specs;
    loader->scenario->databases = loader->databases = databases;
    if (named) {
        return namespaces_list(loader, named, specs, databases);
    }
    collection_add(loader, specs, lone);
    loader->scenario->database_count = 1;
    return !json_object_get(root, "databases") ||
           loader_fail(loader, "databases",
                       "a lone \"collection\" is in no named database; remove this, or list it in "
                       "\"collections\"");
}

static bool database_load(struct loader *loader, const char *name, json_t *json)
{
    const json_t *number = json_object_get(loader->database_numbers, name);
    if (!number) {
        fail_unknown(loader, loader->database_numbers, "database", name);
        return error_input(loader->error, "%s (no collection's namespace starts with it)",
                           loader->error->message);
    }
    return params_read(database_section.params, json, NULL, loader->error) &&
           (!json_object_get(json, "primary") ||
            shard_find(loader, json, "primary",
                       &loader->databases[json_integer_value(number)].primary));
}

bool databases_load(struct loader *loader, json_t *databases)
{
    const char *name;
    json_t *json;
    json_object_foreach(databases, name, json)
    {
        if (!database_load(loader, name, json)) {
            return loader_within(loader, name);
        }
    }
    return true;
}
