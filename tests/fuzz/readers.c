/* Gives one file to every reader of users' exports, logs, traces and catalogs. */
#include "data/catalog/census.h"
#include "data/catalog/chunks.h"
#include "data/catalog/metadata.h"
#include "data/formats/shell.h"
#include "data/logs/query_log.h"
#include "data/source.h"
#include "data/traces/trace.h"
#include "models/workload/replay.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static const struct key_field key_fields[] = {{"customer", false}, {"_id", true}};

static void check_field(const struct field *field, int64_t bound)
{
    for (int64_t document = 0; document < bound; document += 1 + document / 2) {
        uint64_t code;
        int64_t hash;
        field->type->codes(field, &document, 1, &code);
        field_hashes(field, &code, 1, &hash);
        struct field_scratch scratch[2];
        struct value low = field->type->value(field, code - (code > 0), &scratch[0]);
        struct value high = field->type->value(field, code, &scratch[1]);
        double share = field->type->share(field, code, code, bound);
        if (code >= field->code_count || value_compare(&low, &high) > 0 || !(share >= 0)) {
            abort();
        }
    }
}

static void play(const struct replay *log, const struct documents *documents)
{
    bool has_customer = documents_field(documents, "customer");
    size_t release_count = 1;
    while (releases[release_count].name) {
        release_count++;
    }
    struct scenario scenario = {.cluster.release = &releases[(size_t)log->total % release_count]};
    struct collection_spec collection = {
        .shard_key = {key_fields + !has_customer, 1 + has_customer, false}};
    struct shard_key key;
    shard_key_init(&key, &scenario, &collection, documents);
    struct replay_player *player =
        replay_player_create(log, &scenario, &collection, documents, &key);
    for (size_t i = 0; i < log->operation_count; i++) {
        replay_player_operation(player, (int64_t)i, 1000, &(struct operation){0});
    }
    replay_player_destroy(player);
    shard_key_finish(&key);
}

static void read_source(const char *path, const struct replay *log, struct arena *arena)
{
    static const char *const fields[] = {"customer", "a", "a.b", "store", "placed", "ns"};
    struct error error;
    struct source *source = source_open(path, fields, sizeof fields / sizeof *fields, &error);
    if (!source) {
        return;
    }
    source_survey(path, arena, &(size_t){0}, &error);
    struct source_setting setting = {.bound = 100000,
                                     .expected = 100000,
                                     .existing = 777,
                                     .logs = &log,
                                     .log_count = log != NULL,
                                     .part = source_summarize(source).mean_size_bytes % 4};
    const struct documents *documents = source_grow(source, &setting, arena).documents;
    for (size_t i = 0; i < documents->field_count; i++) {
        source_check_field(source, documents->fields[i]->name, FIELD_IN_KEY, true, &error);
        check_field(documents->fields[i], 100000);
    }
    if (log) {
        play(log, documents);
    }
    source_close(source);
}

/* A text log is no export, so it is played on documents of our own. */
static void play_on_customers(const struct replay *log, struct arena *arena)
{
    static const struct value customers[] = {{.type = VALUE_INTEGER, .integer = 1},
                                             {.type = VALUE_INTEGER, .integer = 40},
                                             {.type = VALUE_STRING, .length = 2, .bytes = "C1"}};
    struct source_keys keys = {"customer", customers, NULL, 3, 256};
    struct source *source = source_of_keys("customers", &keys, &keys.field, 1);
    struct source_setting setting = {.bound = 1000, .expected = 1000, .logs = &log, .log_count = 1};
    play(log, source_grow(source, &setting, arena).documents);
    source_close(source);
}

static void read_trace(const char *path, struct trace_layout layout, struct arena *arena)
{
    const struct trace *trace = trace_read(path, &layout, arena, &(struct error){0});
    if (trace) {
        struct source_keys keys = {"_id", trace->keys, trace->sizes, trace->key_count, 256};
        struct source *source = source_of_keys(path, &keys, NULL, 0);
        play(&trace->replay, source_documents(source, 1000, arena));
        source_close(source);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    int file = memfd_create("input", 0);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    if (write(file, bytes, size) != (ssize_t)size) {
        abort();
    }
    struct arena arena = {0};
    struct error error;
    const struct replay *log = query_log_read(path, NULL, NULL, &arena, &error);
    read_source(path, log, &arena);
    if (log) {
        play_on_customers(log, &arena);
    }
    read_trace(path,
               (struct trace_layout){{{.heading = "key"}, {.heading = "time"}}, .field = "_id"},
               &arena);
    read_trace(path,
               (struct trace_layout){{{.number = 2}, {.number = 1}, {.number = 3}, {.number = 4}},
                                     .field = "_id"},
               &arena);
    catalog_read_chunks_of(path, NULL, &(struct key_pattern){key_fields, 1, false}, &arena,
                           &(struct exported_chunks){0}, &error);
    census_file_read(path, &arena, &error);
    catalog_read_indexes(path, &arena, &(struct exported_indexes){0}, &error);
    bson_t document = BSON_INITIALIZER;
    shell_read_document((const char *)bytes, size, SHELL_LOGGED, &document);
    bson_destroy(&document);
    arena_finish(&arena);
    close(file);
    return 0;
}
