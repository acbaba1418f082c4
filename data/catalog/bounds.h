/* Shard keys and their bounds as the config database writes them. All is made in the pool. */
#pragma once

#include "data/values.h"
#include "models/scenario.h"

/* From {user: 1, at: "hashed"}, or from the names in a bound. False unless it has from 1 to
 * KEY_FIELDS_MAX fields. */
bool pattern_from_bson(const bson_iter_t *object, struct pool *pool, struct key_pattern *pattern);

/* NULL unless the bound has exactly the key's fields, and a hash in a hashed one. */
const struct value *bound_from_bson(const bson_iter_t *bound, const struct key_pattern *key,
                                    struct pool *pool);

int bounds_compare(const struct value *a, const struct value *b, size_t count);

/* Whether every field is MinKey, say. */
bool bound_is_all(const struct value *bound, size_t count, enum value_type type);
