/* Which of the collections in an export of config.chunks is the user's. */
#pragma once

#include "data/values.h"

struct chunk_owner {
    const char *id;   /* as catalog_owner_id gives it */
    const char *name; /* NULL unless known */
    size_t first_chunk, chunk_count;
};

/* The uuid in a chunk or in an entry of config.collections, as hexadecimal digits, or else the
 * namespace that chunks have before 5.0. "" if it has neither. It is made in the pool. */
const char *catalog_owner_id(const bson_iter_t *document, struct pool *pool);

struct owner_search {
    struct chunk_owner *owners; /* each has the fields of the shard key */
    size_t count;
    bool may_hold_sessions; /* the key is on _id, and config.system.sessions has not been seen */
    const char *chunks_path;
    const char *source_path; /* of the documents; may be NULL */
};

/* NULL, with an error that says how to choose, if there is no telling. */
const struct chunk_owner *catalog_choose_owner(const struct owner_search *search,
                                               struct arena *arena, struct error *error);

#define SESSIONS_NAMESPACE "config.system.sessions"
