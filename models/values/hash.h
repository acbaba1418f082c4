/* MongoDB's hash of a key value: the first eight bytes of an MD5 digest of its rank and payload.
 * One digest at a time would cost more than a whole simulated operation, so values are hashed many
 * at once, in vector lanes. */
#pragma once

#include "models/values/value.h"

void hash_values(const struct value *values, size_t count, int64_t *hashes);

/* The same for integers, dates or ObjectIds whose payloads lie one after another, as BSON has them:
 * eight little-endian bytes for each number, or twelve bytes for each ObjectId. */
void hash_payloads(enum value_type type, const void *payloads, size_t count, int64_t *hashes);

/* The same for short strings of one length. Each is written into a zeroed row, from its start. */
enum { HASH_TEXT_MAX = 42, HASH_ROW_BYTES = 44 };
void hash_texts(const void *rows, size_t length, size_t count, int64_t *hashes);

/* A number is hashed as this integer: a double is cut off, and a decimal is rounded. */
int64_t hash_whole_number(const struct value *number);
