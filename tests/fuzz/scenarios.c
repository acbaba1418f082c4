/* Any text is refused with a message, or loads to a scenario that resolves to itself. Settings as
 * for --set may follow it, each after a zero byte. The text is also read as a hardware profile. */
#include "study/hardware.h"
#include "study/json/file.h"
#include "study/load/load.h"
#include "study/sweep/sweep.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

/* The resolved scenario as text; NULL if it is refused. */
static char *resolve(const struct draft *draft)
{
    struct error error = {0};
    struct loaded_scenario loaded = {0};
    bool valid = scenario_load(draft, NULL, &loaded, &error);
    require(valid || (error.kind == ERROR_INPUT && error.message[0]));
    char *text = valid ? json_dumps(loaded.resolved, JSON_PRINT_FLAGS) : NULL;
    loaded_scenario_finish(&loaded);
    return text;
}

static void load_last_run(const struct draft *draft)
{
    struct error error = {0};
    struct sweep sweep;
    struct draft run = {0};
    bool made =
        sweep_init(&sweep, draft, &error) && sweep_draft(&sweep, sweep.run_count - 1, &run, &error);
    char *first = made && !may_hold_a_path(run.json) ? resolve(&run) : NULL;
    if (first) {
        struct draft again = {.json = json_loads(first, 0, NULL)};
        char *second = resolve(&again);
        require(second && strcmp(first, second) == 0);
        free(second);
        draft_finish(&again);
    }
    free(first);
    draft_finish(&run);
    sweep_finish(&sweep);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct error error = {0};
    const char *text = (const char *)bytes;
    size_t length = strnlen(text, size);
    struct draft draft = {.json = json_text_read(text, length, &error)};
    bool valid = json_is_object(draft.json);
    if (valid && !may_hold_a_path(draft.json)) {
        require(hardware_load(draft.json, NULL, &(struct hardware){0}, &error) ||
                error.kind == ERROR_INPUT);
        error = (struct error){0};
    }
    for (size_t at = length + 1; valid && at < size; at += length + 1) {
        char *setting = strndup(text + at, size - at);
        length = strlen(setting);
        valid = !strchr(setting, '/') && draft_apply(&draft, setting, &error);
        free(setting);
    }
    if (valid) {
        load_last_run(&draft);
    }
    draft_finish(&draft);
    return 0;
}
