#include "base/numbers.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/real_cluster.h"
#include "real/driver/interrupt.h"
#include "real/snapshot/live.h"
#include "report/diagnosis.h"
#include "study/json/file.h"
#include "study/snapshot/diagnosis.h"

#include <stdlib.h>
#include <sys/stat.h>

enum {
    KEY_URI = 0x2000,
    KEY_SAMPLE,
    KEY_FIELDS,
    KEY_WATCH,
    KEY_SIZES,
    KEY_MONGODB,
    KEY_QUERIES,
    KEY_NO_VALUES,
};
enum { USUAL_SAMPLE = 10000, SAMPLE_MAX = 1000000 };
#define USUAL_WATCH_NS (5 * SECOND_NS)

struct request {
    struct live_request live;
    char *hidden_uri;
    const char **fields;
    size_t field_count, field_capacity;
    const char *live_option; /* the last that only --uri takes */
    char **size_files;
    size_t size_file_count, size_file_capacity;
    const char *out, *release, *log;
    bool no_values;
};

static const struct argp_option own_options[] = {
    {"out", 'o', "DIR", 0, "Write the twin, the diagnosis and the cures' scenarios to DIR", 0},
    {"uri", KEY_URI, "URI", 0, "Read the cluster of this mongos; - reads URI from standard input",
     0},
    {"sample", KEY_SAMPLE, "N", 0,
     "With --uri: sample at most N documents of a collection; 0 reads none (default: 10000)", 0},
    {"fields", KEY_FIELDS, "A,B", 0,
     "With --uri: sample these fields too, besides those of keys and indexes", 0},
    {"watch", KEY_WATCH, "TIME", 0,
     "With --uri: measure rates for this long; 0s measures none (default: 5s)", 0},
    {"sizes", KEY_SIZES, "FILE", 0,
     "With a dump: the output of $shardedDataDistribution or $collStats; repeatable (default: "
     "DUMP/sizes.json)",
     0},
    {"mongodb", KEY_MONGODB, "RELEASE", 0, "With a dump: the cluster's release, such as 7.0", 0},
    {"queries", KEY_QUERIES, "LOG", 0, "Look for a hot range in this log of real operations", 0},
    {"no-values", KEY_NO_VALUES, NULL, 0,
     "Leave every key value out, so that the twin can be shared", 0},
    {0},
};

static void read_release(struct request *request, const char *text, const struct argp_state *state)
{
    for (const struct release *release = releases; release->name; release++) {
        size_t length = strlen(release->name);
        if (!strncmp(text, release->name, length) && (!text[length] || text[length] == '.')) {
            request->release = release->name;
            return;
        }
    }
    argp_error(state, "--mongodb takes a release, such as 7.0");
}

static void read_fields(struct request *request, char *text, const struct argp_state *state)
{
    for (char *name; (name = strsep(&text, ","));) {
        name += strspn(name, " ");
        if (!*name || strchr(name, '$')) {
            argp_error(state,
                       "--fields takes names with commas between them, such as user,address.city");
        }
        *APPEND(request, fields, field) = name;
    }
    request->live.fields = request->fields;
    request->live.field_count = request->field_count;
}

static int64_t read_duration(const char *text, const struct argp_state *state)
{
    long double ns = options_quantity(state, "--watch", text, &quantity_ns);
    if (ns > DAY_NS) {
        argp_error(state, "--watch takes a duration of up to a day, such as 10min");
    }
    return (int64_t)ns;
}

static error_t parse(int key, char *text, struct argp_state *state)
{
    struct request *request = state->input;
    switch (key) {
    case 'o':
        request->out = text;
        break;
    case KEY_URI:
        request->live.uri = uri_option(&request->hidden_uri, text, state);
        break;
    case KEY_SAMPLE:
        request->live.sample_size = options_count(state, "--sample", text, 0, SAMPLE_MAX);
        request->live_option = "--sample";
        break;
    case KEY_FIELDS:
        read_fields(request, text, state);
        request->live_option = "--fields";
        break;
    case KEY_WATCH:
        request->live.watch_ns = read_duration(text, state);
        request->live_option = "--watch";
        break;
    case KEY_SIZES:
        *APPEND(request, size_files, size_file) = text;
        break;
    case KEY_MONGODB:
        read_release(request, text, state);
        break;
    case KEY_QUERIES:
        request->log = text;
        break;
    case KEY_NO_VALUES:
        request->no_values = true;
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static bool check_request(const struct request *request, const struct options *options,
                          struct error *error)
{
    if (!request->live.uri == !options->argument_count ||
        (request->hidden_uri && !request->live.uri)) {
        return error_input(error, "snapshot takes either --uri URI or the folder of a dump");
    }
    if (request->live.uri ? request->size_file_count || request->release
                          : request->live_option != NULL) {
        return error_input(error, "%s goes with %s",
                           !request->live.uri ? request->live_option
                           : request->release ? "--mongodb"
                                              : "--sizes",
                           request->live.uri ? "a dump" : "--uri");
    }
    if (request->field_count && (request->no_values || !request->live.sample_size)) {
        return error_input(error,
                           "--fields names what to sample, but with %s the twin has no samples",
                           request->no_values ? "--no-values" : "--sample 0");
    }
    if (!request->out) {
        return error_input(error, "snapshot writes a twin; say where, as in --out twin");
    }
    return !request->log || !request->no_values ||
           error_input(error, "a log is matched to the chunks by its key values; give --queries or "
                              "--no-values, but not both");
}

static bool read_cluster(const struct request *request, const struct options *options,
                         struct snapshot *snapshot, struct error *error)
{
    bool ok;
    if (request->live.uri) {
        interrupt_catch();
        ok = snapshot_read_live(snapshot, &request->live, error);
        interrupt_release();
    } else {
        ok = snapshot_read_dump(snapshot, options->arguments[0], request->size_files,
                                request->size_file_count, error);
    }
    snapshot->version = request->release ? request->release : snapshot->version;
    ok = ok && snapshot_complete(snapshot, error);
    if (ok && request->no_values) {
        snapshot_forget_values(snapshot);
    }
    return ok;
}

static bool adjust(const void *options, struct draft *twin, struct error *error)
{
    return options_apply(options, twin, error);
}

int command_snapshot(int argc, char **argv)
{
    struct request request = {
        .live = {.sample_size = USUAL_SAMPLE,
                 .watch_ns = USUAL_WATCH_NS,
                 .progress = console_reading},
        .hidden_uri = hide_uri(argc, argv),
    };
    const struct command_line line = {
        .argp =
            {.options = own_options,
             .parser = parse,
             .args_doc = "--uri URI --out DIR\nDUMP --out DIR",
             .doc =
                 "Writes a scenario that is the twin of a real cluster, and says why the cluster "
                 "is uneven and what would cure that. DUMP is the folder that `mongodump --db "
                 "config` makes."},
        .input = &request,
        .shared = OPTIONS_JSON | OPTIONS_SET,
        .arguments_max = 1,
    };
    struct options options = options_parse(&line, argc, argv);
    umask(S_IRWXG | S_IRWXO); /* the files hold users' keys */
    struct error error = {0};
    struct snapshot snapshot;
    snapshot_init(&snapshot);
    json_t *diagnosis = NULL;
    bool ok = check_request(&request, &options, &error) && diagnosis_prepare(request.out, &error) &&
              read_cluster(&request, &options, &snapshot, &error) &&
              (diagnosis = diagnose(&(struct diagnosis_request){&snapshot, request.out, request.log,
                                                                adjust, &options, console_progress},
                                    &error));
    console_progress_end();
    if (ok && options.json) {
        console_json(diagnosis);
    } else if (ok) {
        diagnosis_print(diagnosis, stdout);
    }
    json_decref(diagnosis);
    snapshot_finish(&snapshot);
    free(request.size_files);
    free(request.fields);
    free(request.hidden_uri);
    options_finish(&options);
    return ok ? EXIT_SUCCESS : fail_or_resignal(&error);
}
