/* A round's working copy of the cluster, shared by the policies that balance load.
 *
 * A policy reassigns pieces in the plan, and sees the loads that would result; `plan_finish` then
 * asks for the moves. Cuts reach the cluster at once. The plan also does the chores that every such
 * policy owes the cluster: it keeps chunks small enough to move, empties draining shards, respects
 * zones, and bounds how unevenly shards fill. It holds a bounded number of moves, so that a round
 * costs time in proportion to the chunks. */
#pragma once

#include "base/memory.h"
#include "models/balancers/builtin.h"

#define SIZE_LIMIT_PARAM(state)                                                                    \
    POLICY_PARAM(state, "size_limit", size_limit, REAL, "1.5", "1", NULL,                          \
                 "Bytes that a shard may hold under load, over the mean shard's.")

struct piece {
    const struct shardsim_chunk *chunk;
    double load;
    int32_t shard; /* in the plan */
    size_t slot;   /* among that shard's pieces */

    const char *why;
    struct piece *next;       /* in key order */
    struct piece *next_moved; /* in the order of first assignment */
};

struct planned_shard {
    double load;
    double fixed_load; /* the part of it that belongs to no piece */
    int64_t bytes;
    struct piece **pieces;
    size_t piece_count, capacity;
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
    int32_t move_count, moves_left;
    struct piece *first_moved, *last_moved;
    struct arena arena;
};

struct move {
    struct piece *piece; /* NULL for no move */
    int32_t recipient;
    double score;
};

/* These two look only at the shards. */
bool sizes_are_uneven(const struct shardsim_cluster *cluster, double size_limit);
double cluster_document_bytes(const struct shardsim_cluster *cluster);

/* Shards whose sizes differ by less than this are left alone, as MongoDB leaves them. */
static inline int64_t size_gap_bytes(const struct shardsim_cluster *cluster)
{
    return 3 * cluster->chunk_size_bytes;
}

/* Loads are those of the last `span_ns`, or zero if that is 0. */
void plan_init(struct plan *plan, struct shardsim_cluster *cluster, int64_t span_ns,
               double size_limit);
void plan_finish(struct plan *plan);

/* Call after changing the pieces' loads. */
void plan_recount(struct plan *plan);

/* The most loaded shard that is not set aside; -1 if there is none, or the plan is full. */
int32_t plan_hottest(const struct plan *plan);
double plan_least_load(const struct plan *plan);

/* NULL if the shard has none that could move. */
struct piece *plan_hottest_piece(const struct plan *plan, int32_t shard);

bool plan_can_move(const struct plan *plan, const struct piece *piece);

/* Whether data has over twice the collection's load per byte. */
static inline bool plan_is_hot(const struct plan *plan, double load, double bytes)
{
    return load * plan->mean_bytes > 2 * bytes * plan->mean_load;
}

/* Whether this is cold data, which `plan_shrink` would only have to move out again. */
bool plan_would_overfill(const struct plan *plan, int32_t donor, int32_t recipient, int64_t bytes,
                         double load);

/* Whether the move would go through at once: zones, draining and orphans allow it. */
bool plan_may_hold(const struct plan *plan, int32_t shard, const struct piece *piece);

/* Whether it may hold the piece, and would not be overfilled. */
bool plan_can_take(const struct plan *plan, int32_t shard, const struct piece *piece);

/* The least loaded shard that can take the piece, or -1. */
int32_t plan_coldest_taker(const struct plan *plan, const struct piece *piece);

typedef double move_score(const void *context, const struct plan *plan, const struct piece *piece,
                          int32_t recipient);

/* Of the donor's pieces, each with its coldest taker, the one that scores highest above zero. */
struct move plan_best_move(const struct plan *plan, int32_t donor, move_score *score,
                           const void *context);

/* `why` must outlive the plan. */
void plan_assign(struct plan *plan, struct piece *piece, int32_t recipient, const char *why);

/* Returns the upper piece, which takes the load that the cluster gives it; NULL if the key does not
 * lie inside the piece or the cluster refuses. */
struct piece *plan_split(struct plan *plan, struct piece *piece, shardsim_key key, const char *why);

/* The same at the middle of its sampled load, or of its documents. */
struct piece *plan_halve_load(struct plan *plan, struct piece *piece, const char *why);
struct piece *plan_halve_bytes(struct plan *plan, struct piece *piece, const char *why);

/* Halves the piece until no part is over `bytes`, as far as its keys allow. */
void plan_cut_down(struct plan *plan, struct piece *piece, double bytes, const char *why);

/* Joins the next piece to this one, if both stay on one shard and the result can still move. */
bool plan_merge(struct plan *plan, struct piece *piece, const char *why);

/* Merges the coldest neighbours whose joint load is under `load`, down to `count` pieces. Where
 * they are on two shards the smaller moves, for a later round to merge, up to `budget_bytes`. */
void plan_merge_coldest(struct plan *plan, size_t count, double load, double budget_bytes);

/* Moves chunks off draining shards and into their zones, hottest first. */
void plan_evict(struct plan *plan);

/* Moves the coldest data off shards that hold more than `ceiling_bytes`. */
void plan_shrink(struct plan *plan, double ceiling_bytes);

/* Evicts, then evens out sizes: fully without load, and otherwise down to the size limit. */
void plan_do_chores(struct plan *plan);

/* Sorts samples by key. */
void samples_sort(struct shardsim_sample *samples, size_t count);

/* The first key of a document above `key` in the chunk, or the chunk's `max`. */
shardsim_key key_after(const struct shardsim_cluster *cluster, const struct shardsim_chunk *chunk,
                       shardsim_key key);
