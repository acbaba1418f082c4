/* The chunks that a resharding makes, and who gets them. This follows the server's sampling policy,
 * with each release's differences in its `struct resharding_rules`. */
#pragma once

#include "models/jobs/copying.h"

/* How many chunks the command asks for. */
int64_t resharding_chunks_wanted(const struct collection *collection, const struct layout *next);

/* Cuts the next layout, which is empty, and gives its chunks to shards. False if the sample has too
 * few distinct keys; the layout then has the chunks that it could make. */
bool resharding_plan_chunks(const struct collection *collection, struct layout *next,
                            struct random *random);

/* Estimates what each owner of the next layout's chunks will store. Returns how many there are.
 * `recipients` has room for every shard. */
int32_t resharding_plan_recipients(const struct collection *collection, const struct layout *next,
                                   struct random *random, struct consignment *recipients);
