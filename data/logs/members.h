/* Small tools for taking logged commands apart and putting them together. */
#pragma once

#include "data/values.h"

enum { MEMBERS_MAX = 32 };

/* Some members of a document, found in one pass over it. Each is known by the index of its name. */
struct members {
    uint32_t present; /* a bit for each */
    struct {
        bson_iter_t member; /* its alignment allows no plain array */
    } at[MEMBERS_MAX];
};

/* If `others` is not NULL, it receives the members that are not named, but for those with a $. */
void members_pick(struct members *members, const bson_iter_t *document, const char *const *names,
                  size_t count, bson_t *others);

/* NULL if the document lacks it. */
static inline const bson_iter_t *member_at(const struct members *members, unsigned index)
{
    return members->present >> index & 1 ? &members->at[index].member : NULL;
}

/* These three take NULL for a missing member. They then give "", `otherwise` and 0. */
const char *member_string(const bson_iter_t *member);
int64_t member_integer(const bson_iter_t *member, int64_t otherwise);
uint64_t member_digest(const bson_iter_t *member);

/* Whether a document or array has these bytes anywhere inside it. */
bool member_holds(const bson_iter_t *member, const void *bytes, size_t size);

/* "" if it has none, or is no document. */
const char *member_first_key(const bson_iter_t *document);

/* Appends the members of a document, or the items of an array. */
void members_append_all(bson_t *to, const bson_iter_t *from);

/* A copy in the pool, at which document_kept() can stand an iterator without copying again. */
const uint8_t *document_keep(const bson_t *document, struct pool *pool);
bson_iter_t document_kept(const uint8_t *kept);

uint64_t digest_pair(uint64_t first, uint64_t second);

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}
