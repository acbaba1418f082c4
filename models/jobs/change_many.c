#include "models/jobs/change_many.h"

#include "base/format.h"
#include "models/jobs/backlog.h"
#include "models/workload/replay.h"

#include <math.h>
#include <stdlib.h>

/* Preloaded documents that are kept as summaries are still visited one by one, if there are no more
 * than so many to look at and to change. Otherwise they change in a few lots. */
enum { VISITS_MAX = 1 << 27, CHANGES_MAX = 1 << 22, LOTS = 8 };

struct worker {
    struct timer timer;
    struct change_many *change;
    bool busy;
};

struct change_many {
    struct job job;
    struct command *command;
    struct backlog backlog;
    struct worker *workers; /* one for each shard */
};

static void finish(void *job)
{
    struct change_many *change = job;
    for (int32_t i = 0; i < change->job.cluster->shard_total; i++) {
        sim_cancel_timer(&change->job.cluster->sim, &change->workers[i].timer);
    }
    free(change->workers);
    backlog_finish(&change->backlog);
}

static void reply(void *job)
{
    struct change_many *change = job;
    struct command *command = change->command;
    command->figures->documents = change->backlog.documents;
    command->figures->bytes = change->backlog.bytes;
    if (change->backlog.oversized) {
        command_refuse(command,
                       "documents would pass MongoDB's limit of %s, and were left as they were; "
                       "grow them by less",
                       format_bytes(DOCUMENT_BYTES_MAX).text);
    } else {
        command_end(command);
    }
    job_end(&change->job);
}

/* Sets going each shard that has work, as a document that moves may give it some. */
static void wake_workers(struct change_many *change, int64_t at_ns)
{
    struct cluster *cluster = change->job.cluster;
    const struct hardware *hardware = &cluster->hardware;
    bool busy = false;
    int64_t detour_ns = 0;
    for (int32_t i = 0; i < cluster->shard_count; i++) {
        struct worker *worker = &change->workers[i];
        if (!worker->busy && backlog_has_work(&change->backlog, i)) {
            worker->busy = true;
            sim_set_timer(&cluster->sim, &worker->timer, at_ns);
        }
        busy |= worker->busy;
        detour_ns = max64(detour_ns, cluster->shards[i].detour_ns);
    }
    if (!busy) {
        job_then(&change->job, reply, at_ns + detour_ns + (int64_t)(2 * hardware->network_ns));
    }
}

static void take_turn(void *owner)
{
    struct worker *worker = owner;
    struct change_many *change = worker->change;
    struct sim *sim = &change->job.cluster->sim;
    int32_t shard = (int32_t)(worker - change->workers);
    worker->busy = backlog_has_work(&change->backlog, shard);
    if (worker->busy) {
        sim_set_timer(sim, &worker->timer,
                      backlog_work(&change->backlog, shard, &(int64_t){INT64_MAX}));
    } else {
        wake_workers(change, sim->now_ns);
    }
}

/* How the shards look for the matches, and how many documents they are likely to meet. */
struct search_plan {
    struct access access;
    double matches, candidates; /* as shares of the collection */
};

static struct search_plan plan_of(const struct command *command)
{
    const struct population *population = command->collection->population;
    struct replay_player *player =
        replay_player_create(command->phase->statement, command->cluster->scenario,
                             population->spec, population->documents, population->shard_key);
    struct operation operation;
    replay_player_operation(player, 0, population->stored_end, &operation);
    double documents = (double)max64(1, population->stored_end);
    struct search_plan plan = {*operation.access, operation.matches / documents,
                               operation.candidates / documents};
    replay_player_destroy(player);
    return plan;
}

static void queue_each(struct backlog *backlog, const struct matcher *matcher,
                       struct stretch stretch)
{
    enum { BLOCK = 256 };
    const struct population *population = backlog->collection->population;
    int64_t documents[BLOCK];
    size_t count = 0;
    for (int64_t document = stretch.first; document < stretch.end; document++) {
        if (document % BLOCK == 0) { /* Long stretches may have been deleted. */
            document = survivors_at(&population->survivors,
                                    survivors_below(&population->survivors, document));
        }
        if (document < stretch.end && matcher_matches(matcher, document) &&
            population_holds(population, document)) {
            documents[count++] = document;
        }
        if (count == BLOCK) {
            backlog_add(backlog, documents, count);
            count = 0;
        }
    }
    backlog_add(backlog, documents, count);
}

static void queue_matches(struct backlog *backlog, const struct replay *statement, double share)
{
    struct population *population = backlog->collection->population;
    const struct matcher *matcher =
        matcher_create(statement, population->documents, &population->arena);
    bool whole;
    struct stretch stretch = matcher_narrow(matcher, population->stored_end, &whole);
    struct stretch old = {stretch.first, min64(stretch.end, population->preloaded)};
    int64_t visits = population_survivors_in(population, old);
    double changes = fmin((double)visits, share * (double)population->stored_end);
    if (!chunks_are_exact(&backlog->collection->layout.table) &&
        (visits > VISITS_MAX || changes > CHANGES_MAX)) {
        int64_t width = (old.end - old.first + LOTS - 1) / LOTS;
        for (int64_t first = old.first; first < old.end; first += width) {
            backlog_add_stretch(backlog, (struct stretch){first, min64(first + width, old.end)},
                                whole && backlog->deletes ? NULL : matcher, 0);
        }
        stretch.first = old.end;
    }
    queue_each(backlog, matcher, stretch);
}

/* Without an index a shard reads all that it stores. With one, what it reads in vain lies among the
 * matches. */
static void queue_mismatches(struct backlog *backlog, const struct search_plan *plan)
{
    const struct collection *collection = backlog->collection;
    double in_vain = fmax(0, plan->candidates - plan->matches);
    for (int32_t i = 0; i < collection->cluster->shard_count; i++) {
        struct backlog_queue *queue = &backlog->queues[i];
        int64_t stored = collection->portions[i].documents;
        double basis = backlog->pending ? (double)collection->layout.table.documents *
                                              (double)queue->pending / (double)backlog->pending
                                        : (double)stored;
        int64_t others = max64(0, stored - queue->pending);
        queue->mismatches = backlog->indexed ? min64(others, (int64_t)(in_vain * basis)) : others;
    }
}

void change_many_start(struct command *command)
{
    struct cluster *cluster = command->cluster;
    const struct hardware *hardware = &cluster->hardware;
    if (cluster->sim.now_ns < command->collection->fails_writes_until_ns) {
        command_refuse(command, "writes to the collection fail while its database is moved; "
                                "send it before or after that");
        return;
    }
    struct search_plan plan = plan_of(command);
    struct change_many *change = job_create(cluster, sizeof *change);
    change->job.finish = finish;
    change->command = command;
    change->backlog = (struct backlog){
        .collection = command->collection,
        .traffic = command->traffic,
        .deletes = command->phase->kind == PHASE_DELETE_MANY,
        .grow_bytes = (int32_t)command->phase->grow_bytes,
        .indexed = plan.access.indexed,
        .sequential = plan.access.sequential,
    };
    backlog_init(&change->backlog);
    change->workers = memory_allocate(cluster->shard_total, sizeof *change->workers);
    for (int32_t i = 0; i < cluster->shard_total; i++) {
        struct worker *worker = &change->workers[i];
        *worker = (struct worker){.timer = {.fire = take_turn, .owner = worker}, .change = change};
    }
    queue_matches(&change->backlog, command->phase->statement, plan.matches);
    queue_mismatches(&change->backlog, &plan);
    double request_ns = 2 * hardware->network_ns + hardware->write_request_ns + hardware->plan_ns +
                        cost_route(hardware, true, cluster->shard_count, 0, 0);
    wake_workers(change, cluster->sim.now_ns + (int64_t)request_ns);
}
