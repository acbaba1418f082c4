/* The index bounds of one operator on one field, as the server's planner builds them. */
#pragma once

#include "data/queries/intervals.h"

/* Reads the operator `name`, which stands in `siblings` (NULL for a bare value), into a condition
 * without a field. False if it bounds nothing. The condition borrows from the operand and the pool.
 */
bool operator_read(const char *name, const bson_iter_t *operand, const bson_iter_t *siblings,
                   struct pool *pool, struct replay_condition *condition);

/* The same for a comparison in $expr, which is not confined to the operand's type. */
bool operator_read_in_expr(const char *name, const bson_iter_t *operand, struct pool *pool,
                           struct replay_condition *condition);

/* Whether the element is as {$gt: 5}, and not a value to equal. */
bool operators_are(const bson_iter_t *element);

struct replay_condition conditions_intersect(const struct replay_condition *a,
                                             const struct replay_condition *b, struct pool *pool);
