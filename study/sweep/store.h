/* Keeps the finished runs of a sweep on the disk, so that they take no memory and outlive a crash.
 *
 * A run is three lines of JSON: the label of its sweep, a brief of the run, and the whole run. In a
 * folder it is the file runs/N.jsonl; without one, all runs go to a temporary file. */
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <pthread.h>
#include <sys/types.h>

struct store {
    const char *const *folders; /* runs are saved in the first, and looked for in all */
    size_t folder_count;
    json_t *label; /* `stamp`, `version`, `runs`, `parts`, `expect` */
    size_t run_count;
    size_t parts; /* the most that any run seen so far was split into */

    FILE *spool;
    off_t *offsets;
    pthread_mutex_t lock;
};

/* `*folder` may be NULL. Takes over the label. */
bool store_create(struct store *store, const char *const *folder, json_t *label,
                  struct error *error);
/* Opens the sweep that the lowest-numbered run in these folders belongs to. */
bool store_open(struct store *store, const char *const *folders, size_t folder_count,
                struct error *error);
void store_finish(struct store *store);

/* Threads may save at once. */
bool store_save(struct store *store, size_t run, json_t *result, struct error *error);

enum stored { STORED_NOTHING, STORED_OTHER_SWEEP, STORED_RUN };
enum stored store_check(struct store *store, size_t run);

enum store_line { STORE_BRIEF = 1, STORE_WHOLE };

/* One line of a saved run, without its newline, for the caller to free. NULL on failure. */
char *store_read(struct store *store, size_t run, enum store_line line, struct error *error);

/* The error for a saved run that cannot be used. */
bool store_damaged(const struct store *store, size_t run, struct error *error);
