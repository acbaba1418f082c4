/* What a collection's sample, or else its bounds, say about its keys. */
#pragma once

#include "data/snapshot/snapshot.h"

struct sampled_key {
    const struct value *key; /* a hashed field has its hash */
    struct value id;
};

struct sampled_keys {
    struct sampled_key *each; /* in key order */
    size_t count;
};

/* They are made in the snapshot's arena. */
struct sampled_keys sampled_keys_of(struct snapshot *snapshot,
                                    const struct seen_collection *collection);

/* Whether newer documents have higher keys. The collection has its census. */
bool key_rises(const struct seen_collection *collection, struct sampled_keys sample);
