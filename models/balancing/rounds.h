/* The balancer's rounds: it asks each collection's policy for moves, has the back end run them, and
 * pauses. It must not move once it is set up. */
#pragma once

#include "models/balancing/planner.h"
#include "models/control/phases.h"

struct rounds {
    struct balancing_backend backend;
    const struct balancer_spec *spec;
    bool enabled;
    struct planner *planners; /* one for each collection */
    struct planner **due;     /* scratch: those that a round has yet to ask */
    int64_t *due_ns;          /* of each planner, as of this place in the journal */
    int64_t journal_place;
    size_t planner_count;
    struct random random; /* decides their order */

    struct timer round_timer, start_timer;
    struct plan plan;
    bool *in_round; /* for each shard, whether it is in one of the round's running moves */
    int64_t running;
    int64_t next_moves_ns; /* the end of the pause after the last moves */
    bool progressed;       /* one of the round's moves did */
};

/* The back end has a table for each collection by now. */
void rounds_init(struct rounds *rounds, struct balancing_backend backend);
void rounds_finish(struct rounds *rounds);

/* Whether the balancer is on, within its hours, and able to change the tables. */
bool rounds_are_active(const struct rounds *rounds);

/* When its active hours next begin; now if they have. */
int64_t rounds_open_ns(const struct rounds *rounds);

/* A move that is refused as too big has `progressed` too, as its chunk is then cut or flagged. */
void rounds_move_ended(struct rounds *rounds, int32_t donor, int32_t recipient, bool progressed);

/* The collection has a new layout, so its policy starts afresh and its queued moves are dropped. */
void rounds_forget(struct rounds *rounds, size_t collection);

/* What the policies have left to do for a settle, if no move is running and nothing has changed
 * since `still_ns`. It asks them even if the balancer is not active. */
enum work_left rounds_work_left(struct rounds *rounds, int64_t still_ns);

/* When the last load will have left the policies' window, or 0. A policy may then start on work
 * that it put off, such as evening out sizes. */
int64_t rounds_load_forgotten_ns(const struct rounds *rounds);
