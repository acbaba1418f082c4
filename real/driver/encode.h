/* The scenario's keys, documents and filters as BSON. */
#pragma once

#include "models/workload/operation.h"

#include <bson/bson.h>

/* A generated document has these two besides its own, where its size leaves room: a number that
 * updates count up, and text that brings it to that size. */
#define COUNTER_FIELD "_n"
#define PADDING_FIELD "_pad"

void encode_pattern(bson_t *out, const char *name, const struct key_pattern *pattern);
void encode_key(bson_t *out, const char *name, const struct key_pattern *pattern,
                struct key_literal key);

/* The key that a document has at a dotted path, made in the arena; NULL values if it has none. */
struct key_literal decode_key(const bson_t *document, const char *path, struct arena *arena);

/* Appends the filter's members to `out`. */
void encode_filter(bson_t *out, const struct documents *documents,
                   const struct operation *operation);

/* Fills the empty `out` with a generated document. `padding` is as long as a document. */
void encode_document(bson_t *out, const struct documents *documents, int64_t number,
                     const char *padding);

/* What an update does to a document, for the caller to destroy. If the document grows, this is a
 * pipeline. */
bson_t *encode_change(int64_t grow_bytes, const char *padding);
