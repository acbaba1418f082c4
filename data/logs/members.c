#include "data/logs/members.h"

#include <math.h>
#include <stdlib.h>

void members_pick(struct members *members, const bson_iter_t *document, const char *const *names,
                  size_t count, bson_t *others)
{
    members->present = 0;
    bson_iter_t member;
    for (bool entered = element_enter(document, &member); entered && bson_iter_next(&member);) {
        const char *key = bson_iter_key(&member);
        size_t i = 0;
        while (i < count && (*names[i] != *key || strcmp(names[i], key) != 0)) {
            i++;
        }
        if (i < count) {
            members->at[i].member = member;
            members->present |= 1U << i;
        } else if (others && *key != '$') {
            bson_append_iter(others, NULL, 0, &member);
        }
    }
}

const char *member_string(const bson_iter_t *member)
{
    return member && BSON_ITER_HOLDS_UTF8(member) ? bson_iter_utf8(member, NULL) : "";
}

int64_t member_integer(const bson_iter_t *member, int64_t otherwise)
{
    const char *text = member_string(member);
    if (*text && strlen(text) < 12 && !text[strspn(text, "0123456789")]) {
        return strtoll(text, NULL, 10);
    }
    bool numeric = member && (BSON_ITER_HOLDS_NUMBER(member) || BSON_ITER_HOLDS_BOOL(member));
    /* Counts need no more than a double's range, and this bounds later sums. */
    return numeric && fabs(bson_iter_as_double(member)) < 0x1p40 ? bson_iter_as_int64(member)
                                                                 : otherwise;
}

static struct value bytes_of(const bson_iter_t *member)
{
    uint32_t start = member->key + bson_iter_key_len(member) + 1;
    return (struct value){VALUE_STRING, member->next_off - start,
                          .bytes = (const char *)member->raw + start};
}

uint64_t member_digest(const bson_iter_t *member)
{
    if (!member) {
        return 0;
    }
    struct value bytes = bytes_of(member);
    return value_digest(&bytes);
}

bool member_holds(const bson_iter_t *member, const void *bytes, size_t size)
{
    struct value all = bytes_of(member);
    return memmem(all.bytes, all.length, bytes, size);
}

const char *member_first_key(const bson_iter_t *document)
{
    bson_iter_t member;
    return document && element_enter(document, &member) && bson_iter_next(&member)
               ? bson_iter_key(&member)
               : "";
}

void members_append_all(bson_t *to, const bson_iter_t *from)
{
    bson_iter_t member;
    for (bool entered = element_enter(from, &member); entered && bson_iter_next(&member);) {
        bson_append_iter(to, NULL, 0, &member);
    }
}

const uint8_t *document_keep(const bson_t *document, struct pool *pool)
{
    bson_t wrapper = BSON_INITIALIZER;
    bson_append_document(&wrapper, "", 0, document);
    const uint8_t *kept = pool_copy(pool, bson_get_data(&wrapper), wrapper.len);
    bson_destroy(&wrapper);
    return kept;
}

bson_iter_t document_kept(const uint8_t *kept)
{
    uint32_t size;
    memcpy(&size, kept, sizeof size);
    bson_iter_t document;
    bson_iter_init_from_data(&document, kept, BSON_UINT32_FROM_LE(size));
    bson_iter_next(&document);
    return document;
}

uint64_t digest_pair(uint64_t first, uint64_t second)
{
    uint64_t both[] = {first, second};
    return value_digest(&(struct value){VALUE_STRING, sizeof both, .bytes = (const char *)both});
}
