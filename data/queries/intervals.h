/* Sets of values, as intervals in MongoDB's order. */
#pragma once

#include "data/values.h"
#include "models/replay_log.h"

struct intervals {
    const struct replay_interval *items; /* in order, not overlapping; never NULL */
    size_t count;
};

bool interval_is_point(const struct replay_interval *interval);

/* Every value of a type, and of those that compare with it. */
struct replay_interval interval_of_type(bson_type_t type);

/* Sorts the intervals in place, joins those that overlap, and drops the empty ones. */
struct intervals intervals_union(struct replay_interval *items, size_t count);

struct intervals intervals_intersect(struct intervals a, struct intervals b, struct pool *pool);
struct intervals intervals_complement(struct intervals set, struct pool *pool);

/* Whether they hold every value but single ones, so that a router asks every chunk. */
bool intervals_span_all(struct intervals set);
