/* A command that works on the shards, and records its steps on the config servers. Its struct
 * begins with a `struct procedure`, and each of its steps is given that whole struct. */
#pragma once

#include "models/jobs/command.h"
#include "models/jobs/stage.h"

struct procedure;

/* Any of these may be NULL. */
struct procedure_type {
    /* Is told when the next step will come, so that it can keep shards closed until then. */
    void (*hold)(void *procedure, int64_t until_ns);
    /* Why the procedure must give up before its next step; NULL if it need not. */
    const char *(*obstacle)(void *procedure);
    job_step *release; /* lets go of the cluster when the command ends, however it ends */
    job_step *finish;  /* frees its memory, also if the run ends first */
};

struct procedure {
    struct job job;
    const struct procedure_type *type;
    struct command *command;
    int64_t started_ns;
    struct stage stage;
    struct workspace workspace;
    job_step *step, *after; /* the next one, and the one that follows a stage or a record */
    int64_t recorded_chunks;
};

void *procedure_create(struct command *command, const struct procedure_type *type, size_t size);

/* Whether a procedure of this type is running. */
bool procedure_runs(const struct cluster *cluster, const struct procedure_type *type);

void procedure_then(struct procedure *procedure, job_step *step, int64_t at_ns);

/* Works through the procedure's stage. It gives up if that fills a disk. */
void procedure_work(struct procedure *procedure, job_step *after);

/* Records a new state, with so many chunks, once the config servers have a majority. */
void procedure_record(struct procedure *procedure, int64_t chunks, job_step *after);

/* Another command holds a collection's lock. Tries the step again later, or gives up. */
void procedure_await_lock(struct procedure *procedure, job_step *step);

/* Drops its files from the shards, and notes their size in the command's figures. */
void procedure_drop_workspace(struct procedure *procedure);

/* These end the command and free the procedure. */
void procedure_end(void *job);
PRINTF_LIKE(2) void procedure_refuse(struct procedure *procedure, const char *format, ...);

/* Refuses if the shard is being removed, and returns whether it did. */
bool procedure_refuse_draining(struct procedure *procedure, int32_t recipient);
