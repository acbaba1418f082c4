#include "cli/search.h"

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/publish.h"
#include "report/search.h"
#include "study/search/search.h"

#include <stdlib.h>

enum { KEY_VARY = 0x100, KEY_MINIMIZE, KEY_MAXIMIZE, KEY_SEEDS, KEY_TRIES };

struct request {
    struct search_request search;
    char **ranges;
};

static const struct argp_option own_options[] = {
    {"vary", KEY_VARY, "PATH=RANGE", 0,
     "Try a key's values: LOW..HIGH, as in 2..16, 1GiB..64GiB or 10s..1h, or a JSON list; "
     "repeatable",
     0},
    {"minimize", KEY_MINIMIZE, "PATH", 0, "The goal: a varied key, or a figure of the result", 0},
    {"maximize", KEY_MAXIMIZE, "PATH", 0, "The same, where more is better", 0},
    {"seeds", KEY_SEEDS, "N", 0,
     "Seeds for a point, and as many fresh ones for the answer (default: `repeat`, or 3)", 0},
    {"tries", KEY_TRIES, "N", 0,
     "Try at most N points (default: 40 for each --vary, or 150 if the goal is a key)", 0},
    {0},
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct request *request = state->input;
    struct search_request *search = &request->search;
    switch (key) {
    case KEY_VARY:
        request->ranges[search->range_count++] = text;
        break;
    case KEY_MINIMIZE:
    case KEY_MAXIMIZE:
        if (search->goal) {
            argp_error(state, "a search has one goal; bound other figures in `expect`");
        }
        search->goal = text;
        search->maximizes = key == KEY_MAXIMIZE;
        break;
    case KEY_SEEDS:
        search->seeds = (int)options_count(state, "--seeds", text, 1, SEARCH_SEEDS_MAX);
        break;
    case KEY_TRIES:
        search->tries = (int)options_count(state, "--tries", text, 1, SEARCH_TRIES_MAX);
        break;
    case ARGP_KEY_SUCCESS:
        if (!search->goal || !search->range_count) {
            argp_error(state, "say what to vary and what is best, as in --vary "
                              "cluster.shards=2..16 --minimize cluster.shards");
        }
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

int search_publish(const struct options *options, json_t *result, const char *title,
                   const char *answer)
{
    console_progress_end();
    json_t *findings = search_findings(result);
    json_array_insert_new(findings, 0, answer ? json_string(answer) : NULL);
    json_array_extend(findings, json_object_get(result, "findings"));
    json_object_set_new(result, "findings", findings);
    struct error error = {0};
    struct report report = {.files.folder = options->out, .title = title};
    search_report(&report, result);
    bool written = publish_report(options, &report, result, result, &error);
    report_finish(&report);
    if (options->json) {
        console_json(result);
    } else {
        search_print(result, stdout);
    }
    return !written                                        ? console_fail(&error)
           : json_is_null(json_object_get(result, "best")) ? EXIT_EXPECTATION_FAILED
                                                           : EXIT_SUCCESS;
}

int command_search(int argc, char **argv)
{
    struct request request = {.ranges = memory_allocate((size_t)argc, sizeof(char *))};
    const struct command_line line = {
        .argp =
            {own_options, parse_option, "FILE...",
             "Finds the values of the varied keys at which every `expect` holds and the goal is "
             "best, and checks them on fresh seeds.\v"
             "With several files, every point runs on each, and a figure is their geometric "
             "mean. If nothing passes, the exit status is 1.",
             NULL, NULL, NULL},
        .input = &request,
        .shared = OPTIONS_ALL,
        .arguments_min = 1,
        .arguments_max = SIZE_MAX,
    };
    struct options options = options_parse(&line, argc, argv);
    struct draft *drafts = memory_allocate(options.argument_count, sizeof *drafts);
    struct error error = {0};
    bool valid = true;
    for (size_t i = 0; valid && i < options.argument_count; i++) {
        valid = draft_read(&drafts[i], options.arguments[i], &error) &&
                options_apply(&options, &drafts[i], &error);
    }
    request.search.drafts = drafts;
    request.search.draft_count = options.argument_count;
    request.search.ranges = request.ranges;
    request.search.jobs = options.jobs;
    request.search.progress = console_progress;
    valid = valid && (!options.out || report_prepare(options.out, &error));
    json_t *result = valid ? search_run(&request.search, &error) : NULL;
    int status = result ? search_publish(&options, result, "Search", NULL) : console_fail(&error);
    json_decref(result);
    for (size_t i = 0; i < options.argument_count; i++) {
        draft_finish(&drafts[i]);
    }
    free(drafts);
    free(request.ranges);
    options_finish(&options);
    return status;
}
