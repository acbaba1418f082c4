#include "study/league/standings.h"

#include "study/estimate.h"
#include "study/json/file.h"
#include "study/metrics.h"
#include "study/result_json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Below this, chance decides more than the balancer does. */
#define EXCESS_MIN 0.01
#define SHORTFALL_MIN 0.01

/* The entrant against which harm is measured. */
#define REFERENCE "data_size"

enum combine {
    COMBINE_MEAN,
    COMBINE_GEOMETRIC,
    COMBINE_SUM,
    COMBINE_LEAST,
    COMBINE_WORST,
    COMBINE_NEVER
};

/* Each score's name, and how it combines over scenarios. */
static const struct {
    const char *name;
    enum combine combine;
} score_kinds[SCORES] = {
    [SCORE_SHORTFALL] = {"shortfall", COMBINE_GEOMETRIC},
    [SCORE_MOVED_BYTES] = {"moved_bytes", COMBINE_SUM},
    [SCORE_THROUGHPUT] = {"throughput", COMBINE_GEOMETRIC},
    [SCORE_THROUGHPUT_RATIO] = {"throughput_ratio", COMBINE_LEAST},
    [SCORE_WORK_IMBALANCE] = {"work_imbalance", COMBINE_GEOMETRIC},
    [SCORE_EXCESS] = {"excess", COMBINE_GEOMETRIC},
    [SCORE_MOVED] = {"moved", COMBINE_SUM},
    [SCORE_P99_RATIO] = {"p99_ratio", COMBINE_WORST},
    [SCORE_LOAD_IMBALANCE] = {"load_imbalance", COMBINE_GEOMETRIC},
    [SCORE_SIZE_IMBALANCE] = {"size_imbalance", COMBINE_GEOMETRIC},
    [SCORE_MIGRATIONS] = {"migrations", COMBINE_SUM},
    [SCORE_THRASHING] = {"thrashing", COMBINE_MEAN},
    [SCORE_CONVERGE] = {"converge_seconds", COMBINE_NEVER},
    [SCORE_P50] = {"p50_ms", COMBINE_GEOMETRIC},
    [SCORE_P99] = {"p99_ms", COMBINE_GEOMETRIC},
    [SCORE_P999] = {"p999_ms", COMBINE_GEOMETRIC},
};

static bool has_load(const json_t *phase)
{
    return isfinite(metric_get(phase, M_LOAD_IMBALANCE));
}

static bool only_inserts(const json_t *phase)
{
    return strcmp(json_string_value(json_object_get(phase, "do")), "insert") == 0;
}

static void score_loads(double *scores, const json_t *phases, bool with_inserts)
{
    double operations = 0, seconds = 0, work = 0, imbalance = 0, floor = 0, converge = 0;
    size_t index;
    const json_t *phase;
    json_array_foreach(phases, index, phase)
    {
        if (!has_load(phase) || (only_inserts(phase) && !with_inserts)) {
            continue;
        }
        double weight = fmax(metric_get(phase, M_OPERATIONS), 1);
        operations += weight;
        seconds += weight / metric_get(phase, M_THROUGHPUT);
        work += weight * metric_get(phase, M_WORK_IMBALANCE);
        imbalance += weight * metric_get(phase, M_LOAD_IMBALANCE);
        floor += weight * fmax(metric_get(phase, M_LOAD_FLOOR), 1);

        scores[SCORE_P50] = fmax(scores[SCORE_P50], metric_get(phase, M_P50));
        scores[SCORE_P99] = fmax(scores[SCORE_P99], metric_get(phase, M_P99));
        scores[SCORE_P999] = fmax(scores[SCORE_P999], metric_get(phase, M_P999));
        scores[SCORE_THRASHING] = fmax(scores[SCORE_THRASHING], metric_get(phase, M_THRASHING));
        double converged = metric_get(phase, M_CONVERGE);
        converge = fmax(converge, isnan(converged) ? INFINITY : converged);
    }
    if (operations > 0) {
        scores[SCORE_THROUGHPUT] = operations / seconds;
        scores[SCORE_WORK_IMBALANCE] = work / operations;
        scores[SCORE_LOAD_IMBALANCE] = imbalance / operations;
        scores[SCORE_EXCESS] = fmax((imbalance - floor) / operations, EXCESS_MIN);
        scores[SCORE_CONVERGE] = isinf(converge) ? NAN : converge;
    }
}

struct game game_score(const json_t *result)
{
    struct game game;
    for (int score = 0; score < SCORES; score++) {
        game.scores[score] = NAN;
    }
    const json_t *phases = json_object_get(result, "phases"), *phase;
    score_loads(game.scores, phases, false);
    if (isnan(game.scores[SCORE_EXCESS])) {
        score_loads(game.scores, phases, true);
    }

    double moved = 0, migrations = 0, bytes = 0;
    size_t index;
    json_array_foreach(phases, index, phase)
    {
        moved += metric_get(phase, M_MOVED_BYTES);
        migrations += metric_get(phase, M_MIGRATIONS);
        bytes = fmax(bytes, metric_sum(json_object_get(phase, "shards"), M_DATA_BYTES));
        game.scores[SCORE_SIZE_IMBALANCE] = metric_get(phase, M_SIZE_IMBALANCE);
    }
    game.scores[SCORE_MOVED] = bytes > 0 ? moved / bytes : 0;
    game.scores[SCORE_MOVED_BYTES] = moved;
    game.scores[SCORE_MIGRATIONS] = migrations;
    return game;
}

/* Holds each game against the bound's and the reference's with the same scenario and seed. */
static void compare_games(const struct league *league, struct game *games)
{
    size_t reference = 0, per_scenario = game_number(league, 1, 0, 0);
    while (reference < league->entrant_count &&
           strcmp(league->entrants[reference], REFERENCE) != 0) {
        reference++;
    }
    for (size_t i = 0; i < league->scenario_count * per_scenario; i++) {
        size_t scenario = i / per_scenario, seed = i % (size_t)league->seed_count;
        double *own = games[i].scores;
        const double *bound =
            games[game_number(league, scenario, league->entrant_count, seed)].scores;
        double factor = league->scenarios[scenario].is_paced
                            ? own[SCORE_P99] / bound[SCORE_P99]
                            : bound[SCORE_THROUGHPUT] / own[SCORE_THROUGHPUT];
        own[SCORE_SHORTFALL] = isnan(factor) ? NAN : fmax(factor - 1, SHORTFALL_MIN);
        if (reference < league->entrant_count) {
            const double *other = games[game_number(league, scenario, reference, seed)].scores;
            own[SCORE_P99_RATIO] = own[SCORE_P99] / other[SCORE_P99];
            own[SCORE_THROUGHPUT_RATIO] = own[SCORE_THROUGHPUT] / other[SCORE_THROUGHPUT];
        }
    }
}

/* One seed's score over the scenarios `first` to `end`. Those to which it does not apply are left
 * out. */
static double combine(const struct league *league, const struct game *games, size_t first,
                      size_t end, size_t entrant, size_t seed, enum score score)
{
    double sum = 0, logs = 0, least = NAN, worst = NAN, count = 0;
    for (size_t scenario = first; scenario < end; scenario++) {
        double value = games[game_number(league, scenario, entrant, seed)].scores[score];
        if (isfinite(value)) {
            sum += value;
            logs += log(value);
            least = fmin(least, value);
            worst = fmax(worst, value);
            count++;
        }
    }
    switch (score_kinds[score].combine) {
    case COMBINE_MEAN:
        return sum / count;
    case COMBINE_GEOMETRIC:
        return exp(logs / count);
    case COMBINE_SUM:
        return sum;
    case COMBINE_LEAST:
        return least;
    case COMBINE_WORST:
        return worst;
    case COMBINE_NEVER:
        return count == (double)(end - first) ? worst : NAN;
    }
    return NAN;
}

static json_t *interval_json(const double *values, size_t count)
{
    /* A seed that never converged must not drop out of the mean. */
    struct estimate estimate = estimate_of(values, count);
    return estimate.count == count ? estimate_json(estimate) : json_null();
}

static json_t *row_json(const struct league *league, const struct game *games, size_t first,
                        size_t end, size_t entrant)
{
    size_t seeds = (size_t)league->seed_count;
    double *values = memory_allocate(seeds, sizeof *values);
    json_t *row = json_pack("{s:s}", "policy",
                            entrant < league->entrant_count ? league->entrants[entrant] : "bound");
    for (int score = 0; score < SCORES; score++) {
        for (size_t seed = 0; seed < seeds; seed++) {
            values[seed] = combine(league, games, first, end, entrant, seed, score);
        }
        json_object_set_new(row, score_kinds[score].name, interval_json(values, seeds));
    }
    free(values);
    return row;
}

/* A row for each entrant, in their order. */
static json_t *rows_json(const struct league *league, const struct game *games, size_t first,
                         size_t end)
{
    json_t *rows = json_array();
    for (size_t entrant = 0; entrant < league->entrant_count; entrant++) {
        json_array_append_new(rows, row_json(league, games, first, end, entrant));
    }
    return rows;
}

static double shortfall_of(const json_t *row)
{
    return json_figure_at(json_object_get(row, "shortfall"), "mean");
}

static json_t *best_first(json_t *rows)
{
    json_t *sorted = json_array(), *row;
    size_t index;
    json_array_foreach(rows, index, row)
    {
        size_t place = index;
        while (place > 0 && shortfall_of(row) < shortfall_of(json_array_get(sorted, place - 1))) {
            place--;
        }
        json_array_insert(sorted, place, row);
    }
    json_decref(rows);
    return sorted;
}

json_t *standings_json(const struct league *league, struct game *games)
{
    compare_games(league, games);
    json_t *scenarios = json_array();
    for (size_t i = 0; i < league->scenario_count; i++) {
        const struct league_scenario *scenario = &league->scenarios[i];
        /* A file's name need not be UTF-8, and is then left out. */
        json_array_append_new(scenarios,
                              json_pack("{s:o?, s:O*, s:b, s:o, s:o}", "name",
                                        json_string(scenario->name), "description",
                                        json_object_get(scenario->draft.json, "description"),
                                        "paced", scenario->is_paced, "bound",
                                        row_json(league, games, i, i + 1, league->entrant_count),
                                        "policies", rows_json(league, games, i, i + 1)));
    }
    return json_pack("{s:i, s:s, s:I, s:I, s:o, s:o}", "format", RESULT_FORMAT, "version",
                     SHARDSIM_VERSION, "seed", (json_int_t)league->first_seed, "seeds",
                     (json_int_t)league->seed_count, "standings",
                     best_first(rows_json(league, games, 0, league->scenario_count)), "scenarios",
                     scenarios);
}
