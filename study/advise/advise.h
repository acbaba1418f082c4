/* Ranks shard keys for a user's own documents and queries. docs/advise.md describes the method and
 * the result. */
#pragma once

#include "study/batch.h"

enum { LOADED_UNKNOWN = -1 }; /* so keys are tried on an empty collection and on a full one */

struct advise_request {
    const char *data_path;
    const char *log_path, *namespace, *indexes_path; /* may be NULL */
    json_t *keys;                                    /* the user's own; a list */
    json_t *unique_indexes;                          /* a list of key patterns */
    bool only_given_keys;
    int64_t shards;
    int64_t size_bytes;   /* 0 for the default */
    int64_t loaded_bytes; /* when the collection is sharded; at most `size_bytes` */
    bool full_scale;
    const struct collection_spec *existing; /* a twin's: its key, indexes and sizes; may be NULL */
    int jobs;
    size_t seeds; /* for each key: the first ranks it, and more add a `summary` of them all */

    /* Has the last word on each candidate's scenario. */
    bool (*adjust)(const void *context, struct draft *draft, struct error *error);
    const void *context;
    void (*progress)(const struct batch_progress *progress); /* may be NULL */
};

/* NULL, with an error, on failure. */
json_t *advise(const struct advise_request *request, struct error *error);
