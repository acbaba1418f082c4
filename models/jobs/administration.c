#include "models/jobs/administration.h"

#include "models/placement/initial_chunks.h"

#include <assert.h>

void shard_collection_start(struct command *command)
{
    if (command->collection->frozen) {
        command_refuse(command, "another command is copying the collection");
        return;
    }
    shard_collection(command->collection);
    auto_split_review(command->splitter, command->collection);
    command_end(command);
}

void switch_balancer_start(struct command *command)
{
    bool starts = command->phase->kind == PHASE_START_BALANCER;
    balancer_enable(command->balancer, starts);
    auto_split_enable(command->splitter, starts || command->phase->auto_split);
    command_end(command);
}

static void end_with_notice(struct command *command, const char *notice)
{
    struct cluster *cluster = command->cluster;
    cluster_upheave(cluster);
    log_add(&cluster->log, log_notice(cluster->sim.now_ns, (int32_t)command->phase->shard), "%s",
            notice);
    command_end(command);
}

void add_shard_start(struct command *command)
{
    assert(command->phase->shard == command->cluster->shard_count);
    command->cluster->shard_count++;
    end_with_notice(command, "it was added");
}

void remove_shard_start(struct command *command)
{
    command->cluster->shards[command->phase->shard].draining = true;
    catalog_review_drain(command->catalog, (int32_t)command->phase->shard);
    end_with_notice(command, "it is to be removed");
}

/* A change of the shard key may have been refused, or be still under way. */
static bool check_key(struct command *command)
{
    const struct layout *layout = &command->collection->layout;
    bool fits = layout->sharded && layout->spec == command->phase->keyed_as;
    if (!fits) {
        command_refuse(command, "the collection is not sharded on the key that this phase uses");
    }
    return fits;
}

static void note_refusal(struct command *command)
{
    *command->setback = command->cluster->log.latest[DECISION_REFUSAL];
    command->figures->refused = true;
}

struct commit_wait {
    struct job job;
    struct command *command;
};

static void end_wait(void *job)
{
    struct commit_wait *wait = job;
    command_end(wait->command);
    job_end(&wait->job);
}

void split_start(struct command *command)
{
    struct collection *collection = command->collection;
    struct layout *layout = &collection->layout;
    if (!check_key(command)) {
        return;
    }
    for (size_t i = 0; i < command->phase->key_count; i++) {
        shardsim_key key = shard_key_encode(&layout->codec->key, command->phase->keys[i]);
        struct chunk *chunk = chunks_find(&layout->table, key);
        const char *obstacle = executor_obstacle(command->executor, collection, chunk);
        if (obstacle) {
            collection->counters.refusals++;
            log_add(&command->cluster->log,
                    collection_entry(collection, DECISION_REFUSAL, &chunk->view),
                    "no split is possible while %s", obstacle);
            note_refusal(command);
        } else if (key != chunk->view.min && key != KEY_MAX) {
            executor_split(command->executor, collection, chunk, &key, 1, "split by hand");
        }
    }
    struct commit_wait *wait = job_create(command->cluster, sizeof *wait);
    wait->command = command;
    job_then(&wait->job, end_wait, command->executor->committed_ns);
}

static void end_move(void *command, const struct move *move, enum move_outcome outcome)
{
    (void)move;
    if (outcome != MOVE_COMMITTED) {
        note_refusal(command);
    }
    command_end(command);
}

void move_start(struct command *command)
{
    const struct layout *layout = &command->collection->layout;
    if (!check_key(command)) {
        return;
    }
    shardsim_key key = shard_key_encode(&layout->codec->key, command->phase->keys[0]);
    const struct shardsim_chunk *chunk = &chunks_find(&layout->table, key)->view;
    struct move move = {.min = chunk->min,
                        .max = chunk->max,
                        .collection = command->collection,
                        .donor = chunk->shard,
                        .recipient = (int32_t)command->phase->shard,
                        .manual = true,
                        .why = "moved by hand"};
    if (move.donor == move.recipient) {
        command_end(command);
    } else if (!migration_start(command->executor, &move, end_move, command)) {
        end_move(command, &move, MOVE_FAILED);
    }
}
