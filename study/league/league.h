/* A league: every entrant plays every scenario with the same seeds, and so the same workload. */
#pragma once

#include "base/embedded.h"
#include "study/batch.h"

extern const struct embedded_file league_scenarios[];

/* A zeroed league is empty. */
struct league {
    struct league_scenario *scenarios;
    size_t scenario_count;
    const char **entrants; /* POLICY[,KEY=VALUE]..., where POLICY may be the path of a plugin */
    size_t entrant_count;
    int64_t first_seed, seed_count;
    struct arena arena;
};

struct league_scenario {
    const char *name;
    struct draft draft; /* without its own balancer, sweep, repeat and expect */
    /* Set by league_play(): */
    struct draft bound;
    bool is_paced; /* every load that is scored has a rate */
};

/* The file's name without its folder and ending. */
const char *league_scenario_name(struct league *league, const char *path);

/* `source` is the name of a built-in scenario, or else a file. The strings are loans. */
bool league_add_scenario(struct league *league, const char *source, struct error *error);
void league_add_entrant(struct league *league, const char *entrant);
/* Enters every built-in policy, and the tuned ones once more as POLICY,tuned. */
void league_add_builtin_entrants(struct league *league);
void league_finish(struct league *league);

/* The result of docs/league.md; NULL on failure. Naming a plugin as an entrant allows it to load.
 */
json_t *league_play(struct league *league, int jobs,
                    void (*progress)(const struct batch_progress *progress), struct error *error);
