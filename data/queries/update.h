/* Which paths an update changes. */
#pragma once

#include "data/queries/filter.h"

/* Completes a write whose flags are set, and returns the reader's own copy of it. The operation has
 * its command and clauses. The filter may be NULL, and the update is NULL for a delete. */
const struct replay_write *update_read(struct filter_reader *reader,
                                       const struct replay_operation *operation,
                                       struct replay_write write, const bson_iter_t *filter,
                                       const bson_iter_t *update);
