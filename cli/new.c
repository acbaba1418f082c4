#include "base/embedded.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/options.h"
#include "report/reading.h"
#include "report/table.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ENDING ".json"

extern const struct embedded_file example_scenarios[];

static void list_examples(void)
{
    struct table table = {0};
    table_row(&table, "Example", "Shows", NULL);
    for (const struct embedded_file *example = example_scenarios; example->name; example++) {
        json_t *scenario = json_loads(example->text, 0, NULL);
        const char *description = read_text(scenario, "description");
        const char *stop = strstr(description, ". ");
        table_row(&table, NULL);
        table_cell(&table, "%.*s", (int)(strlen(example->name) - strlen(ENDING)), example->name);
        table_cell(&table, "%.*s", stop ? (int)(stop + 1 - description) : -1, description);
        json_decref(scenario);
    }
    table_print(&table, stdout);
    table_finish(&table);
    puts("\nStart from one with `shardsim new EXAMPLE [FILE]`.");
}

static bool copy_example(const struct embedded_file *example, const char *path, struct error *error)
{
    FILE *file = fopen(path, "wx");
    if (!file && errno == EEXIST) {
        error_input(error, "this file exists already; give another name after the example's");
        return error_in_file(error, path);
    }
    if (file) {
        bool written = fputs(example->text, file) >= 0;
        if (fclose(file) == 0 && written) {
            return true;
        }
    }
    error_system(error, "cannot write: %s", strerror(errno));
    if (file) {
        unlink(path);
    }
    return error_in_file(error, path);
}

static bool start_scenario(const char *name, const char *path, struct error *error)
{
    struct arena arena = {0};
    const struct embedded_file *example =
        embedded_find(example_scenarios, arena_format(&arena, "%s" ENDING, name));
    arena_finish(&arena);
    if (!example) {
        return error_input(error, "there is no example \"%s\"; `shardsim new` lists them", name);
    }
    path = path ? path : example->name;
    if (!copy_example(example, path, error)) {
        return false;
    }
    console_note("wrote %s; simulate it with `shardsim run %s`", path, path);
    return true;
}

static bool is_file_name(const char *argument)
{
    const char *dot = strrchr(argument, '.');
    return dot && strcmp(dot, ENDING) == 0;
}

int command_new(int argc, char **argv)
{
    static const struct command_line line = {
        .argp = {.args_doc = "[EXAMPLE [FILE]]\nFILE.json",
                 .doc = "Start a scenario from an example, in FILE or else in EXAMPLE.json. Given "
                        "only a file, start from the example `first`. Given nothing, list the "
                        "examples. No file is ever overwritten."},
        .arguments_max = 2,
    };
    struct options options = options_parse(&line, argc, argv);
    char **arguments = options.arguments;
    struct error error = {0};
    bool ok = true;
    if (options.argument_count == 0) {
        list_examples();
    } else if (options.argument_count == 1 && is_file_name(arguments[0])) {
        ok = start_scenario("first", arguments[0], &error);
    } else {
        ok = start_scenario(arguments[0], options.argument_count > 1 ? arguments[1] : NULL, &error);
    }
    options_finish(&options);
    return ok ? EXIT_SUCCESS : console_fail(&error);
}
