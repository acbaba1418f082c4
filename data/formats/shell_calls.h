/* The values that shell notation writes as calls, such as ObjectId("…") or Timestamp(1, 0). */
#pragma once

#include <bson/bson.h>

/* The place of a value that is about to be appended. */
struct shell_slot {
    bson_t *document;
    const char *key;
    int key_length;
};

/* The first three arguments of libbson's functions that append. */
#define SLOT(slot) (slot).document, (slot).key, (slot).key_length

/* False if the name is unknown, or the arguments, which are an array, do not suit it. */
bool shell_call_append(struct shell_slot slot, const char *name, const bson_t *arguments);

/* Appends the value that a document such as { $minKey: 1 } stands for in Extended JSON. */
bool shell_wrapper_append(struct shell_slot slot, const bson_t *wrapper);

/* Whether a document that starts with this key is such a wrapper. No query operator is. */
bool shell_is_wrapper(const char *key);
