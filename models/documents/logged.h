/* Where the values that a log names lie among the documents.
 *
 * A log speaks of a real collection at one moment. The simulated one may be larger or smaller, and
 * may have been made from a sample, so a logged value need not be any document's.
 *
 * Twenty or more logged values may be strangers: over half have another type than the file's, as
 * when CSV has lost the types, or a tenth lie past the ends of a grown field without a trend.
 * Each then stands for some stored value, so that they do not crowd into one chunk. */
#pragma once

#include "models/documents/shard_key.h"

/* It borrows the values. */
struct logged_span {
    const struct field *field;
    struct code_span codes;
    const struct value *low, *high; /* NULL for an end that has moved to a code */
    bool low_found, high_found;     /* a code has that end's value */
    const struct value *point;      /* of an equality, unless a stored value stands for it */
};

/* From `low` to `high`, both inclusive, in a collection that has `stored` documents. */
struct logged_span logged_span(const struct field *field, const struct value *low,
                               const struct value *high, int64_t stored);

/* The value of some stored document, which `seed` picks, for a value that the log does not show. */
struct logged_span logged_draw(const struct field *field, const struct value *seed, int64_t stored);

/* The share of the stored documents that match. */
double logged_share(const struct logged_span *span, int64_t stored);

struct key_places {
    struct key_place low, high;
};

/* The span's ends in the part of the key that has its field. A hashed part takes only a point. */
struct key_places logged_places(const struct logged_span *span, const struct shard_key *key,
                                size_t part);
