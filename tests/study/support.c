#include "tests/study/support.h"

#include <stdlib.h>
#include <string.h>

static const char small[] = "{\"collection\": {\"shard_key\": {\"user\": 1}, \"fields\": {"
                            "  \"user\": {\"generator\": \"uniform\", \"values\": 100},"
                            "  \"day\": {\"generator\": \"sequence\", \"type\": \"date\"}}},"
                            " \"phases\": [{\"do\": \"insert\", \"documents\": 1000}]}";

bool load_changed(const char *settings, struct loaded_scenario *loaded, struct error *error)
{
    *loaded = (struct loaded_scenario){0};
    struct draft draft = {.json = json_loads(small, 0, NULL), .file = "small.json"};
    char *list = memory_checked(strdup(settings));
    bool valid = true;
    for (char *rest = list; valid && rest && *rest;) {
        valid = draft_apply(&draft, strsep(&rest, ";"), error);
    }
    valid = valid && scenario_load(&draft, NULL, loaded, error);
    free(list);
    draft_finish(&draft);
    return valid;
}
