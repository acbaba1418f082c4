/* The chunks that a collection starts with when it is sharded. */
#pragma once

#include "models/collection/collection.h"

/* The table has one chunk, on the primary shard. It may hold documents. */
void shard_collection(struct collection *collection);

/* For documents that were stored in no time: splits the chunks that they made too big to move, if
 * the release would have split those as they grew. */
void split_as_if_grown(struct collection *collection);
