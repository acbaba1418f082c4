/* Any dump of a config database is refused with a message, or makes a twin. The input is a JSON
 * object with a list of documents for each of the dump's files. */
#include "study/json/file.h"
#include "study/load/load.h"
#include "study/snapshot/twin.h"
#include "tests/fuzz/fuzz.h"

#include <unistd.h>

static void write_file(const json_t *dump, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "%s.json", name);
    unlink(path);
    const json_t *documents = json_object_get(dump, name);
    if (documents) {
        FILE *file = fopen(path, "we");
        require(file);
        for (size_t i = 0; i < json_array_size(documents); i++) {
            json_dumpf(json_array_get(documents, i), file, JSON_COMPACT | JSON_ENCODE_ANY);
            fputc('\n', file);
        }
        require(fclose(file) == 0);
    }
}

static void load_twin(struct snapshot *snapshot)
{
    struct error error = {0};
    struct draft twin = {.json = twin_json(snapshot), .file = "twin/" TWIN_SCENARIO};
    struct output output = {.folder = "twin"};
    struct loaded_scenario loaded = {0};
    twin_add_files(snapshot, twin.json, &output);
    require(output_commit(&output, &error));
    require(scenario_load(&twin, NULL, &loaded, &error) || error.kind == ERROR_INPUT);
    loaded_scenario_finish(&loaded);
    output_finish(&output);
    draft_finish(&twin);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    json_t *dump = json_loadb((const char *)bytes, size, 0, NULL);
    if (!dump) {
        return 0;
    }
    for (const struct config_reader *reader = config_readers; reader->name; reader++) {
        write_file(dump, reader->name);
    }
    write_file(dump, "sizes");
    json_decref(dump);
    struct error error = {0};
    struct snapshot snapshot;
    snapshot_init(&snapshot);
    if (snapshot_read_dump(&snapshot, ".", NULL, 0, &error) &&
        snapshot_complete(&snapshot, &error)) {
        if (size % 4 == 0) {
            snapshot_forget_values(&snapshot);
        }
        load_twin(&snapshot);
    } else {
        require(error.kind == ERROR_INPUT && error.message[0]);
    }
    snapshot_finish(&snapshot);
    return 0;
}
