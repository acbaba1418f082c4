#include "study/advise/advise.h"
#include "base/numbers.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/publish.h"
#include "report/advice.h"
#include "study/advise/present.h"
#include "study/json/file.h"

#include <stdlib.h>
#include <strings.h>

enum { USUAL_SHARDS = 3 };
enum { REPORT_SEEDS = 3 }; /* for the confidence intervals on the page */

enum {
    KEY_QUERIES = 0x100,
    KEY_NAMESPACE,
    KEY_KEY,
    KEY_ONLY,
    KEY_SHARDS,
    KEY_SIZE,
    KEY_LOADED,
    KEY_FULL_SCALE,
    KEY_INDEXES,
    KEY_UNIQUE,
    KEY_DOCUMENTS,
};

struct request {
    struct advise_request advice;
    const char *documents;
};

static const struct argp_option own_options[] = {
    {"queries", KEY_QUERIES, "LOG", 0,
     "A server's log, or an export of system.profile or of sampled queries", 0},
    {"namespace", KEY_NAMESPACE, "DB.COLLECTION", 0,
     "The collection, if the log or the twin has several", 0},
    {"key", KEY_KEY, "JSON", 0, "Try this key too, such as '{\"user\": \"hashed\"}'; repeatable",
     0},
    {"only", KEY_ONLY, NULL, 0, "Propose no keys besides those given", 0},
    {"shards", KEY_SHARDS, "N", 0, "How many shards (default: a twin's, or 3)", 0},
    {"size", KEY_SIZE, "SIZE", 0,
     "Grow the collection to this size, such as 500GiB (default: 64 chunks on each shard)", 0},
    {"loaded", KEY_LOADED, "SIZE", 0,
     "How much it holds when it is sharded; 0B for nothing (default: try both empty and full)", 0},
    {"full-scale", KEY_FULL_SCALE, NULL, 0, "Simulate every document, not a scale model", 0},
    {"indexes", KEY_INDEXES, "FILE", 0,
     "Indexes and options: a dump's metadata.json (default: the one beside a .bson file), or a "
     "saved getIndexes()",
     0},
    {"unique", KEY_UNIQUE, "JSON", 0, "A unique index, such as '{\"email\": 1}'; repeatable", 0},
    {"documents", KEY_DOCUMENTS, "FILE", 0, "For a twin: an export to use in place of its sample",
     0},
    {0},
};

static void add_pattern(struct argp_state *state, const char *option, const char *text,
                        bool may_descend, json_t *list)
{
    json_t *pattern = json_from_setting(text);
    bool valid = json_object_size(pattern) > 0 && json_object_size(pattern) <= KEY_FIELDS_MAX;
    json_array_append_new(list, pattern);
    const char *name;
    const json_t *order;
    json_object_foreach(pattern, name, order)
    {
        double direction = json_number_value(order);
        valid &= direction == 1 || (direction == -1 && may_descend) ||
                 (json_is_string(order) && !strcasecmp(json_string_value(order), "hashed"));
    }
    if (!valid) {
        argp_error(state,
                   "%s takes JSON with quoted names, each with 1 or \"hashed\", like "
                   "'{\"user\": 1, \"at\": 1}'; not %s",
                   option, text);
    }
}

static int64_t parse_size(struct argp_state *state, const char *option, const char *text,
                          bool may_be_zero)
{
    long double bytes = options_quantity(state, option, text, &quantity_bytes);
    if (bytes < (may_be_zero ? 0 : MIB) || bytes > 1024 * TIB) {
        argp_error(state, "%s: give from %s to 1024TiB", option, may_be_zero ? "0B" : "1MiB");
    }
    return (int64_t)bytes;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct request *whole = state->input;
    struct advise_request *request = &whole->advice;
    switch (key) {
    case KEY_QUERIES:
        request->log_path = text;
        break;
    case KEY_NAMESPACE:
        request->namespace = text;
        break;
    case KEY_KEY:
        add_pattern(state, "--key", text, false, request->keys);
        break;
    case KEY_ONLY:
        request->only_given_keys = true;
        break;
    case KEY_SHARDS:
        request->shards = options_count(state, "--shards", text, 2, SHARDS_MAX);
        break;
    case KEY_SIZE:
        request->size_bytes = parse_size(state, "--size", text, false);
        break;
    case KEY_LOADED:
        request->loaded_bytes = parse_size(state, "--loaded", text, true);
        break;
    case ARGP_KEY_END:
        if (request->size_bytes && request->loaded_bytes > request->size_bytes) {
            argp_error(state, "--loaded is more than --size, to which the collection grows");
        }
        break;
    case KEY_FULL_SCALE:
        request->full_scale = true;
        break;
    case KEY_INDEXES:
        request->indexes_path = text;
        break;
    case KEY_UNIQUE:
        add_pattern(state, "--unique", text, true, request->unique_indexes);
        break;
    case KEY_DOCUMENTS:
        whole->documents = text;
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static bool adjust(const void *options, struct draft *draft, struct error *error)
{
    return options_apply(options, draft, error);
}

static bool publish(const struct options *options, const json_t *advice, struct error *error)
{
    console_progress_end();
    if (options->json) {
        console_json(advice);
    } else {
        advice_print(advice, stdout);
        fflush(stdout);
    }
    struct report report = {0};
    if (options->out) {
        advice_add_to_report(advice, &report);
    }
    bool published = publish_report(options, &report, advice, advice, error);
    report_finish(&report);
    return published;
}

static json_t *ask(struct request *request, struct error *error)
{
    struct advise_request *advice = &request->advice;
    bool is_twin = path_is_twin(advice->data_path);
    if (is_twin ? advice->loaded_bytes != LOADED_UNKNOWN : request->documents != NULL) {
        error_input(error, is_twin ? "a twin knows what the collection holds; remove --loaded"
                                   : "--documents goes with a twin; name the export alone");
        return NULL;
    }
    if (is_twin) {
        return advise_on_twin(*advice, request->documents, error);
    }
    advice->shards = advice->shards ? advice->shards : USUAL_SHARDS;
    return advise(advice, error);
}

int command_advise(int argc, char **argv)
{
    struct request request = {.advice = {.keys = json_array(),
                                         .unique_indexes = json_array(),
                                         .loaded_bytes = LOADED_UNKNOWN,
                                         .adjust = adjust,
                                         .progress = console_progress}};
    const struct command_line line = {
        .argp = {.options = own_options,
                 .parser = parse_option,
                 .args_doc = "DATA",
                 .doc = "Ranks shard keys for the documents in DATA: mongoexport's JSON or CSV, or "
                        "mongodump's .bson or folder, each perhaps gzipped; - is standard input. "
                        "DATA may also be the folder that `snapshot` wrote: keys are then compared "
                        "with the present one, and each change is priced."},
        .input = &request,
        .shared = OPTIONS_ALL,
        .arguments_min = 1,
        .arguments_max = 1,
    };
    struct options options = options_parse(&line, argc, argv);
    request.advice.data_path = options.arguments[0];
    request.advice.jobs = options.jobs;
    request.advice.seeds = options.out ? REPORT_SEEDS : 1;
    request.advice.context = &options;

    struct error error = {0};
    json_t *advice = NULL;
    bool ok = (!options.out || report_prepare(options.out, &error)) &&
              (advice = ask(&request, &error)) && publish(&options, advice, &error);
    json_decref(advice);
    json_decref(request.advice.keys);
    json_decref(request.advice.unique_indexes);
    options_finish(&options);
    return ok ? EXIT_SUCCESS : console_fail(&error);
}
