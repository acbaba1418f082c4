/* Between a real cluster's BSON and the integers that policies take for keys. The scenario's codec
 * numbers every key that its documents can have, in MongoDB's order. */
#pragma once

#include "models/documents/shard_key.h"
#include "real/driver/target.h"

struct keys {
    struct shard_key codec;
    const struct key_pattern *pattern;
    pthread_mutex_t *lock; /* the target's, as a clock's values are made while the run goes on */
};

/* Finish it whatever the outcome. */
bool keys_init(struct keys *keys, const struct scenario *scenario, struct target *target,
               const struct collection_spec *spec, struct error *error);
void keys_finish(struct keys *keys);

shardsim_key keys_encode(const struct keys *keys, struct key_literal bound);

/* A policy may name a key that nothing has. The server gets the next one that something could have,
 * which cuts the documents in the same place. These give that key, and append it as a bound. */
shardsim_key keys_round_up(const struct keys *keys, shardsim_key key);
void keys_append(const struct keys *keys, bson_t *out, const char *name, shardsim_key key);

/* Appends `bounds`, as moveChunk and mergeChunks take them. */
void keys_append_bounds(const struct keys *keys, bson_t *out, shardsim_key min, shardsim_key max);

/* The keys that a filter admits, or a document's own key. False if it leaves the key's first field
 * open, so that it goes to every shard. It knows equality, $gte and $lte, as loads send no more. */
bool keys_admitted(const struct keys *keys, const bson_t *filter, struct key_range *range);
