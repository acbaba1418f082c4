#include "data/snapshot/snapshot.h"

#include "base/numbers.h"
#include "data/snapshot/names.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>

enum { NAMESPACE_BYTES_MAX = 255 };

void snapshot_init(struct snapshot *snapshot)
{
    *snapshot = (struct snapshot){
        .pool.arena = &snapshot->arena, .orphan_cleanup_delay_ns = -1, .has_values = true};
}

void snapshot_finish(struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->collection_count; i++) {
        struct seen_collection *collection = snapshot->collections[i];
        for (size_t k = 0; k < collection->sample_count; k++) {
            bson_destroy(collection->samples[k]);
        }
        free(collection->samples);
        free(collection->chunks);
        free(collection->moves);
        free(collection->zones);
        free(collection->indexes);
        free(collection->census.rows);
    }
    names_finish(&snapshot->by_namespace);
    names_finish(&snapshot->by_id);
    names_finish(&snapshot->shards_by_name);
    names_finish(&snapshot->primaries);
    free(snapshot->shards);
    free(snapshot->databases);
    free(snapshot->collections);
    free(snapshot->router_pings_ms);
    free(snapshot->copies);
    free(snapshot->notes);
    arena_finish(&snapshot->arena);
    *snapshot = (struct snapshot){0};
}

void snapshot_note(struct snapshot *snapshot, const char *format, ...)
{
    char note[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < snapshot->note_count; i++) {
        if (!strcmp(snapshot->notes[i], note)) {
            return;
        }
    }
    *APPEND(snapshot, notes, note) = pool_text(&snapshot->pool, note);
}

int32_t snapshot_shard(const struct snapshot *snapshot, const char *name)
{
    return (int32_t)names_get(&snapshot->shards_by_name, name, -1);
}

int32_t snapshot_primary(const struct snapshot *snapshot, const char *namespace)
{
    char database[NAMESPACE_BYTES_MAX + 1];
    snprintf(database, sizeof database, "%.*s", (int)strcspn(namespace, "."), namespace);
    return (int32_t)names_get(&snapshot->primaries, database, -1);
}

struct seen_collection *snapshot_collection(const struct snapshot *snapshot, const char *namespace)
{
    intptr_t number = names_get(&snapshot->by_namespace, namespace, -1);
    return number < 0 ? NULL : snapshot->collections[number];
}

/* Also the copy that a resharding is making, which the old collection stands for. */
static bool is_the_servers_own(const char *namespace)
{
    const char *name = namespace + strcspn(namespace, ".");
    return !strncmp(namespace, "config.", strlen("config.")) ||
           !strncmp(namespace, "admin.", strlen("admin.")) ||
           !strncmp(namespace, "local.", strlen("local.")) ||
           (!strncmp(name, ".system.", strlen(".system.")) &&
            strncmp(name, ".system.buckets.", strlen(".system.buckets.")) != 0);
}

static bool is_plain_name(const char *namespace)
{
    size_t length = strlen(namespace), dot = strcspn(namespace, ".");
    bool plain = dot > 0 && dot + 1 < length && length <= NAMESPACE_BYTES_MAX &&
                 bson_utf8_validate(namespace, length, false);
    for (const char *next = namespace; *next; next++) {
        plain &= *next != '$' && !iscntrl((unsigned char)*next);
    }
    return plain;
}

struct seen_collection *snapshot_add_collection(struct snapshot *snapshot, const char *namespace)
{
    struct seen_collection *collection = snapshot_collection(snapshot, namespace);
    if (collection || is_the_servers_own(namespace)) {
        return collection;
    }
    if (!is_plain_name(namespace)) {
        snapshot_note(snapshot,
                      "Collections with $ or control characters in their names are left out.");
        return NULL;
    }
    collection = arena_allocate(&snapshot->arena, 1, sizeof *collection);
    collection->namespace = pool_text(&snapshot->pool, namespace);
    collection->portions =
        arena_allocate(&snapshot->arena, snapshot->shard_count, sizeof *collection->portions);
    names_put(&snapshot->by_namespace, collection->namespace, (intptr_t)snapshot->collection_count,
              &snapshot->pool);
    *APPEND(snapshot, collections, collection) = collection;
    return collection;
}

int64_t snapshot_chunk_size(const struct snapshot *snapshot,
                            const struct seen_collection *collection)
{
    return collection && collection->chunk_size_bytes ? collection->chunk_size_bytes
           : snapshot->chunk_size_bytes               ? snapshot->chunk_size_bytes
                                        : strtol(snapshot->release->chunk_size, NULL, 10) * MIB;
}
