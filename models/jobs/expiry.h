/* One TTL index: it finds the documents that have expired, and queues them at their shards.
 * docs/changing-data.md says how a field's dates relate to the run's clock. */
#pragma once

#include "models/jobs/backlog.h"

struct expiry {
    struct backlog backlog;
    const struct field *field; /* NULL if no document has it */
    int64_t after_ms;
    int64_t start_ms;   /* the date at which the run began, once `dated` */
    bool dated, steady; /* the second: the documents' dates do not push that forward */
    int64_t seen;       /* lower numbers are queued, deleted or among the deadlines */
    int64_t lot_size;   /* preloaded documents that share a deadline; 0 if they are listed */
    struct deadline *deadlines; /* a heap */
    size_t deadline_count, deadline_capacity;
};

void expiry_init(struct expiry *expiry, const struct ttl_index *index,
                 struct collection *collection, struct traffic *traffic);
void expiry_finish(struct expiry *expiry);

/* Queues what has expired by now. */
void expiry_collect(struct expiry *expiry);

/* The soonest that a stored document may be due, or SIM_NEVER. */
int64_t expiry_next_ns(struct expiry *expiry);
