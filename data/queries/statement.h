/* Reads what a logged command asks for into a `struct replay_operation`. The caller sets its
 * `command` first. These functions set its kind, clauses, collation, sort, limit, write, and
 * whether it summarizes. */
#pragma once

#include "data/queries/filter.h"

/* A find, count or distinct. A NULL filter matches everything. */
void statement_read_query(struct filter_reader *reader, const bson_iter_t *command,
                          const bson_iter_t *filter, struct replay_operation *operation);

/* An aggregate. Its filter, sort and limit are those that the server moves to the front. */
void statement_read_pipeline(struct filter_reader *reader, const bson_iter_t *command,
                             struct replay_operation *operation);

/* One statement of an update or delete, as {q, u, multi, upsert} or {q, limit}. `command` holds
 * `let`. For a findAndModify, or a statement that is logged alone, the two are the same. */
void statement_read_write(struct filter_reader *reader, const bson_iter_t *command,
                          const bson_iter_t *statement, struct replay_operation *operation);
