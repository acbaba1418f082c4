/* The shard key's fields in a collection of which only a census is known: how many documents lie
 * from each of some keys to the next. Within such a row, keys are taken to lie evenly.
 *
 * A ranged field has the real values at the rows' ends, and made-up ones between them. A hashed
 * field's values are unknown, so each is its own hash. New documents fall as the old ones did or,
 * under a rising key, above them all. */
#pragma once

#include "models/documents/shard_key.h"

/* The documents, with the key's fields replaced if the collection has a census. They are made in
 * the arena. */
const struct documents *key_census_apply(const struct documents *documents,
                                         const struct scenario *scenario,
                                         const struct collection_spec *collection,
                                         struct arena *arena);

/* The keys of a row's documents, under the collection's first key. */
struct key_range key_census_keys(const struct shard_key *key, size_t row);
