#include "models/jobs/move_primary.h"

#include "models/jobs/copying.h"
#include "models/jobs/procedure.h"

#include <stdlib.h>

struct primary_move {
    struct procedure procedure;
    struct cluster *cluster;
    int32_t donor, recipient;
    struct collection **collections; /* that move */
    size_t count, copied;
    int64_t locked_ns, held_until_ns;
    bool committing;
};

static void close_until(struct primary_move *move, int64_t until_ns)
{
    move->held_until_ns = until_ns;
    for (size_t i = 0; i < move->count; i++) {
        move->collections[i]->fails_writes_until_ns = until_ns;
        move->collections[i]->portions[move->donor].open_ns[true] = until_ns;
    }
}

/* A second ahead, as there may be many collections and many short steps. No client waits that out:
 * its write fails at once. */
static void hold(void *job, int64_t until_ns)
{
    struct primary_move *move = job;
    if (move->count && until_ns >= move->held_until_ns) {
        close_until(move, until_ns + SECOND_NS);
    }
}

/* The copy cannot be taken up again where it stopped. */
static const char *obstacle(void *job)
{
    const struct primary_move *move = job;
    const struct shard *shards = move->cluster->shards;
    bool copies = move->count && !move->committing;
    return copies && max64(shards[move->donor].down_until_ns,
                           shards[move->recipient].down_until_ns) > move->locked_ns
               ? "one of its two shards lost its primary; try again"
               : NULL;
}

static void release(void *job)
{
    struct primary_move *move = job;
    struct command *command = move->procedure.command;
    int64_t now_ns = move->cluster->sim.now_ns;
    close_until(move, now_ns);
    for (size_t i = 0; i < move->count; i++) {
        migrations_freeze(command->executor, move->collections[i], false);
    }
    command->figures->write_pause_ns = move->count ? now_ns - move->locked_ns : 0;
}

static void finish(void *job)
{
    free(((struct primary_move *)job)->collections);
}

static void commit(void *job)
{
    struct primary_move *move = job;
    struct command *command = move->procedure.command;
    if (procedure_refuse_draining(&move->procedure, move->recipient)) {
        return;
    }
    procedure_drop_workspace(&move->procedure);
    for (size_t i = 0; i < move->count; i++) {
        const struct shardsim_chunk *whole = &move->collections[i]->layout.table.first->view;
        command->figures->documents += whole->documents;
        command->figures->bytes += whole->bytes;
        copying_hand_over(move->collections[i], move->recipient);
    }
    command->catalog->primaries[command->phase->database] = move->recipient;
    const char *name = move->cluster->scenario->databases[command->phase->database].name;
    log_add(&move->cluster->log, log_notice(move->cluster->sim.now_ns, move->recipient),
            "it became the primary shard of %s", name ? name : "the database");
    procedure_end(move);
}

static struct consignment consignment_of(const struct primary_move *move,
                                         const struct collection *collection)
{
    const struct shardsim_chunk *whole = &collection->layout.table.first->view;
    return (struct consignment){move->recipient, (double)whole->documents, (double)whole->bytes};
}

static void copy_next(void *job);

static void build_indexes(void *job)
{
    struct primary_move *move = job;
    const struct collection *collection = move->collections[move->copied++];
    copying_add_index_build(&move->procedure.stage, move->cluster, consignment_of(move, collection),
                            collection->layout.indexes - 1);
    procedure_work(&move->procedure, copy_next);
}

static void copy_next(void *job)
{
    struct primary_move *move = job;
    if (move->copied == move->count) {
        move->committing = true;
        procedure_record(&move->procedure, 1, commit);
        return;
    }
    const struct collection *collection = move->collections[move->copied];
    struct consignment all = consignment_of(move, collection);
    copying_add_clone(&move->procedure.stage, collection, &collection->layout, &all, 1,
                      (struct copy_method){.writers = 1, .builds_indexes_last = true});
    procedure_work(&move->procedure, build_indexes);
}

static bool is_in(const struct collection *collection, size_t database)
{
    return collection->layout.spec->database == database;
}

static void lock(void *job)
{
    struct primary_move *move = job;
    struct command *command = move->procedure.command;
    struct catalog *catalog = command->catalog;
    size_t database = command->phase->database;
    struct collection *end = catalog->collections + catalog->count;
    for (const struct collection *collection = catalog->collections; collection < end;
         collection++) {
        if (is_in(collection, database) && collection->frozen) {
            procedure_await_lock(&move->procedure, lock);
            return;
        }
    }
    move->donor = catalog->primaries[database];
    if (move->donor == move->recipient) {
        procedure_end(move);
        return;
    }
    if (procedure_refuse_draining(&move->procedure, move->recipient)) {
        return;
    }
    for (struct collection *collection = catalog->collections; collection < end; collection++) {
        if (is_in(collection, database) && !collection->layout.sharded &&
            !collection->layout.placed) {
            migrations_freeze(command->executor, collection, true);
            move->collections[move->count++] = collection;
        }
    }
    move->locked_ns = move->cluster->sim.now_ns;
    procedure_record(&move->procedure, 1, copy_next);
}

void move_primary_start(struct command *command)
{
    static const struct procedure_type PRIMARY_MOVE = {hold, obstacle, release, finish};
    struct catalog *catalog = command->catalog;
    /* A refusal is logged for a collection, which should be one of this database. */
    for (size_t i = catalog->count; i-- > 0;) {
        if (is_in(&catalog->collections[i], command->phase->database)) {
            command->collection = &catalog->collections[i];
        }
    }
    struct primary_move *move = procedure_create(command, &PRIMARY_MOVE, sizeof *move);
    move->cluster = command->cluster;
    move->recipient = (int32_t)command->phase->shard;
    move->collections = memory_allocate(catalog->count, sizeof *move->collections);
    lock(move);
}
