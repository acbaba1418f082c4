#include "study/what_if/what_if.h"

#include "base/numbers.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/run.h"
#include "cli/search.h"
#include "report/report.h"
#include "study/json/file.h"
#include "study/load/files.h"

#include <stdlib.h>
#include <string.h>

/* The changes come first, in the order of enum change_kind. */
enum {
    KEY_ADD = 0x100,
    KEY_DRAIN,
    KEY_RESHARD,
    KEY_REFINE,
    KEY_GROW,
    KEY_REPLAY,
    KEY_RATE,
    KEY_P99
};

static const struct argp_option own_options[] = {
    {"add-shards", KEY_ADD, "N", 0, "Add N shards", 0},
    {"drain", KEY_DRAIN, "SHARD", 0, "Remove this shard", 0},
    {"reshard", KEY_RESHARD, "NS=KEY", 0,
     "Reshard a collection, as in 'shop.orders={\"user\": \"hashed\"}'", 0},
    {"refine", KEY_REFINE, "NS=KEY", 0, "Add fields to the end of its shard key", 0},
    {"grow", KEY_GROW, "DURATION", 0,
     "Grow at the measured pace for this long, or until a disk fills", 0},
    {"replay", KEY_REPLAY, "LOG", 0, "Serve the operations of this log, and balance meanwhile", 0},
    {"p99", KEY_P99, "DURATION", 0, "Find the fewest shards that keep the p99 latency within this",
     0},
    {"rate", KEY_RATE, "N", 0,
     "Operations a second for --p99 or --replay (default: as measured or logged)", 0},
    {0},
};

static double parse_duration(struct argp_state *state, const char *option, const char *text)
{
    long double ns = options_quantity(state, option, text, &quantity_ns);
    if (ns == 0) {
        argp_error(state, "%s: give a duration above 0", option);
    }
    return (double)ns;
}

static void parse_rekeying(struct argp_state *state, char *text, struct change *change)
{
    char *equals = text[0] == '{' ? NULL : strstr(text, "={");
    change->value = json_from_setting(equals ? equals + 1 : text);
    if (!json_is_object(change->value)) {
        argp_error(state,
                   "write the collection and its key in quotes, like "
                   "'shop.orders={\"user\": 1, \"_id\": 1}'; not %s",
                   text);
    }
    if (equals) {
        *equals = '\0';
        change->name = text;
    }
}

static void parse_change(int key, char *text, struct argp_state *state, struct change *change)
{
    change->kind = (enum change_kind)(key - KEY_ADD);
    if (key == KEY_ADD) {
        change->count = options_count(state, "--add-shards", text, 1, SHARDS_MAX);
    } else if (key == KEY_DRAIN) {
        change->name = text;
    } else if (key == KEY_GROW) {
        parse_duration(state, "--grow", text);
        change->value = json_string(text);
    } else {
        parse_rekeying(state, text, change);
    }
}

static void check_questions(struct argp_state *state, const struct questions *questions)
{
    if (questions->rate > 0 && questions->p99_ms == 0 && !questions->log) {
        argp_error(state, "--rate goes with --p99 or --replay; add one of them");
    }
    for (size_t i = 0; questions->p99_ms > 0 && i < questions->change_count; i++) {
        if (questions->changes[i].kind <= CHANGE_DRAIN) {
            argp_error(state,
                       "--p99 chooses the shards itself; leave out --add-shards and --drain");
        }
    }
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct questions *questions = state->input;
    if (key >= KEY_ADD && key <= KEY_GROW) {
        parse_change(key, text, state, &questions->changes[questions->change_count++]);
    } else if (key == KEY_REPLAY) {
        if (questions->log) {
            argp_error(state, "--replay takes one log; join yours with cat");
        }
        questions->log = text;
    } else if (key == KEY_RATE) {
        questions->rate = (double)options_count(state, "--rate", text, 1, 100000000);
    } else if (key == KEY_P99) {
        questions->p99_ms = parse_duration(state, "--p99", text) / MILLISECOND_NS;
    } else if (key == ARGP_KEY_SUCCESS) {
        check_questions(state, questions);
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static void answer(const void *what_if, json_t *result)
{
    what_if_answer(what_if, result);
}

static int ask(const struct options *options, const struct what_if *what_if,
               const struct draft *draft)
{
    if (what_if->questions->p99_ms == 0) {
        return run_draft(options, draft, (struct run_extras){what_if->inputs, {answer, what_if}});
    }
    struct search_request request = {
        .drafts = draft, .draft_count = 1, .jobs = options->jobs, .progress = console_progress};
    struct error error = {0};
    json_t *result = !options->out || report_prepare(options->out, &error)
                         ? what_if_size(what_if, request, &error)
                         : NULL;
    struct arena arena = {0};
    int status = result ? search_publish(options, result, "How many shards?",
                                         what_if_size_answer(what_if, result, &arena))
                        : console_fail(&error);
    arena_finish(&arena);
    json_decref(result);
    return status;
}

static bool check_settings(const struct options *options, const struct what_if *what_if,
                           struct error *error)
{
    for (size_t i = 0; what_if->is_twin && i < options->setting_count; i++) {
        if (strncmp(options->settings[i], "phases", strlen("phases")) == 0) {
            return error_input(error, "the questions replace a twin's phases; use `shardsim run` "
                                      "to set your own");
        }
    }
    return true;
}

int command_what_if(int argc, char **argv)
{
    struct questions questions = {.changes = memory_allocate((size_t)argc, sizeof(struct change))};
    const struct command_line line = {
        .argp =
            {own_options, parse_option, "TWIN",
             "Simulates changes to a cluster, in the order given, and says what each costs. "
             "Without any, it lets the balancer finish.\v"
             "TWIN is the folder that `snapshot` wrote, or any scenario. With --out, a twin's net "
             "splits and moves become DIR/plan.js, a script for mongosh.",
             NULL, NULL, NULL},
        .input = &questions,
        .shared = OPTIONS_ALL,
        .arguments_min = 1,
        .arguments_max = 1,
    };
    struct options options = options_parse(&line, argc, argv);
    struct arena arena = {0};
    struct error error = {0};
    struct draft draft;
    struct what_if what_if = {0};
    bool valid = draft_read(&draft, scenario_in(options.arguments[0], &arena), &error) &&
                 options_apply(&options, &draft, &error) &&
                 what_if_init(&what_if, &questions, &draft, &error) &&
                 check_settings(&options, &what_if, &error);
    int status = valid ? ask(&options, &what_if, &draft) : console_fail(&error);
    what_if_finish(&what_if);
    draft_finish(&draft);
    for (size_t i = 0; i < questions.change_count; i++) {
        json_decref(questions.changes[i].value);
    }
    free(questions.changes);
    arena_finish(&arena);
    options_finish(&options);
    return status;
}
