#include "study/sweep/store.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/output.h"
#include "study/expect.h"
#include "study/json/file.h"
#include "study/result_json.h"
#include "study/sweep/sweep.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define RUN_NAME "runs/%zu.jsonl"

static size_t label_count(const json_t *label, const char *key)
{
    return (size_t)json_integer_value(json_object_get(label, key));
}

static bool spool_failed(struct error *error)
{
    return error_system(
        error, "cannot keep the runs in a temporary file: %s; make room in /tmp, or use --out",
        strerror(errno));
}

bool store_create(struct store *store, const char *const *folder, json_t *label,
                  struct error *error)
{
    *store = (struct store){.folders = folder,
                            .folder_count = *folder != NULL,
                            .label = label,
                            .run_count = label_count(label, "runs"),
                            .lock = PTHREAD_MUTEX_INITIALIZER};
    if (*folder) {
        return true;
    }
    store->offsets = memory_allocate(store->run_count, sizeof *store->offsets);
    store->spool = tmpfile();
    return store->spool || spool_failed(error);
}

void store_finish(struct store *store)
{
    if (store->spool) {
        fclose(store->spool);
    }
    free(store->offsets);
    json_decref(store->label);
}

static bool spool_run(struct store *store, size_t run, const char *text, size_t size,
                      struct error *error)
{
    pthread_mutex_lock(&store->lock);
    store->offsets[run] = ftello(store->spool);
    bool written = (fwrite(text, 1, size, store->spool) == size && fflush(store->spool) == 0) ||
                   spool_failed(error);
    pthread_mutex_unlock(&store->lock);
    return written;
}

bool store_save(struct store *store, size_t run, json_t *result, struct error *error)
{
    json_t *brief = json_copy(result);
    result_json_trim(brief);
    if (run > 0) {
        json_object_del(brief, "scenario");
    }
    char *text;
    size_t size;
    FILE *out = memory_checked(open_memstream(&text, &size));
    json_write_line(store->label, out);
    json_write_line(brief, out);
    json_write_line(result, out);
    json_decref(brief);
    bool complete = !ferror(out);
    memory_checked(fclose(out) == 0 && complete ? text : NULL);

    char name[32];
    snprintf(name, sizeof name, RUN_NAME, run);
    bool saved = store->spool ? spool_run(store, run, text, size, error)
                              : output_write(store->folders[0], name, text, size, error);
    free(text);
    return saved;
}

/* NULL unless it is there up to its newline. */
static char *read_line(FILE *file, int skipped)
{
    char *text = NULL;
    size_t capacity = 0;
    ssize_t length = 0;
    for (int i = 0; i <= skipped; i++) {
        length = getline(&text, &capacity, file);
    }
    if (length <= 0 || text[length - 1] != '\n') {
        free(text);
        return NULL;
    }
    text[length - 1] = '\0';
    return text;
}

/* NULL if the folder has no such run. Otherwise `file` is open, at the brief. */
static json_t *read_label(const char *folder, size_t run, FILE **file)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" RUN_NAME, folder, run);
    *file = fopen(path, "re");
    char *text = *file ? read_line(*file, 0) : NULL;
    json_t *label = text ? json_loads(text, 0, NULL) : NULL;
    free(text);
    if (*file && !label) {
        fclose(*file);
    }
    return label;
}

/* With STORED_RUN, `file` is open, at the brief. */
static enum stored find_run(struct store *store, size_t run, FILE **file)
{
    enum stored found = STORED_NOTHING;
    for (size_t i = 0; i < store->folder_count && found != STORED_RUN; i++) {
        json_t *label = read_label(store->folders[i], run, file);
        if (!label) {
            continue;
        }
        found = json_equal(json_object_get(label, "stamp"), json_object_get(store->label, "stamp"))
                    ? STORED_RUN
                    : STORED_OTHER_SWEEP;
        if (found == STORED_RUN) {
            store->parts =
                (size_t)max64((int64_t)store->parts, (int64_t)label_count(label, "parts"));
        } else {
            fclose(*file);
        }
        json_decref(label);
    }
    return found;
}

enum stored store_check(struct store *store, size_t run)
{
    FILE *file;
    enum stored found = find_run(store, run, &file);
    if (found == STORED_RUN) {
        fclose(file);
    }
    return found;
}

char *store_read(struct store *store, size_t run, enum store_line line, struct error *error)
{
    char *text = NULL;
    FILE *file;
    if (store->spool) {
        text = fseeko(store->spool, store->offsets[run], SEEK_SET) == 0
                   ? read_line(store->spool, (int)line)
                   : NULL;
    } else if (find_run(store, run, &file) == STORED_RUN) {
        text = read_line(file, (int)line - 1);
        fclose(file);
    }
    if (!text) {
        store_damaged(store, run, error);
    }
    return text;
}

bool store_damaged(const struct store *store, size_t run, struct error *error)
{
    if (store->spool) {
        return spool_failed(error);
    }
    error_input(error,
                RUN_NAME
                " is damaged, or another sweep has replaced it; delete it and run the sweep again",
                run);
    return error_in_file(error, store->folders[0]);
}

bool store_open(struct store *store, const char *const *folders, size_t folder_count,
                struct error *error)
{
    *store = (struct store){.folders = folders, .folder_count = folder_count, .parts = 1};
    for (size_t run = 0; run < SWEEP_RUNS_MAX && !store->label; run++) {
        for (size_t i = 0; i < folder_count && !store->label; i++) {
            FILE *file;
            store->label = read_label(folders[i], run, &file);
            if (store->label) {
                fclose(file);
            }
        }
    }
    store->run_count = label_count(store->label, "runs");
    if (store->run_count == 0 || store->run_count > SWEEP_RUNS_MAX ||
        !expect_load(json_object_get(store->label, "expect"), error)) {
        error_input(error, "no runs are saved here; name the folder that `shardsim run --part I/N "
                           "--out DIR` wrote");
        return error_in_file(error, folders[0]);
    }
    return true;
}
