/* A column as a field of a collection that may be larger than the file. */
#pragma once

#include "data/growth/outlook.h"
#include "models/documents/documents.h"

/* How document numbers lead to the file's rows. */
struct passes {
    int64_t rows;  /* documents in one pass */
    int64_t count; /* the first is the file itself */
    int64_t
        spanned; /* the documents that share the file's range of a rising field; `rows` or more */
    const uint32_t *age_order; /* of the rows in later passes; NULL for the file's own */
};

struct position {
    uint64_t pass;
    uint32_t row;
};

static inline struct position passes_locate(const struct passes *passes, int64_t document)
{
    if (document < passes->rows) {
        return (struct position){0, (uint32_t)document};
    }
    uint64_t pass = (uint64_t)document / (uint64_t)passes->rows;
    uint32_t age = (uint32_t)((uint64_t)document % (uint64_t)passes->rows);
    /* A load that runs by the clock may overshoot its bound a little. */
    pass = pass < (uint64_t)passes->count ? pass : (uint64_t)passes->count - 1;
    return (struct position){pass, passes->age_order ? passes->age_order[age] : age};
}

/* It borrows from the column and the outlook. */
const struct field *grown_field(const struct column *column, const struct outlook *outlook,
                                struct passes passes, struct arena *arena);
