/* One BSON value that a key field can hold, and MongoDB's order of such values. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum value_type {
    VALUE_MIN_KEY,
    VALUE_NULL,
    VALUE_INTEGER,   /* integer */
    VALUE_REAL,      /* real */
    VALUE_STRING,    /* bytes, without the closing zero */
    VALUE_OBJECT,    /* members */
    VALUE_ARRAY,     /* members; only inside an object */
    VALUE_BINARY,    /* bytes, with the subtype in integer */
    VALUE_OBJECT_ID, /* 12 bytes */
    VALUE_BOOL,      /* integer */
    VALUE_DATE,      /* integer, in milliseconds since 1970 */
    VALUE_TIMESTAMP, /* integer: seconds << 32 | increment, compared unsigned */
    VALUE_MAX_KEY,
};

/* It borrows its bytes and members. */
struct value {
    enum value_type type;
    uint32_t length; /* of bytes or members */
    union {
        int64_t integer;
        double real;
    };
    union {
        const char *bytes;
        const struct member *members;
    };
};

struct member {
    const char *name;
    struct value value;
};

/* The type's place in the order, as the server numbers it. */
int value_rank(enum value_type type);

/* Negative, zero or positive, without a collation. */
int value_compare(const struct value *a, const struct value *b);
