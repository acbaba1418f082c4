/* The collections and views that a log names. */
#pragma once

#include "data/values.h"

struct log_collection {
    const char *namespace;
    const char *name;               /* the part after the database */
    struct log_collection *view_on; /* NULL unless it is a view */
    const uint8_t *view_stages;     /* a kept array */
    int64_t defined_ms;             /* when the log gave that definition */
    bool has_buckets;               /* it is a time series */
    const char *meta_field;         /* of a time series, if the log gives it */
    int64_t traffic;                /* operations that reach it */
    int64_t votes;                  /* for its being the source's collection */
    struct operation_list *list;    /* NULL unless its operations are wanted */
    struct log_collection *next;
};

struct log_collections {
    struct pool *pool;
    struct log_collection *first;
    void *by_namespace;
};

void log_collections_finish(struct log_collections *collections);

/* The collection `name` in the database with which `neighbour`, a namespace, starts. The buckets of
 * a time series count as the time series. */
struct log_collection *log_collection_named(struct log_collections *collections,
                                            const char *neighbour, const char *name);

bool name_is_of_buckets(const char *name);

/* Whether it is the server's own, or no collection at all. */
bool log_collection_is_internal(const struct log_collection *collection);

/* Of several definitions, the latest holds. `stages` may be NULL. */
void log_collection_define(struct log_collections *collections, struct log_collection *view,
                           const char *view_on, const bson_iter_t *stages, int64_t at_ms);

/* MongoDB lets views stand this deep on one another. */
enum { VIEW_DEPTH_MAX = 20 };

/* The collection under a view, or the collection itself. */
struct log_collection *log_collection_root(struct log_collection *collection);

/* Gives the collections the definitions that mongodump left for them beside `source_path`. */
void log_collections_define_from_dump(struct log_collections *collections, const char *source_path);
