/* Turns logged filters into the ranges of the shard key whose chunks a router asks. */
#pragma once

#include "models/workload/operation.h"

struct replay_ranges *replay_ranges_create(const struct replay *replay,
                                           const struct scenario *scenario,
                                           const struct collection_spec *collection,
                                           const struct shard_key *shard_key);
void replay_ranges_destroy(struct replay_ranges *ranges);

/* Sets the targeting, key and ranges of the log's operation `index`, when `stored` documents, at
 * least one, have been numbered. Each logged operation keeps one array of ranges, which a later
 * call may rewrite; an operation that is still under way then follows the new ones. */
void replay_ranges_target(struct replay_ranges *ranges, size_t index, int64_t stored,
                          struct operation *operation);
