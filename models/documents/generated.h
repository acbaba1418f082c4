/* Documents whose fields come from the scenario's generators. */
#pragma once

#include "base/memory.h"
#include "models/scenario.h"

/* The most documents that the scenario can put into the collection. */
int64_t documents_bound(const struct scenario *scenario, const struct collection_spec *collection);

/* How many it will insert. For a closed loop that ends by the clock, this is a rough guess. */
int64_t documents_expected(const struct scenario *scenario,
                           const struct collection_spec *collection);

/* The collection's source if it has one; otherwise its generated documents, made in the arena.
 * NULL, with an error, if a field's values would not fit their type. */
const struct documents *documents_of(const struct scenario *scenario,
                                     const struct collection_spec *collection, struct arena *arena,
                                     struct error *error);
