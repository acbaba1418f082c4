#include "data/logs/collections.h"

#include "data/catalog/visit.h"
#include "data/formats/export_path.h"
#include "data/logs/members.h"

#include <search.h>

#define BUCKETS_PREFIX "system.buckets."
enum { NAMESPACE_BYTES = 512 };

static int compare_collections(const void *a, const void *b)
{
    return strcmp(((const struct log_collection *)a)->namespace,
                  ((const struct log_collection *)b)->namespace);
}

static void leave_be(void *collection)
{
    (void)collection;
}

void log_collections_finish(struct log_collections *collections)
{
    tdestroy(collections->by_namespace, leave_be);
}

bool name_is_of_buckets(const char *name)
{
    return text_starts_with(name, BUCKETS_PREFIX);
}

struct log_collection *log_collection_named(struct log_collections *collections,
                                            const char *neighbour, const char *name)
{
    char namespace[NAMESPACE_BYTES];
    int database_length = (int)BSON_MIN(strcspn(neighbour, "."), NAMESPACE_BYTES / 2);
    snprintf(namespace, sizeof namespace, "%.*s.%s", database_length, neighbour,
             name + (name_is_of_buckets(name) ? strlen(BUCKETS_PREFIX) : 0));
    struct log_collection **found = tfind(&(struct log_collection){.namespace = namespace},
                                          &collections->by_namespace, compare_collections);
    if (found) {
        (*found)->has_buckets |= name_is_of_buckets(name);
        return *found;
    }
    struct log_collection *added = pool_allocate(collections->pool, sizeof *added);
    added->namespace = pool_text(collections->pool, namespace);
    added->name = added->namespace + database_length + 1;
    added->has_buckets = name_is_of_buckets(name);
    added->defined_ms = INT64_MIN;
    added->next = collections->first;
    collections->first = added;
    memory_checked(tsearch(added, &collections->by_namespace, compare_collections));
    return added;
}

bool log_collection_is_internal(const struct log_collection *collection)
{
    const char *namespace = collection->namespace;
    return text_starts_with(namespace, "admin.") || text_starts_with(namespace, "config.") ||
           text_starts_with(namespace, "local.") || text_starts_with(collection->name, "system.") ||
           text_starts_with(collection->name, "$cmd") || !*collection->name;
}

void log_collection_define(struct log_collections *collections, struct log_collection *view,
                           const char *view_on, const bson_iter_t *stages, int64_t at_ms)
{
    struct log_collection *under = log_collection_named(collections, view->namespace, view_on);
    if (under == view) { /* A time series is a view on its own buckets. */
        const char *meta_field =
            stages ? element_text(stages, "0.$_internalUnpackBucket.metaField") : "";
        if (*meta_field && !view->meta_field) {
            view->meta_field = pool_text(collections->pool, meta_field);
        }
    } else if (!view->view_on || at_ms > view->defined_ms) {
        bson_t copy = BSON_INITIALIZER;
        if (stages) {
            members_append_all(&copy, stages);
        }
        view->view_on = under;
        view->view_stages = document_keep(&copy, collections->pool);
        view->defined_ms = at_ms;
        bson_destroy(&copy);
    }
}

struct log_collection *log_collection_root(struct log_collection *collection)
{
    for (int depth = 0; collection->view_on && depth < VIEW_DEPTH_MAX; depth++) {
        collection = collection->view_on;
    }
    return collection;
}

struct dumped {
    struct log_collections *collections;
    struct log_collection *collection;
};

static bool read_metadata(void *context, const bson_iter_t *document, struct error *error)
{
    (void)error;
    const struct dumped *dumped = context;
    const char *view_on = element_text(document, "options.viewOn");
    const char *meta_field = element_text(document, "options.timeseries.metaField");
    bson_iter_t stages;
    if (*view_on) {
        log_collection_define(dumped->collections, dumped->collection, view_on,
                              element_find(document, "options.pipeline", &stages) ? &stages : NULL,
                              INT64_MIN);
    } else if (*meta_field) {
        dumped->collection->meta_field = pool_text(dumped->collections->pool, meta_field);
    }
    return true;
}

/* These files are not what the user named, so a broken one is passed over. A view may name another,
 * which joins the front of the list; so the list is gone through until it stops growing. */
void log_collections_define_from_dump(struct log_collections *collections, const char *source_path)
{
    struct arena *arena = collections->pool->arena;
    int folder_length = (int)(basename(source_path) - source_path);
    for (const struct log_collection *done = NULL; done != collections->first;) {
        struct log_collection *first = collections->first;
        for (struct log_collection *next = first; next != done; next = next->next) {
            const char *documents_path =
                arena_format(arena, "%.*s%s.bson", folder_length, source_path, next->name);
            const char *path =
                strchr(next->name, '/') ? NULL : export_metadata_path(documents_path, arena);
            if (path) {
                visit_records(path, read_metadata, &(struct dumped){collections, next},
                              &(struct error){0});
            }
        }
        done = first;
    }
}
