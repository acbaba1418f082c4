/* A round's working copy of the cluster, shared by the policies that balance load.
 *
 * A policy reassigns pieces in the plan, and sees the loads that would result; `plan_finish` then
 * asks for the moves. Cuts reach the cluster at once. A chunk that is too big to move is left
 * whole: it offers a slice of itself, which is cut out only when it is assigned. The plan also does
 * the chores that every such policy owes the cluster: it empties draining shards, respects zones,
 * and bounds how unevenly shards fill. It holds a bounded number of moves, so that a round costs
 * time in proportion to the chunks. */
#pragma once

#include "base/memory.h"
#include "models/balancers/builtin.h"

struct piece {
    const struct shardsim_chunk *chunk;
    double load;
    int64_t bytes;
    struct slice *slice; /* what it offers, if it is too big to move; NULL until it is asked */
    struct piece *whole; /* if it is such a slice, the piece that it is still part of */
    int32_t shard;       /* in the plan */
    size_t slot;         /* among that shard's pieces */

    const char *why;
    struct piece *next;       /* in key order */
    struct piece *next_moved; /* in the order of first assignment */
};

/* The start of a stretch of evenly loaded documents inside a piece. */
struct slice {
    struct piece piece;
    shardsim_key min;
    int64_t rank;      /* of its first document in the whole */
    int64_t documents; /* of the stretch */
    double document_load;
};

struct planned_shard {
    double load;
    int64_t bytes, given_bytes;
    struct piece **pieces;
    size_t piece_count, capacity;
    bool is_sorted; /* its hottest pieces come first */
    bool set_aside; /* `plan_hottest` passes it over */
};

struct plan {
    struct shardsim_cluster *cluster;
    struct piece *first;
    size_t piece_count;
    struct planned_shard *shards;
    int32_t *by_load, *by_bytes; /* the shards that are not draining, least first */
    int32_t live_count;
    double mean_load, mean_bytes; /* over those */
    double size_limit;
    int32_t moves_left;
    int64_t donor_limit_bytes; /* after which a donor waits for the next round's fresher loads */
    struct piece *first_moved, *last_moved;
    struct arena arena;
};

struct move {
    struct piece *piece; /* NULL for no move */
    int32_t recipient;
    double score;
};

/* Loads are those of the last `span_ns`, or zero if the window has too few operations to judge by.
 * Returns false, with nothing to finish, if there is then no chore to do either. */
bool plan_init(struct plan *plan, struct shardsim_cluster *cluster, int64_t span_ns,
               double size_limit);
void plan_finish(struct plan *plan);

/* Call after changing the pieces' loads. */
void plan_recount(struct plan *plan);

/* The most loaded shard that is not set aside; -1 if there is none, or the plan is full. */
int32_t plan_hottest(const struct plan *plan);
double plan_least_load(const struct plan *plan);

/* The hottest of the shard's offers; NULL if it has none. */
struct piece *plan_hottest_piece(struct plan *plan, int32_t shard);

/* Whether it could move whole. */
bool plan_can_move(const struct plan *plan, const struct piece *piece);

/* The piece if it could move whole, or else its hottest slice, or with `!hottest` its lowest. NULL
 * for a jumbo chunk. */
struct piece *plan_offer(struct plan *plan, struct piece *piece, bool hottest);

/* Makes a piece of an offer, if it is only a slice. Returns it; NULL if the cluster refuses a cut.
 */
struct piece *plan_cut_out(struct plan *plan, struct piece *slice);

/* The load of the piece's hottest offer; 0 unless its shard has over `shard_load`, as a shard that
 * gives nothing needs no cuts. */
double plan_offered_load(struct plan *plan, struct piece *piece, double shard_load);

/* Whether the move would go through at once: zones, draining and orphans allow it. */
bool plan_may_hold(const struct plan *plan, int32_t shard, const struct piece *piece);

/* Whether it may hold the piece, and would not be overfilled. */
bool plan_can_take(const struct plan *plan, int32_t shard, const struct piece *piece);

/* The least loaded shard that can take the piece, or -1. */
int32_t plan_coldest_taker(const struct plan *plan, const struct piece *piece);

typedef double move_score(const void *context, const struct plan *plan, const struct piece *piece,
                          int32_t recipient);

/* Of the donor's offers, each with its coldest taker, the one that scores highest above zero. No
 * recipient may score higher than the coldest shard. */
struct move plan_best_move(struct plan *plan, int32_t donor, move_score *score,
                           const void *context);

/* `why` must outlive the plan. If a slice cannot be cut out, its donor gives no more. */
void plan_assign(struct plan *plan, struct piece *piece, int32_t recipient, const char *why);

/* Returns the upper piece, which takes the load that the cluster gives it; NULL if the key does not
 * lie inside the piece or the cluster refuses. */
struct piece *plan_split(struct plan *plan, struct piece *piece, shardsim_key key, const char *why);

/* The same at the middle of its sampled load, or of its documents. The first takes a slice to mean
 * its whole. */
struct piece *plan_halve_load(struct plan *plan, struct piece *piece, const char *why);
struct piece *plan_halve_bytes(struct plan *plan, struct piece *piece, const char *why);

/* Joins the next piece to this one, if both stay on one shard and the result can still move. */
bool plan_merge(struct plan *plan, struct piece *piece, const char *why);

/* Merges the coldest neighbours whose joint load is under `load`, down to `count` pieces. Where
 * they are on two shards the smaller moves, for a later round to merge, up to `budget_bytes`. */
void plan_merge_coldest(struct plan *plan, size_t count, double load, double budget_bytes);

/* Moves chunks off draining shards and into their zones, hottest first. Then it evens out sizes
 * with the coldest data: fully without load, and otherwise down to the size limit. */
void plan_do_chores(struct plan *plan);

/* Sorts samples by key. */
void samples_sort(struct shardsim_sample *samples, size_t count);
