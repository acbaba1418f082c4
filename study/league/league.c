#include "study/league/league.h"

#include "base/numbers.h"
#include "models/balancers/registry.h"
#include "models/phase_traits.h"
#include "study/json/file.h"
#include "study/json/nearest.h"
#include "study/league/bound.h"
#include "study/league/standings.h"
#include "study/league/tuned.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *league_scenario_name(struct league *league, const char *path)
{
    const char *name = basename(path), *ending = strrchr(name, '.');
    int length = (int)(ending && ending > name ? (size_t)(ending - name) : strlen(name));
    return arena_format(&league->arena, "%.*s", length, name);
}

static bool read_scenario(struct league *league, const char *source, struct draft *draft,
                          struct error *error)
{
    const struct embedded_file *file =
        embedded_find(league_scenarios, arena_format(&league->arena, "%s.json", source));
    if (!file && !strpbrk(source, "/.") && access(source, F_OK) != 0) {
        struct nearest nearest = {.typed = source};
        for (file = league_scenarios; file->name; file++) {
            nearest_offer(&nearest, league_scenario_name(league, file->name));
        }
        return nearest_fail(&nearest, "scenario", error);
    }
    if (!file) {
        return draft_read(draft, source, error);
    }
    draft->json = json_text_read(file->text, file->size, error);
    return draft->json != NULL;
}

bool league_add_scenario(struct league *league, const char *source, struct error *error)
{
    struct draft draft = {0};
    if (!read_scenario(league, source, &draft, error)) {
        draft_finish(&draft);
        return false;
    }
    static const char *const replaced[] = {"balancer", "sweep", "repeat", "expect"};
    for (size_t i = 0; i < COUNT_OF(replaced); i++) {
        json_object_del(draft.json, replaced[i]);
    }
    /* Shards that take turns would look even over a longer interval. */
    if (json_is_object(draft.json) && !json_object_get(draft.json, "monitor")) {
        json_object_set_new(draft.json, "monitor", json_pack("{s:s}", "interval", "1s"));
    }

    league->scenarios =
        memory_resize(league->scenarios, league->scenario_count + 1, sizeof *league->scenarios);
    league->scenarios[league->scenario_count++] =
        (struct league_scenario){.name = league_scenario_name(league, source), .draft = draft};
    return true;
}

void league_add_entrant(struct league *league, const char *entrant)
{
    for (size_t i = 0; i < league->entrant_count; i++) {
        if (strcmp(league->entrants[i], entrant) == 0) {
            return;
        }
    }
    league->entrants =
        memory_resize(league->entrants, league->entrant_count + 1, sizeof *league->entrants);
    league->entrants[league->entrant_count++] = entrant;
}

void league_add_builtin_entrants(struct league *league)
{
    for (size_t i = 0; builtin_policies[i]; i++) {
        league_add_entrant(league, builtin_policies[i]->name);
    }
    for (const struct tuned_policy *tuned = tuned_policies; tuned->policy; tuned++) {
        league_add_entrant(league, arena_format(&league->arena, "%s,tuned", tuned->policy));
    }
}

void league_finish(struct league *league)
{
    for (size_t i = 0; i < league->scenario_count; i++) {
        draft_finish(&league->scenarios[i].draft);
        draft_finish(&league->scenarios[i].bound);
    }
    free(league->scenarios);
    free(league->entrants);
    arena_finish(&league->arena);
}

struct season {
    const struct league *league;
    struct game *games;
};

struct fixture {
    const struct league_scenario *scenario;
    const char *entrant; /* NULL for the bound */
    int64_t seed;
};

static struct fixture fixture_of(const struct league *league, size_t game)
{
    size_t seeds = (size_t)league->seed_count, pairing = game / seeds;
    size_t entrant = pairing % (league->entrant_count + 1);
    return (struct fixture){&league->scenarios[pairing / (league->entrant_count + 1)],
                            entrant < league->entrant_count ? league->entrants[entrant] : NULL,
                            league->first_seed + (int64_t)(game % seeds)};
}

/* The entrant as KEY=VALUE,..., with the settings that a "tuned" after its name stands for. */
static char *spell_out(struct arena *arena, const char *entrant)
{
    for (const struct tuned_policy *tuned = tuned_policies; tuned->policy; tuned++) {
        const char *name = arena_format(arena, "%s,tuned", tuned->policy);
        size_t length = strlen(name);
        if (strncmp(entrant, name, length) == 0 && strchr(",", entrant[length])) {
            return arena_format(arena, "policy=%s,%s%s", tuned->policy, tuned->settings,
                                entrant + length);
        }
    }
    return arena_format(arena, "policy=%s", entrant);
}

static bool enter(struct draft *draft, const char *entrant, struct error *error)
{
    struct arena arena = {0};
    char *rest = spell_out(&arena, entrant);
    bool ok = true;
    for (const char *setting; ok && (setting = strsep(&rest, ","));) {
        ok = strchr(setting, '=')
                 ? draft_apply(draft, arena_format(&arena, "balancer.%s", setting), error)
                 : error_input(error,
                               "\"%s\" is no KEY=VALUE; write one policy with its parameters, "
                               "such as fodo,window=5min",
                               setting);
    }
    /* The scenario's own balancer is gone, so a key that the policy lacks is a mistake. */
    draft->policy_overridden = false;
    arena_finish(&arena);
    return ok;
}

static bool make_draft(void *context, size_t game, struct draft *draft, struct error *error)
{
    const struct season *season = context;
    struct fixture fixture = fixture_of(season->league, game);
    *draft = draft_copy(fixture.entrant ? &fixture.scenario->draft : &fixture.scenario->bound);
    return draft_set(draft, "seed", json_integer(fixture.seed), error) &&
           (!fixture.entrant || enter(draft, fixture.entrant, error));
}

static bool score_game(void *context, size_t game, json_t *result, struct error *error)
{
    (void)error;
    const struct season *season = context;
    season->games[game] = game_score(result);
    return true;
}

static void say_which_game(struct fixture fixture, struct error *error)
{
    size_t length = strlen(error->message);
    snprintf(error->message + length, sizeof error->message - length, " (%s on %s, seed %lld)",
             fixture.entrant ? fixture.entrant : "the bound", fixture.scenario->name,
             (long long)fixture.seed);
}

static bool is_paced(const struct phase_spec *phase)
{
    bool paced = !phase_is_load(phase) || phase->load.rate > 0;
    for (size_t i = 0; i < phase->member_count; i++) {
        paced &= is_paced(&phase->members[i]);
    }
    return paced;
}

/* Inserts only fill the collection, unless the scenario has no other load. */
static bool are_loads_paced(const struct scenario *scenario)
{
    bool paced[2] = {true, true}, has_others = false;
    for (size_t i = 0; i < scenario->phase_count; i++) {
        const struct phase_spec *phase = &scenario->phases[i];
        bool inserts = strcmp(phase->name, "insert") == 0;
        paced[inserts] &= is_paced(phase);
        has_others |= !inserts && phase_has_load(phase);
    }
    return paced[!has_others];
}

static bool prepare(struct league_scenario *scenario, struct error *error)
{
    /* A --set may be meant for the entrants' policies. */
    struct draft plain = draft_copy(&scenario->draft);
    json_object_del(plain.json, "balancer");
    struct loaded_scenario loaded = {0};
    bool ok = scenario_load(&plain, NULL, &loaded, error) &&
              bound_draft(&plain, &loaded.scenario, &scenario->bound, error);
    scenario->is_paced = ok && are_loads_paced(&loaded.scenario);
    if (!ok) {
        size_t length = strlen(error->message);
        snprintf(error->message + length, sizeof error->message - length, " (in %s)",
                 scenario->name);
    }
    loaded_scenario_finish(&loaded);
    draft_finish(&plain);
    return ok;
}

json_t *league_play(struct league *league, int jobs,
                    void (*progress)(const struct batch_progress *progress), struct error *error)
{
    for (size_t i = 0; i < league->scenario_count; i++) {
        if (!prepare(&league->scenarios[i], error)) {
            return NULL;
        }
    }
    size_t count = game_number(league, league->scenario_count, 0, 0), failed = 0;
    struct season season = {league, memory_allocate(count, sizeof *season.games)};
    struct batch batch = {.count = count,
                          .jobs = jobs,
                          .brief = true,
                          .context = &season,
                          .draft = make_draft,
                          .finished = score_game,
                          .progress = progress};
    json_t *result = NULL;
    if (batch_run(&batch, &failed, error)) {
        result = standings_json(league, season.games);
    } else {
        say_which_game(fixture_of(league, failed), error);
    }
    free(season.games);
    return result;
}
