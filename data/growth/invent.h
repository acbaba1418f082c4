/* Makes up values for a grown collection. They keep their type and their order wherever the type
 * has room; where it has none, as between two dates a millisecond apart, a value repeats. The
 * simulation tells them apart by their codes either way. */
#pragma once

#include "models/documents/documents.h"

/* Number `index`, from 1, of `count` - 1 values between these two. `high` may be NULL. */
struct value invent_between(const struct value *low, const struct value *high, uint64_t index,
                            uint64_t count, struct field_scratch *scratch);

/* Number `index`, from 1, of `count` values past `edge`, for a trend that has no scale or has run
 * out of it. `edge` may lie in the scratch. */
struct value invent_beyond(const struct value *edge, bool rising, uint64_t index, uint64_t count,
                           struct field_scratch *scratch);
