/* Where a load enters new keys: the end of a rising field, or the edge of a drifting hot spot. It
 * shows as neighbouring samples that are all recent.
 *
 * A shard that gives up the end of a rising field can take no later key until its orphans are gone.
 * So that end moves only once, as a small chunk, which is then the front. It stays where it is, and
 * hands on its documents again and again. */
#pragma once

#include "models/balancers/adaptive/survey.h"

struct front {
    shardsim_key key;           /* the last of its chunk */
    int64_t documents, seen_ns; /* what that held, and when; 0 if no front is known */
};

/* The key's chunk, as it is now. */
struct front front_at(const struct shardsim_cluster *cluster, shardsim_key key);

/* Whether the shard has it, and it is still small and growing. */
bool front_is_on(const struct front *front, const struct shardsim_cluster *cluster, int32_t shard);

/* In these two, the samples are in key order, and a segment without a share has nothing to move. */

/* The front's documents, with all the samples that fall in its chunk. */
struct segment front_latest_documents(const struct front *front, const struct survey *survey,
                                      const struct shardsim_operation *samples, size_t count);

/* The keys that the load is entering. If they end a small chunk, that becomes the front instead. */
struct segment front_find(struct front *front, struct survey *survey,
                          const struct shardsim_operation *samples, size_t count);
