/* Which shard keys MongoDB accepts for a collection, and which index each one needs. The scripts in
 * tests/advise/ hold these rules against real servers. */
#pragma once

#include "base/memory.h"
#include "models/scenario.h"

/* An index as a server lists it. Text, geospatial and wildcard fields are in the pattern too. */
struct index_spec {
    struct key_pattern pattern;
    const char *name;                /* may be NULL */
    uint32_t descending, special;    /* a bit for each field */
    bool incomplete;                 /* sparse or partial */
    bool collated, hidden, multikey; /* multikey: some document has an array in one of its fields */
    bool partial, expires;
    int64_t expire_after_seconds;
};

/* What a collection is, before it has a shard key. */
struct collection_traits {
    const struct index_spec *indexes; /* besides the one on _id */
    size_t index_count;
    bool capped, view;
    bool collated;                       /* its default collation is not the simple one */
    const char *time_field, *meta_field; /* of a time series, whose meta field may be NULL */
};

enum key_fault {
    KEY_ACCEPTED,
    KEY_ON_VIEW,
    KEY_ON_CAPPED,
    KEY_ON_EARLY_TIME_SERIES, /* the release shards none */
    KEY_OUTSIDE_META_FIELD,
    KEY_MISPLACES_TIME,
    KEY_BESIDE_INCOMPLETE_INDEX, /* hashed, where no longer index can be made beside it */
    KEY_OUTSIDE_UNIQUE_INDEX,
    KEY_BESIDE_COLLATED_UNIQUE_INDEX,
};

struct key_refusal {
    enum key_fault fault;
    const struct index_spec *index; /* the one at fault, or NULL */
};

struct key_refusal key_refusal_of(const struct key_pattern *key,
                                  const struct collection_traits *collection,
                                  const struct release *release);

/* Why, and what would work: a clause that can follow "MongoDB refuses it, as". */
const char *key_refusal_reason(struct key_refusal refusal,
                               const struct collection_traits *collection,
                               const struct release *release, struct arena *arena);

/* As a user writes it: {"tenant": 1, "_id": "hashed"}. */
const char *key_pattern_text(const struct key_pattern *pattern, struct arena *arena);

/* Whether the path is the meta field of a time series, or lies in it. */
bool is_meta_path(const struct collection_traits *collection, const char *path);

/* Whether the index starts with the key's fields, each ascending or hashed as in the key. */
bool index_starts_with_key(const struct index_spec *index, const struct key_pattern *key);

/* A collection with documents can be sharded only if this holds. */
bool key_has_index(const struct key_pattern *key, const struct collection_traits *collection);

/* The indexes that the simulation knows: all but the text, geospatial and wildcard ones. */
struct key_pattern *ordinary_indexes(const struct collection_traits *collection,
                                     struct arena *arena, size_t *count);
