/* libFuzzer harness: any text is refused with a message, or loads to a scenario that resolves to
 * itself. The text is a scenario; settings as for --set may follow, each after a zero byte.
 *
 *     CC=clang meson setup build-fuzz -Db_sanitize=address,undefined -Db_lundef=false \
 *         -Dc_args='-fsanitize=fuzzer-no-link -fno-sanitize-recover=all'
 *     ninja -C build-fuzz tests/study/scenario_fuzz
 *     mkdir build-fuzz/corpus && cp tests/study/everything.json build-fuzz/corpus
 *     build-fuzz/tests/study/scenario_fuzz build-fuzz/corpus -max_total_time=600 */
#include "study/json/file.h"
#include "study/load/load.h"
#include "study/sweep/sweep.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds)
{
    if (!holds) {
        abort();
    }
}

/* The readers of other files have harnesses of their own, and a made-up path could be any file. */
static bool names_a_file(const json_t *json)
{
    static const char *const keys[] = {"source", "log", "chunks", "indexes", "hardware", "base"};
    bool found = false;
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        const char *text = json_string_value(json_object_get(json, keys[i]));
        found |= text && strcmp(text, "default") != 0;
    }
    const char *key;
    size_t index;
    json_t *inner;
    json_object_foreach((json_t *)json, key, inner)
    {
        found |= names_a_file(inner);
    }
    json_array_foreach(json, index, inner)
    {
        found |= names_a_file(inner);
    }
    return found;
}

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
    char *first = made && !names_a_file(run.json) ? resolve(&run) : NULL;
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error = {0};
    const char *text = (const char *)data;
    size_t length = strnlen(text, size);
    struct draft draft = {.json = json_text_read(text, length, &error)};
    bool valid = json_is_object(draft.json);
    for (size_t at = length + 1; valid && at < size; at += length + 1) {
        char *setting = strndup(text + at, size - at);
        length = strlen(setting);
        valid = draft_apply(&draft, setting, &error);
        free(setting);
    }
    if (valid) {
        load_last_run(&draft);
    }
    draft_finish(&draft);
    return 0;
}
