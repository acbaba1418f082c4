/* What an administrator does to a collection and its chunks. */
#pragma once

#include "real/driver/placement.h"

/* These two serve any cluster. They are the whole set-up for an empty collection without zones. */
bool collection_create(const struct handle *handle, struct error *error);
bool collection_shard_plainly(const struct handle *handle, struct error *error);

bool collection_add_index(const struct handle *handle, const struct key_pattern *pattern,
                          struct error *error);

/* Its TTL indexes delete nothing until this is called, with the second since 1970 at which the run
 * starts. Documents carry the scenario's dates, so that filters and chunk bounds mean what they do
 * in a simulation. Each index therefore waits longer, by as much as those dates lie in the past. */
bool collection_start_expiry(const struct handle *handle, int64_t start_s, struct error *error);

/* Shards it with its zones, its balancing settings and, if it has one, its table of chunks. */
bool collection_shard(const struct handle *handle, struct error *error);

/* A key that already starts a chunk is left alone. */
bool collection_split(const struct handle *handle, const struct key_literal *keys, size_t count,
                      struct error *error);

/* Moves the chunk that holds the key, unless the shard has it already. */
bool collection_move(const struct handle *handle, struct key_literal key, int64_t shard,
                     struct error *error);

/* Flags the chunk that a filter on config.chunks finds, after adding the collection to that. */
bool collection_flag_jumbo(const struct handle *handle, bson_t *filter, struct error *error);
