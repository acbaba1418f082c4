/* Where in a field's values the documents lie that deletes have left. Deletes seldom fall evenly:
 * they take the oldest, the newest or a range of keys, and leave the rest as dense as before. */
#pragma once

#include "models/documents/documents.h"

struct population;

/* Samples of the survivors, one for each field that was asked about. Zeroed, it has none. */
struct survival {
    struct field_survival *fields;
    size_t count, capacity;
};

void survival_finish(struct survival *survival);

/* The expected share of the living documents whose code is from `first` to `last`. */
double survival_share(struct population *population, const struct field *field, uint64_t first,
                      uint64_t last);
