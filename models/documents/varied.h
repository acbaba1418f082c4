/* A field that some inserts draw from distributions of their own. Each distribution is a field
 * with its own codes, which are mapped into one range that has the values of all. */
#pragma once

#include "models/documents/history.h"

struct variant {
    const struct field *field;
    uint64_t offset, scale; /* its code c is offset + scale * c in the common range */
};

struct varied {
    const struct history *history;
    struct variant *variants; /* as the history numbers them */
};

/* These two do as a `struct field_type` does. */
void varied_codes(const struct varied *varied, const int64_t *documents, size_t count,
                  uint64_t *codes);
double varied_share(const struct varied *varied, uint64_t first, uint64_t last, int64_t documents);
