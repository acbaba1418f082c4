/* The writes that a collection takes while it is copied. Each recipient fetches its own from every
 * donor's oplog once a second and stores them. Once the copy is complete it applies them too.
 * Only their amounts are followed: the new layout is filled at the commit. */
#pragma once

#include "models/jobs/copying.h"

struct oplog_follower;

/* It starts at once, and borrows what it is given. */
struct oplog_follower *oplog_follow(const struct collection *collection, const struct layout *next,
                                    const struct consignment *recipients, int32_t recipient_count,
                                    struct workspace *workspace);
void oplog_stop(struct oplog_follower *follower);

void oplog_start_applying(struct oplog_follower *follower);

/* The slowest recipient's estimate of the time that its stored entries will take. Before it has
 * applied any, it expects them to take as long as the copy did. */
double oplog_remaining_ns(const struct oplog_follower *follower);

/* The donors have blocked writes. */
void oplog_close(struct oplog_follower *follower);

/* After that: when it next gets something done; negative once every write is applied. */
int64_t oplog_next_progress_ns(const struct oplog_follower *follower);

/* The size of the entries that one has stored, by its place among the recipients. */
double oplog_stored_bytes(const struct oplog_follower *follower, int32_t recipient);
