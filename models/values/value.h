/* One BSON value that a key field can hold, and MongoDB's order of such values. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum value_type {
    VALUE_MIN_KEY,
    VALUE_NULL,
    VALUE_INTEGER,   /* integer */
    VALUE_REAL,      /* real; a decimal has its nearest double there, and itself in bytes */
    VALUE_STRING,    /* bytes, without the closing zero */
    VALUE_OBJECT,    /* members */
    VALUE_ARRAY,     /* members; only inside an object */
    VALUE_BINARY,    /* bytes, with the subtype in integer */
    VALUE_OBJECT_ID, /* 12 bytes */
    VALUE_BOOL,      /* integer */
    VALUE_DATE,      /* integer, in milliseconds since 1970 */
    VALUE_TIMESTAMP, /* integer: seconds << 32 | increment, compared unsigned */
    VALUE_REGEX,     /* bytes: the pattern and the options, each with its closing zero */
    VALUE_CODE,      /* as a string */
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

/* One that is finite, and no int64. The others are stored as the double or integer they equal. */
static inline bool value_is_decimal(const struct value *value)
{
    return value->type == VALUE_REAL && value->length;
}

/* As the server stores them: the old subtype 2 repeats the length in front of its bytes. */
static inline uint32_t value_binary_length(const struct value *value)
{
    return value->length + (value->integer == 2 ? 4 : 0);
}

/* The type's place in the order, as the server numbers it. */
int value_rank(enum value_type type);

/* Negative, zero or positive, without a collation. */
int value_compare(const struct value *a, const struct value *b);
