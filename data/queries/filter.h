/* Reduces a query's filter to what a router can use: alternatives, each of which bounds some
 * fields. What it cannot reduce, such as $ne or $expr, bounds nothing. */
#pragma once

#include "data/values.h"
#include "models/replay_log.h"

enum { LOG_FIELDS_MAX = 200 }; /* conditions on further fields bound nothing */

struct filter_reader {
    struct pool *pool; /* owns what is read */
    const char *fields[LOG_FIELDS_MAX];
    size_t field_count;
};

/* Sets the operation's clauses. A NULL filter matches everything. `collated` says that strings do
 * not compare byte by byte, so that a router cannot target by them. */
void filter_read(struct filter_reader *reader, const bson_iter_t *filter, bool collated,
                 struct replay_operation *operation);
