#include "cli/commands.h"
#include "cli/options.h"
#include "study/describe/describe.h"
#include "study/json/file.h"

#include <stdlib.h>

enum { KEY_MARKDOWN = 0x100 };

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    (void)text;
    if (key != KEY_MARKDOWN) {
        return ARGP_ERR_UNKNOWN;
    }
    *(bool *)state->input = true;
    return 0;
}

int command_schema(int argc, char **argv)
{
    static const struct argp_option own[] = {
        {"markdown", KEY_MARKDOWN, NULL, 0, "Print a reference page of every key instead", 0},
        {0},
    };
    bool markdown = false;
    const struct command_line line = {
        .argp = {.options = own,
                 .parser = parse_option,
                 .doc = "Prints the JSON Schema of scenarios. Save it, and name it in a scenario's "
                        "\"$schema\" for an editor to complete and check keys."},
        .input = &markdown,
        .shared = OPTIONS_JSON,
    };
    struct options options = options_parse(&line, argc, argv);
    if (markdown) {
        describe_reference(stdout);
    } else {
        json_t *schema = describe_schema();
        json_dumpf(schema, stdout, JSON_PRINT_FLAGS | JSON_INDENT(2));
        putchar('\n');
        json_decref(schema);
    }
    options_finish(&options);
    return EXIT_SUCCESS;
}
