/* From libbson's values to the model's. */
#pragma once

#include "base/memory.h"
#include "models/values/value.h"

#include <bson/bson.h>

/* Many small pieces out of an arena's blocks. */
struct pool {
    struct arena *arena;
    char *next;
    size_t left;
};

void *pool_allocate(struct pool *pool, size_t size);
void *pool_copy(struct pool *pool, const void *data, size_t size);
const char *pool_text(struct pool *pool, const char *text);

/* The value borrows its bytes from the document, and the members of an object from the pool.
 * False for the deprecated undefined, DBPointer and code with a scope; the value is then null. */
bool value_from_bson(const bson_iter_t *element, struct pool *pool, struct value *value);

/* The reverse. Every integer becomes an int64. */
void value_to_bson(bson_t *out, const char *name, const struct value *value);

/* The same value, borrowing from the pool alone. */
struct value value_keep(struct value value, struct pool *pool);

/* Equal values have equal digests. */
uint64_t value_digest(const struct value *value);

/* Finds a member by its dotted path, in a document or array that an iterator stands at. */
bool element_find(const bson_iter_t *parent, const char *path, bson_iter_t *found);

/* "" unless the member is a string. */
const char *element_text(const bson_iter_t *parent, const char *path);

/* `otherwise` unless the member is a number or a boolean. */
int64_t element_integer(const bson_iter_t *parent, const char *path, int64_t otherwise);

/* Starts on the members of a document or an array; false for any other type. */
bool element_enter(const bson_iter_t *parent, bson_iter_t *members);

size_t element_count(const bson_iter_t *parent);

/* Stands an iterator at a whole document, which it copies into `wrapper`. */
bson_iter_t element_of_document(bson_t *wrapper, const uint8_t *bson, size_t size);
