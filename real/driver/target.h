/* Where a run's requests go and what they are made of. All its loads share one target. */
#pragma once

#include "base/memory.h"
#include "models/workload/population.h"
#include "real/driver/mongo.h"

#include <pthread.h>

struct target_collection {
    const char *database, *name, *namespace;
    const struct collection_spec *spec; /* as the scenario starts it */
    const struct documents *documents;
    struct source_cursor *source; /* NULL if the documents are generated */
};

struct target {
    const mongoc_uri_t *const *routers;
    size_t router_count;
    enum write_concern write_concern;
    const char *padding; /* as long as any document, and as anything by which one grows */
    int64_t start_ns;    /* of the first phase, by clock_ns(); the run's clock counts from here */
    struct target_collection *collections;
    struct population *populations;
    size_t collection_count;

    /* Guards the populations, the sources, and what the threads of a phase report. */
    pthread_mutex_t lock;
    pthread_cond_t ended; /* a load or a command has */
    int64_t endings;
};

/* With the lock held. */
void target_note_ending(struct target *target);

/* Returns at that time of clock_ns(), or once there have been more endings than `*seen`, which it
 * brings up to date. */
void target_await_ending(struct target *target, int64_t *seen, int64_t until_ns);
