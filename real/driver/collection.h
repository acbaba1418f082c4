/* What an administrator does to the collection. */
#pragma once

#include "real/driver/local.h"

/* These two serve any cluster. They are the whole set-up for an empty collection without zones. */
bool collection_create(mongoc_client_t *router, const char *database, const char *collection,
                       const struct collection_spec *spec, struct error *error);
bool collection_shard_plainly(mongoc_client_t *router, const char *database, const char *collection,
                              const struct collection_spec *spec, struct error *error);

/* Shards it with the scenario's zones and, if it gives one, its table of chunks. */
bool collection_shard(struct local_cluster *cluster, bool empty, struct error *error);

/* A key that already starts a chunk is left alone. */
bool collection_split(struct local_cluster *cluster, const struct key_literal *keys, size_t count,
                      struct error *error);

/* Moves the chunk that holds the key, unless the shard has it already. */
bool collection_move(struct local_cluster *cluster, struct key_literal key, int64_t shard,
                     struct error *error);
