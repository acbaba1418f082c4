/* The bytes that updates have added to documents. Their sizes include these, so whatever asks for a
 * size sees the growth. */
#pragma once

#include "models/documents/matcher.h"
#include "models/documents/number_map.h"

#define DOCUMENT_BYTES_MAX (16 * 1024 * 1024) /* the server refuses an update past this */

enum { GROWTH_PAGE = 16 };

struct growth {
    struct documents grown;
    const struct documents *original;
    struct rules rules;
    struct number_map page_of; /* from a document's number over GROWTH_PAGE to 1 + its page */
    int32_t (*pages)[GROWTH_PAGE];
    size_t page_capacity;
};

/* The same documents for one run, with a `growth` if the scenario grows any of them. That is made
 * in the arena, but growth_finish must free what it records. */
const struct documents *growth_allow(const struct documents *documents,
                                     const struct scenario *scenario,
                                     const struct collection_spec *collection, struct arena *arena);
void growth_finish(struct growth *growth);

void growth_add(struct growth *growth, int64_t document, int32_t bytes);
