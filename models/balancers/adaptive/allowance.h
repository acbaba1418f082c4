/* How much moving the clients can bear. A request is late if it takes longer than the p99 did
 * before the moves. Moves may make a small share of all requests late, and their toll is read from
 * how much they slow the mean request. So moves that nobody notices are free, and so are all that
 * follow once the first have brought relief. */
#pragma once

#include "models/balancers/adaptive/pace.h"

struct allowance {
    double late_share; /* a parameter */
    int64_t slow_ns;   /* a parameter */

    struct tally calm; /* of the latest time without moves for load */
    double usual_ns;   /* the highest mean time of a request in such times; it fades */
    double restarts;   /* how often the load has been a new one lately */
    double delay_ns;   /* by which moves lengthen the mean request while they run */
    double credit_ns;  /* for how long every request may be late */
    double held_share; /* of the requests, which then wait for a move on their shard's only core */
    double evidence;   /* the requests behind those figures; it fades */
    int64_t moved_ns;  /* when it last saw a move; 0 before the first */
    bool is_slow;      /* requests are, beside a move's turn */
    bool was_full;     /* at the last look, a shard had no time to spare */
    bool is_swamped;   /* a shard has more work than it can do, so no move is too dear */
};

/* Takes in the time between the gauges' last two looks. */
void allowance_update(struct allowance *allowance, const struct shardsim_cluster *cluster,
                      const struct gauges *gauges, double elapsed_ns, bool has_moved);

/* The load is a new one, so what was usual no longer holds. */
void allowance_restart(struct allowance *allowance);

/* Charges for the pause in which a donor commits each move. */
void allowance_pay_commits(struct allowance *allowance, const struct gauges *gauges, int32_t donor,
                           int32_t moves);

/* Charges for lookups on the shard that took so long. Returns how long that takes to earn. */
double allowance_pay_lookups(struct allowance *allowance, const struct gauges *gauges,
                             int32_t shard, double work_ns);

/* Whether it could pay for a survey and a small move, were they as harmful as they can be. */
bool allowance_covers_a_start(const struct allowance *allowance,
                              const struct shardsim_cluster *cluster, const struct gauges *gauges,
                              int32_t donor);

/* For how long moves may run on what it has, and on what it will earn in `waiting_ns`. */
double allowance_moving_ns(const struct allowance *allowance,
                           const struct shardsim_cluster *cluster, double waiting_ns);

/* For how long a move could run if its toll proved far higher than thought. */
double allowance_stake_ns(const struct allowance *allowance,
                          const struct shardsim_cluster *cluster);
