/* Packs the fields of a shard key into one integer that sorts as MongoDB sorts the key.
 *
 * Each field takes as many bits as its codes need, the first field highest; a hashed field takes
 * 64. Values that the scenario names as bounds but that no document holds (MinKey, MaxKey, a zone's
 * edge) get places of their own between the codes, so they keep their order and print as written.
 * Past KEY_BITS_MAX a hash loses low bits, and then the widest fields are squeezed alike. */
#pragma once

#include "base/memory.h"
#include "models/documents/squeeze.h"
#include "models/scenario.h"

#define KEY_MIN ((shardsim_key)0)
#define KEY_MAX (~(shardsim_key)0)

enum { KEY_BITS_MAX = 120 };

/* Both ends are inclusive. */
struct key_range {
    shardsim_key first, last;
};

struct key_part {
    const struct field *field;
    bool hashed;
    int gap_bits;           /* below each code, to make room for the named values */
    int dropped_bits;       /* of a hash, lost to KEY_BITS_MAX */
    struct squeeze squeeze; /* without cells unless a ranged field has too few bits */
    int bits, shift;
    struct landmark *landmarks; /* the named values that no code has, in order */
    size_t landmark_count;
};

struct shard_key {
    struct key_part parts[KEY_FIELDS_MAX];
    size_t part_count;
    int bits;
    struct arena arena;
};

void shard_key_init(struct shard_key *key, const struct scenario *scenario,
                    const struct collection_spec *collection, const struct documents *documents);
void shard_key_finish(struct shard_key *key);

void shard_key_of_documents(const struct shard_key *key, const int64_t *documents, size_t count,
                            shardsim_key *keys);

/* The literal is one of the scenario's, or has only hashes, MinKey and values that codes have. */
shardsim_key shard_key_encode(const struct shard_key *key, struct key_literal literal);

/* The values are made in the arena. */
struct key_literal shard_key_decode(const struct shard_key *key, shardsim_key packed,
                                    struct arena *arena);

/* The keys that agree with `packed` on their first `parts` fields. */
struct key_range shard_key_prefix(const struct shard_key *key, shardsim_key packed, size_t parts);

/* `packed` with one field replaced by a code, which is hashed if the field is. */
shardsim_key shard_key_with_code(const struct shard_key *key, shardsim_key packed, size_t part,
                                 uint64_t code);

/* One field's bits of a key, with zero for the other fields. */
struct key_place {
    shardsim_key bits;
    /* Otherwise no key has the value. It lies just above all keys with these bits, so the later
     * fields count as all ones, whatever a filter says of them. */
    bool exact;
};

/* The place of a value that no code of a ranged field has. `code` is the first above it. */
struct key_place shard_key_place_below(const struct shard_key *key, size_t part, uint64_t code,
                                       const struct value *value);
