/* A column without a trend, as a field of a collection that may be larger than the file. */
#pragma once

#include "data/growth/grown.h"
#include "data/growth/pairing.h"

/* It borrows all that it is given. `pairing` is NULL unless the field ends a compound key. */
struct field *steady_field(const struct column *column, const struct outlook *outlook,
                           const struct passes *passes, const struct pairing *pairing,
                           struct arena *arena);
