/* Where the server cuts a chunk. Both rules count documents of the shard's mean size along the
 * chunk's key index, and neither cuts while the shard's whole collection is below the target. */
#pragma once

#include "models/collection/collection.h"

enum { CUTS_MAX = 8192 }; /* the server takes no more in one split */

/* Zeroed, it is empty. The keys rise, and are released with free(). */
struct cuts {
    shardsim_key *keys;
    size_t count, capacity;
};

/* The fewest documents in which the rule could find this many cuts; INT64_MAX if it finds none. */
int64_t cuts_need_documents(const struct collection *collection, const struct chunk *chunk,
                            enum cut_rule rule, int64_t target_bytes, int64_t cuts);

/* Finds the first `limit` cuts. */
struct cuts cuts_find(struct collection *collection, struct chunk *chunk, enum cut_rule rule,
                      int64_t target_bytes, size_t limit);
