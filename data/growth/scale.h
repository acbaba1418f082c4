/* Reads a column's values as numbers that sort as the values do, and writes numbers as such values.
 * That lets a trend go on in the column's own spelling, be it a date, "2024-03-01 09:30", an
 * ObjectId, a ULID or "ORD-000123", so that a logged value falls where it would among real ones. */
#pragma once

#include "data/columns/column.h"
#include "models/documents/documents.h"

#define DAY_MS 86400000.0
#define YEAR_MS (365.2425 * DAY_MS)

typedef __int128 wide;

enum scale_kind {
    SCALE_NONE,
    SCALE_WHOLE,    /* integers, dates, timestamps, and the first bytes of ids */
    SCALE_REAL,     /* in fixed point */
    SCALE_CALENDAR, /* digits from the year down, as text or as an integer */
    SCALE_NUMERAL,  /* text of one length: a prefix, then digits of some alphabet */
};

struct scale {
    enum scale_kind kind;
    struct value pattern; /* one of the values, which lends its type and punctuation */
    wide lowest, highest; /* that can be written */
    double step_ms;       /* if the numbers are times since 1970; otherwise 0 */
    int exponent;         /* SCALE_REAL: the bits after the point */
    int parts;            /* SCALE_CALENDAR: 2 down to the month, 7 down to the millisecond */
    const char *alphabet; /* SCALE_NUMERAL */
    size_t prefix_length;
};

/* The scale that fits nearly all of a sorted column's values. It borrows from the column. */
struct scale scale_of_column(const struct column *column);

/* The likeliest scale of values like this one. */
struct scale scale_of_value(const struct value *value);

/* SCALE_WHOLE if the value's type allows it, and SCALE_NONE otherwise. */
struct scale scale_of_type(const struct value *value);

/* False if the value is not of the scale's kind. */
bool scale_read(const struct scale *scale, const struct value *value, wide *number);

/* The number is from `lowest` to `highest`. */
struct value scale_write(const struct scale *scale, wide number, struct field_scratch *scratch);

/* Whether the values are plain counts, written as integers or in decimal digits. */
bool scale_counts(const struct scale *scale);

/* Whether they are ObjectIds, or their hex. */
bool scale_has_object_ids(const struct scale *scale);

/* Whether they are ids that lie all over their scale, as random ones do. Those never rise. */
bool scale_is_random(const struct scale *scale, const struct column *column);
