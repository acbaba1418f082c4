#include "models/jobs/command.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

void command_end(struct command *command)
{
    assert(!command->over);
    command->over = *command->wake = true;
}

void command_refuse(struct command *command, const char *format, ...)
{
    char reason[REASON_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    struct log *log = &command->cluster->log;
    log_add(log, collection_entry(command->collection, DECISION_REFUSAL, NULL), "%s", reason);
    command->collection->counters.refusals++;
    command->figures->refused = true;
    *command->setback = log->latest[DECISION_REFUSAL];
    command_end(command);
}

void command_install_layout(struct command *command, const struct layout *layout)
{
    struct collection *collection = &command->catalog->collections[layout->spec->number];
    bool frozen = collection->frozen;
    assert(layout->table.documents == collection->layout.table.documents);
    migrations_freeze(command->executor, collection, true);
    auto_split_cancel(collection);
    collection_replace_layout(collection, layout);
    balancer_forget(command->balancer, collection);
    auto_split_review(command->splitter, collection);
    traffic_rekey(command->traffic, collection);
    migrations_freeze(command->executor, collection, frozen);
}

void command_drop_old_copy(struct command *command, struct collection *collection)
{
    struct cluster *cluster = command->cluster;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        orphans_drop(command->executor->orphans[i], collection);
        shard_drop_files(&cluster->shards[i], &collection->portions[i],
                         cluster->scenario->cluster.storage);
    }
}
