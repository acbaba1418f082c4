/* What the balancer needs of a cluster, simulated or real. The back end keeps a chunk table for
 * each collection, with each chunk's size and load. Collections are given by their number, and
 * every function takes the back end's own pointer first. */
#pragma once

#include "base/error.h"
#include "models/chunks/chunk_table.h"
#include "models/journal.h"
#include "models/result.h"
#include "sim/sim.h"

struct planned_move {
    shardsim_key min, max; /* of the chunk, when the move was asked for */
    size_t collection;
    int32_t donor, recipient;
    bool cuts_range; /* it takes only the chunk's lowest keys, up to the first cut */
    char why[96];
    struct grounds grounds;
};

/* Enough of a collection to tell whether its policy is worth asking. */
struct standing {
    bool sharded;
    bool may_move;
    int64_t upheavals;     /* counts what a policy cares for besides traffic and the table */
    int64_t operations[2]; /* reads and writes so far */
};

struct balancing_calls {
    struct chunk_table *(*table)(void *backend, size_t collection);
    struct standing (*standing)(void *backend, size_t collection);
    /* Whether the config servers take changes. */
    bool (*is_writable)(void *backend);
    /* A round is about to plan. Returns how many shards are in use. */
    int32_t (*begin_round)(void *backend);
    /* Fills in the view's sizes, `move_ns_per_byte` and `shard_count`, and the `draining`, `busy`
     * and `busy_ns` of the table's shards, and the `meters` of its holdings. */
    void (*describe)(void *backend, size_t collection, struct shardsim_cluster *view);
    /* When load was first counted; -1 before that. */
    int64_t (*counting_since_ns)(void *backend);

    /* The rank is below the chunk's documents. */
    shardsim_key (*key_at)(void *backend, size_t collection, struct chunk *chunk, int64_t rank);
    int64_t (*documents_below)(void *backend, size_t collection, struct chunk *chunk,
                               shardsim_key key);
    bool (*has_orphans)(void *backend, size_t collection, int32_t shard,
                        const struct shardsim_chunk *chunk);

    /* The requests have been checked. `split` returns the upper piece; NULL or false means that the
     * cluster cannot do it now. */
    struct chunk *(*split)(void *backend, size_t collection, struct chunk *chunk, shardsim_key key,
                           const char *why);
    bool (*merge)(void *backend, size_t collection, struct chunk *chunk, const char *why);
    /* When every lookup, split and merge so far will be done. */
    int64_t (*committed_ns)(void *backend);
    /* False if it cannot even start. Otherwise, for a move that is `in_round`, the back end calls
     * rounds_move_ended() later. */
    bool (*start_move)(void *backend, const struct planned_move *move, bool in_round);
};

struct balancing_backend {
    const struct balancing_calls *calls;
    void *self;
    const struct scenario *scenario;
    struct sim *sim;     /* its clock and timers; a real cluster drives them by the wall clock */
    struct error *error; /* setting it ends the run */
    /* It has every collection whose table or standing changes. Without one, any may have. */
    struct journal *journal;
};
