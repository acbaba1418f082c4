#include "data/catalog/owners.h"

#include "base/format.h"
#include "base/numbers.h"
#include "data/catalog/visit.h"
#include "data/formats/export_path.h"

#include <unistd.h>

enum { UUID_BYTES = 16, LISTED_MAX = 5 };

const char *catalog_owner_id(const bson_iter_t *document, struct pool *pool)
{
    bson_iter_t uuid;
    uint32_t length = 0;
    const uint8_t *bytes = NULL;
    if (element_find(document, "uuid", &uuid) && BSON_ITER_HOLDS_BINARY(&uuid)) {
        bson_iter_binary(&uuid, NULL, &length, &bytes);
    }
    if (length != UUID_BYTES) {
        return pool_text(pool, element_text(document, "ns"));
    }
    char *digits = pool_allocate(pool, 2 * UUID_BYTES + 1);
    for (size_t i = 0; i < UUID_BYTES; i++) {
        snprintf(digits + 2 * i, 3, "%02x", bytes[i]);
    }
    return digits;
}

struct clues {
    const struct owner_search *search;
    struct pool pool;
    const char *dumped_id;
};

static bool visit_collection(void *context, const bson_iter_t *document, struct error *error)
{
    (void)error;
    struct clues *clues = context;
    const char *id = catalog_owner_id(document, &clues->pool);
    for (size_t i = 0; *id && i < clues->search->count; i++) {
        if (!strcmp(id, clues->search->owners[i].id)) {
            clues->search->owners[i].name = pool_text(&clues->pool, element_text(document, "_id"));
        }
    }
    return true;
}

static bool visit_metadata(void *context, const bson_iter_t *document, struct error *error)
{
    (void)error;
    struct clues *clues = context;
    clues->dumped_id = pool_text(&clues->pool, element_text(document, "uuid"));
    return true;
}

/* From 5.0 only config.collections has the names. It may lie beside the chunks, named alike. */
static bool read_clues(struct clues *clues, struct arena *arena, struct error *error)
{
    const struct owner_search *search = clues->search;
    for (size_t i = 0; i < search->count; i++) {
        search->owners[i].name = strchr(search->owners[i].id, '.') ? search->owners[i].id : NULL;
    }
    const char *path = search->chunks_path, *word = strstr(basename(path), "chunks");
    const char *collections = word ? arena_format(arena, "%.*scollections%s", (int)(word - path),
                                                  path, word + strlen("chunks"))
                                   : "";
    const char *metadata =
        search->source_path ? export_metadata_path(search->source_path, arena) : NULL;
    return (access(collections, F_OK) ||
            visit_records(collections, visit_collection, clues, error)) &&
           (!metadata || visit_records(metadata, visit_metadata, clues, error));
}

/* NULL unless exactly one has this name. */
static const struct chunk_owner *owner_named(const struct owner_search *search,
                                             struct collection_name name)
{
    const struct chunk_owner *found = NULL;
    size_t count = 0;
    for (const struct chunk_owner *owner = search->owners; owner < search->owners + search->count;
         owner++) {
        const char *dot = owner->name ? strchr(owner->name, '.') : NULL;
        if (dot && collection_name_is(&name, name.database ? owner->name : dot + 1)) {
            found = owner;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

static const struct chunk_owner *owner_of_source(const struct clues *clues, struct arena *arena)
{
    const struct owner_search *search = clues->search;
    for (size_t i = 0; clues->dumped_id && i < search->count; i++) {
        if (*clues->dumped_id && !strcmp(clues->dumped_id, search->owners[i].id)) {
            return &search->owners[i];
        }
    }
    struct export_names names =
        search->source_path ? export_names(search->source_path, arena) : (struct export_names){0};
    const struct chunk_owner *found = NULL;
    for (size_t i = 0; !found && i < names.count; i++) {
        found = owner_named(search, names.readings[i]);
    }
    return found;
}

/* Every cluster shards its sessions by _id. While they are one chunk, no bound gives them away. */
static const struct chunk_owner *owner_of_sessions(const struct owner_search *search)
{
    const struct chunk_owner *likely = NULL;
    for (const struct chunk_owner *owner = search->owners; owner < search->owners + search->count;
         owner++) {
        if (owner->name && !strcmp(owner->name, SESSIONS_NAMESPACE)) {
            return owner;
        }
        likely = !owner->name && owner->chunk_count == 1 ? owner : likely;
    }
    return search->may_hold_sessions ? likely : NULL;
}

static void explain_choice(const struct owner_search *search, struct arena *arena,
                           struct error *error)
{
    const char *list = "";
    for (size_t i = 0; i < search->count && i < LISTED_MAX; i++) {
        const struct chunk_owner *owner = &search->owners[i];
        list = arena_format(arena, "%s%s%.80s with %s", list, i ? ", " : "",
                            owner->name ? owner->name : owner->id,
                            format_count((double)owner->chunk_count).text);
    }
    error_input(error,
                "several collections have chunks on these fields (%s%s). Name the source's file "
                "after its collection, as DB.COLLECTION.json, and from 5.0 keep config.collections "
                "beside config.chunks, as collections.json beside chunks.json; or export one "
                "collection's chunks, with a --query on its uuid (its ns before 5.0)",
                list, search->count > LISTED_MAX ? ", and more" : "");
}

const struct chunk_owner *catalog_choose_owner(const struct owner_search *search,
                                               struct arena *arena, struct error *error)
{
    if (search->count == 1) {
        return search->owners;
    }
    struct clues clues = {.search = search, .pool.arena = arena};
    if (!read_clues(&clues, arena, error)) {
        return NULL;
    }
    const struct chunk_owner *owner = owner_of_source(&clues, arena);
    const struct chunk_owner *sessions = owner_of_sessions(search);
    if (!owner && sessions && search->count == 2) {
        owner = &search->owners[sessions == search->owners];
    }
    if (!owner) {
        explain_choice(search, arena, error);
    }
    return owner;
}
