/* From the results of a league's runs to its scores and their confidence intervals. */
#pragma once

#include "study/league/league.h"

enum score {
    SCORE_SHORTFALL,
    SCORE_MOVED,
    SCORE_MOVED_BYTES,
    SCORE_THROUGHPUT,
    SCORE_THROUGHPUT_RATIO,
    SCORE_P99_RATIO,
    SCORE_WORK_IMBALANCE,
    SCORE_EXCESS,
    SCORE_LOAD_IMBALANCE,
    SCORE_SIZE_IMBALANCE,
    SCORE_MIGRATIONS,
    SCORE_THRASHING,
    SCORE_CONVERGE,
    SCORE_P50,
    SCORE_P99,
    SCORE_P999,
    SCORES,
};

/* One run. A score that does not apply is NAN. */
struct game {
    double scores[SCORES];
};

/* Games are numbered by scenario, then entrant, then seed. The bound follows the last entrant. */
static inline size_t game_number(const struct league *league, size_t scenario, size_t entrant,
                                 size_t seed)
{
    return (scenario * (league->entrant_count + 1) + entrant) * (size_t)league->seed_count + seed;
}

struct game game_score(const json_t *result);

/* Fills in the scores that compare two games on the way. */
json_t *standings_json(const struct league *league, struct game *games);
