/* A column that rises or falls, as a field of a collection that may be larger than the file. */
#pragma once

#include "data/growth/grown.h"

/* What the scenario's logs and chunks show of the field past the file. */
struct course {
    double stretch;           /* its pace outside the file's era, over the file's own */
    int64_t logged_documents; /* that the collection had when the logs were written */
};

/* It borrows the column and the outlook. */
struct field *trending_field(const struct column *column, const struct outlook *outlook,
                             const struct passes *passes, struct course course,
                             struct arena *arena);
