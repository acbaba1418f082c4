#include "models/jobs/procedure.h"

#include "base/format.h"

#include <stdarg.h>
#include <stdio.h>

#define LOCK_PATIENCE_NS (5 * MINUTE_NS)
#define LOCK_POLL_NS (100 * MILLISECOND_NS)

static void finish(void *job)
{
    struct procedure *procedure = job;
    if (procedure->type->finish) {
        procedure->type->finish(procedure);
    }
    stage_finish(&procedure->stage);
    workspace_finish(&procedure->workspace);
}

void *procedure_create(struct command *command, const struct procedure_type *type, size_t size)
{
    struct procedure *procedure = job_create(command->cluster, size);
    procedure->job.finish = finish;
    procedure->type = type;
    procedure->command = command;
    procedure->started_ns = command->cluster->sim.now_ns;
    workspace_init(&procedure->workspace, command->cluster);
    catalog_take_stock(command->catalog); /* so that the disks show what they hold */
    return procedure;
}

bool procedure_runs(const struct cluster *cluster, const struct procedure_type *type)
{
    for (const struct job *job = cluster->jobs; job; job = job->next) {
        if (job->finish == finish && ((const struct procedure *)job)->type == type) {
            return true;
        }
    }
    return false;
}

static void refuse_for_disk(struct procedure *procedure)
{
    int32_t shard = procedure->workspace.full_shard;
    procedure_refuse(procedure,
                     "%s's disk of %s filled when it had written %s; give it a larger one",
                     shard_name(&procedure->job.cluster->scenario->cluster, shard),
                     format_bytes(procedure->job.cluster->shards[shard].hardware->disk_bytes).text,
                     format_bytes(procedure->workspace.bytes[shard]).text);
}

static void take_step(void *job)
{
    struct procedure *procedure = job;
    const char *obstacle = procedure->type->obstacle ? procedure->type->obstacle(procedure) : NULL;
    if (procedure->workspace.full_shard >= 0) {
        refuse_for_disk(procedure);
    } else if (obstacle) {
        procedure_refuse(procedure, "%s", obstacle);
    } else {
        procedure->step(procedure);
    }
}

void procedure_then(struct procedure *procedure, job_step *step, int64_t at_ns)
{
    if (procedure->type->hold) {
        procedure->type->hold(procedure, at_ns);
    }
    procedure->step = step;
    job_then(&procedure->job, take_step, at_ns);
}

static void work(void *job)
{
    struct procedure *procedure = job;
    if (stage_is_done(&procedure->stage)) {
        procedure->after(procedure);
    } else {
        procedure_then(
            procedure, work,
            stage_advance(&procedure->stage, procedure->job.cluster, &procedure->workspace));
    }
}

void procedure_work(struct procedure *procedure, job_step *after)
{
    procedure->after = after;
    work(procedure);
}

/* The shards must hear of each state and confirm it, which takes what a migration's bookkeeping
 * does. */
static void record(void *job)
{
    struct procedure *procedure = job;
    struct cluster *cluster = procedure->job.cluster;
    int64_t now_ns = cluster->sim.now_ns;
    if (!config_is_writable(cluster)) {
        procedure_then(procedure, record, now_ns + longest_step_ns(cluster, procedure->started_ns));
        return;
    }
    int64_t write_ns = config_request(cluster, true, 1) - now_ns;
    procedure_then(procedure, procedure->after,
                   config_request(cluster, true, procedure->recorded_chunks) +
                       write_ns * cluster->release->bookkeeping_writes);
}

void procedure_record(struct procedure *procedure, int64_t chunks, job_step *after)
{
    procedure->after = after;
    procedure->recorded_chunks = chunks;
    record(procedure);
}

void procedure_await_lock(struct procedure *procedure, job_step *step)
{
    int64_t now_ns = procedure->job.cluster->sim.now_ns;
    if (now_ns - procedure->started_ns < LOCK_PATIENCE_NS) {
        procedure_then(procedure, step, now_ns + LOCK_POLL_NS);
    } else {
        procedure_refuse(procedure,
                         "another command held its lock for 5 min; start it after that one ends");
    }
}

void procedure_drop_workspace(struct procedure *procedure)
{
    int64_t *needed_bytes = &procedure->command->figures->disk_needed_bytes;
    *needed_bytes =
        max64(*needed_bytes, workspace_drop(&procedure->workspace, procedure->job.cluster));
}

static void release(struct procedure *procedure)
{
    procedure_drop_workspace(procedure);
    if (procedure->type->release) {
        procedure->type->release(procedure);
    }
    struct cluster *cluster = procedure->job.cluster;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        if (catalog_review_drain(procedure->command->catalog, i)) {
            log_add(&cluster->log, log_notice(cluster->sim.now_ns, i), "it is drained");
        }
    }
}

void procedure_end(void *job)
{
    struct procedure *procedure = job;
    release(procedure);
    command_end(procedure->command);
    job_end(&procedure->job);
}

void procedure_refuse(struct procedure *procedure, const char *format, ...)
{
    char reason[REASON_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    release(procedure);
    command_refuse(procedure->command, "%s", reason);
    job_end(&procedure->job);
}

bool procedure_refuse_draining(struct procedure *procedure, int32_t recipient)
{
    bool draining = procedure->job.cluster->shards[recipient].draining;
    if (draining) {
        procedure_refuse(procedure, "%s is being removed; choose another shard",
                         shard_name(&procedure->job.cluster->scenario->cluster, recipient));
    }
    return draining;
}
