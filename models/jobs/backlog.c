#include "models/jobs/backlog.h"

#include "models/chunks/bulk.h"
#include "models/collection/paging.h"
#include "models/traffic/items.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* With nobody to share a core with, long turns give the same result in fewer events. */
#define LONE_TURN_NS (100.0 * MILLISECOND_NS)

enum { BLOCK = ITEMS_BLOCK, LOT_SAMPLE = 1 << 17 };

struct lot {
    const struct backlog *backlog;
    struct stretch stretch;
    const struct matcher *matcher;
    int64_t sample;
    int32_t debtors;
    double share;  /* of the stretch's survivors that it changes */
    size_t purges; /* that the population had when that was found */
};

struct debt {
    struct lot *lot;
    int64_t documents;
    struct debt *next;
};

void backlog_init(struct backlog *backlog)
{
    backlog->queues =
        memory_allocate(backlog->collection->cluster->shard_total, sizeof *backlog->queues);
}

/* Returns its lot if nobody else owes work for that; the caller then frees it. */
static struct lot *drop_debt(struct backlog_queue *queue)
{
    struct debt *debt = queue->first_debt;
    struct lot *lot = --debt->lot->debtors ? NULL : debt->lot;
    queue->first_debt = debt->next;
    free(debt);
    return lot;
}

void backlog_finish(struct backlog *backlog)
{
    for (int32_t i = 0; i < backlog->collection->cluster->shard_total; i++) {
        while (backlog->queues[i].first_debt) {
            free(drop_debt(&backlog->queues[i]));
        }
        free(backlog->queues[i].documents);
    }
    free(backlog->queues);
}

static void count_pending(struct backlog *backlog, int32_t shard, int64_t documents)
{
    backlog->queues[shard].pending += documents;
    backlog->pending += documents;
    assert(backlog->queues[shard].pending >= 0);
}

static void enqueue(struct backlog *backlog, int32_t shard, int64_t document)
{
    struct backlog_queue *queue = &backlog->queues[shard];
    if (queue->end == queue->capacity && queue->first > queue->end / 2) {
        queue->end -= queue->first;
        memmove(queue->documents, queue->documents + queue->first, queue->end * sizeof document);
        queue->first = 0;
    }
    queue->documents =
        memory_reserve(queue->documents, &queue->capacity, queue->end + 1, sizeof document);
    queue->documents[queue->end++] = document;
    count_pending(backlog, shard, 1);
}

/* At most a block of them. */
static void locate(struct collection *collection, const int64_t *documents, size_t count,
                   struct item *items)
{
    items_of(collection, documents, (int32_t)count, items);
    items_find_chunks(&collection->layout.table, items, (int32_t)count);
}

void backlog_add(struct backlog *backlog, const int64_t *documents, size_t count)
{
    for (size_t done = 0; done < count; done += BLOCK) {
        struct item items[BLOCK];
        size_t size = count - done < BLOCK ? count - done : BLOCK;
        locate(backlog->collection, documents + done, size, items);
        for (size_t i = 0; i < size; i++) {
            enqueue(backlog, items[i].chunk->view.shard, items[i].document);
        }
    }
}

/* A position is a rank among the survivors. */
static int64_t lot_document_at(const void *context, int64_t position)
{
    const struct lot *lot = context;
    const struct population *population = lot->backlog->collection->population;
    int64_t document = survivors_at(&population->survivors, position);
    bool matches = !lot->matcher || matcher_matches(lot->matcher, document);
    return matches && !population_purged(population, document) ? document : -1;
}

static struct selection selection_of(const struct lot *lot)
{
    const struct collection *collection = lot->backlog->collection;
    const struct population *population = collection->population;
    struct selection selection = {
        .documents = collection->documents,
        .key = &collection->layout.codec->key,
        .first = survivors_below(&population->survivors, lot->stretch.first),
        .end = survivors_below(&population->survivors, lot->stretch.end),
        .document_at = lot_document_at,
        .context = lot,
        .sample_max = lot->sample,
    };
    /* The last of the preloaded documents must also take away the errors of earlier estimates. */
    bool last = selection.first == 0 &&
                selection.end == survivors_below(&population->survivors, population->preloaded);
    if (!lot->matcher && (last || !population->purges.count)) {
        selection.count = max64(0, selection.end - selection.first - population->purged);
    } else if (lot->purges == population->purges.count) {
        selection.count = (int64_t)(lot->share * (double)(selection.end - selection.first) + 0.5);
    }
    return selection;
}

static void note_changes(struct backlog *backlog, int64_t documents, int64_t bytes)
{
    backlog->documents += documents;
    backlog->bytes += bytes;
    backlog->collection->counters.updates += backlog->deletes ? 0 : documents;
    collection_upheave(backlog->collection);
}

/* Releases that split chunks by themselves count the whole of each updated document. */
static int64_t grow_selection(struct backlog *backlog, const struct selection *selection)
{
    struct collection *collection = backlog->collection;
    struct chunk_table *table = &collection->layout.table;
    int64_t *changes = memory_allocate(table->count, sizeof *changes), *own = changes;
    for (const struct chunk *chunk = table->first; chunk; chunk = chunk->next) {
        *own++ = chunk->changes;
    }
    int64_t documents = chunks_grow(table, selection, backlog->grow_bytes);
    own = changes;
    for (struct chunk *chunk = table->first; chunk; chunk = chunk->next) {
        int64_t mean_bytes = chunk->view.bytes / max64(1, chunk->view.documents);
        auto_split_count(backlog->traffic->splitter, collection, chunk, 0,
                         (chunk->changes - *own++) * mean_bytes);
    }
    free(changes);
    return documents;
}

static void apply_lot(struct backlog *backlog, const struct lot *lot)
{
    struct collection *collection = backlog->collection;
    struct cluster *cluster = collection->cluster;
    struct chunk_table *table = &collection->layout.table;
    struct selection selection = selection_of(lot);
    size_t size = cluster->shard_total * sizeof *table->shards;
    struct shardsim_shard *before = memcpy(memory_allocate(1, size), table->shards, size);
    int64_t documents =
        backlog->deletes ? chunks_remove(table, &selection) : grow_selection(backlog, &selection);
    int64_t bytes = 0;
    for (int32_t i = 0; i < cluster->shard_total; i++) {
        shard_allocate(&cluster->shards[i], &collection->portions[i],
                       cluster->scenario->cluster.storage);
        collection_adjust(collection, i, table->shards[i].documents - before[i].documents,
                          table->shards[i].bytes - before[i].bytes);
        bytes += llabs(table->shards[i].bytes - before[i].bytes);
    }
    free(before);
    if (backlog->deletes) {
        population_purge(collection->population, lot->matcher, lot->stretch, documents);
        collection->counters.deletions += documents;
    } else if (backlog->grow_bytes) {
        rules_add(&collection->documents->growth->rules,
                  (struct rule){lot->matcher, lot->stretch, backlog->grow_bytes});
    }
    note_changes(backlog, documents, bytes);
}

/* Sets each shard's estimated part of the lot, and its matches for each position. */
static void divide_lot(struct lot *lot, int64_t *parts)
{
    struct collection *collection = lot->backlog->collection;
    struct selection selection = selection_of(lot);
    int64_t positions = selection.end - selection.first, matches = 0;
    int64_t tries = min64(positions, lot->sample ? lot->sample : LOT_SAMPLE);
    for (int64_t i = 0; i < tries; i++) {
        int64_t first = selection.first + i * positions / tries;
        int64_t width = selection.first + (i + 1) * positions / tries - first;
        uint64_t bits = random_mix((uint64_t)(lot->stretch.first + i));
        int64_t document = lot_document_at(lot, first + (int64_t)random_below(bits, width));
        if (document >= 0) {
            struct item item;
            locate(collection, &document, 1, &item);
            parts[item.chunk->view.shard] += width;
            matches += width;
        }
    }
    lot->share = (double)matches / (double)max64(1, positions);
    lot->purges = collection->population->purges.count;
}

void backlog_add_stretch(struct backlog *backlog, struct stretch stretch,
                         const struct matcher *matcher, int64_t sample)
{
    int32_t shards = backlog->collection->cluster->shard_count;
    struct lot *lot = memory_allocate(1, sizeof *lot);
    *lot = (struct lot){backlog, stretch, matcher, sample, .debtors = 0};
    int64_t *parts = memory_allocate(shards, sizeof *parts);
    divide_lot(lot, parts);
    for (int32_t i = 0; i < shards; i++) {
        if (parts[i]) {
            struct backlog_queue *queue = &backlog->queues[i];
            struct debt *debt = memory_allocate(1, sizeof *debt);
            *debt = (struct debt){lot, parts[i], NULL};
            *(queue->first_debt ? &queue->last_debt->next : &queue->first_debt) = debt;
            queue->last_debt = debt;
            lot->debtors++;
            count_pending(backlog, i, parts[i]);
        }
    }
    free(parts);
    if (!lot->debtors) { /* Its matches are too few to take any time. */
        apply_lot(backlog, lot);
        free(lot);
    }
}

/* These two take so many documents from the queue at most, and return how many they served. */
static int64_t pay_debt(struct backlog *backlog, int32_t shard, int64_t most)
{
    struct backlog_queue *queue = &backlog->queues[shard];
    int64_t documents = min64(most, queue->first_debt->documents);
    count_pending(backlog, shard, -documents);
    queue->first_debt->documents -= documents;
    struct lot *lot = queue->first_debt->documents ? NULL : drop_debt(queue);
    if (lot) {
        apply_lot(backlog, lot);
        free(lot);
    }
    return documents;
}

static void change_document(struct backlog *backlog, const struct item *item)
{
    struct collection *collection = backlog->collection;
    if (backlog->deletes) {
        note_changes(backlog, 1,
                     collection_erase(collection, item->chunk, item->key, item->document));
    } else if (collection_update(collection, item->chunk, item->key, item->document,
                                 backlog->grow_bytes)) {
        note_changes(backlog, 1, backlog->grow_bytes);
        auto_split_count(backlog->traffic->splitter, collection, item->chunk, 0,
                         item->size_bytes + backlog->grow_bytes);
    } else {
        backlog->oversized++;
    }
}

static int64_t serve_listed(struct backlog *backlog, int32_t shard, int64_t most)
{
    struct backlog_queue *queue = &backlog->queues[shard];
    struct item items[BLOCK];
    size_t count = (size_t)min64(min64(most, BLOCK), (int64_t)(queue->end - queue->first));
    locate(backlog->collection, queue->documents + queue->first, count, items);
    queue->first += count;
    count_pending(backlog, shard, -(int64_t)count);
    int64_t served = 0;
    for (const struct item *item = items; item < items + count; item++) {
        if (!population_holds(backlog->collection->population, item->document)) {
            continue;
        }
        if (item->chunk->view.shard == shard) {
            change_document(backlog, item);
            served++;
        } else {
            enqueue(backlog, item->chunk->view.shard, item->document);
        }
    }
    return served;
}

static int64_t turn_of(const struct backlog *backlog, int32_t shard, int64_t most, double each_ns)
{
    const struct collection *collection = backlog->collection;
    const struct shard *server = &collection->cluster->shards[shard];
    each_ns *= server->slowdown;
    if (backlog->traffic->clients || collection->portions[shard].migrating) {
        return shard_slice(server, most, each_ns);
    }
    return min64(most, 1 + (int64_t)(LONE_TURN_NS / (each_ns > 1 ? each_ns : 1)));
}

/* Returns when the documents have been read and the work is done. */
static int64_t charge(const struct backlog *backlog, int32_t index, const struct search *search,
                      double cost_ns)
{
    struct collection *collection = backlog->collection;
    struct shard *shard = &collection->cluster->shards[index];
    struct sweep sweep = {search->returned == 0 ? SWEEP_READS
                          : backlog->deletes    ? SWEEP_DELETES
                                                : SWEEP_UPDATES,
                          search->indexed && !search->sequential};
    return shard_work(shard, collection->cluster->sim.now_ns, cost_ns) +
           paging_sweep(collection, index, sweep, (int64_t)search->examined);
}

int64_t backlog_work(struct backlog *backlog, int32_t shard, int64_t *allowance)
{
    struct collection *collection = backlog->collection;
    struct backlog_queue *queue = &backlog->queues[shard];
    struct shard *server = &collection->cluster->shards[shard];
    const struct portion *portion = &collection->portions[shard];
    int64_t now_ns = collection->cluster->sim.now_ns;
    int64_t open_ns = max64(server->down_until_ns, portion->open_ns[true]);
    if (now_ns < open_ns) { /* A command that blocks writes may end sooner than it says. */
        return min64(open_ns, now_ns + SECOND_NS);
    }
    struct search search = {.indexed = backlog->indexed, .sequential = backlog->sequential};
    double each_ns = cost_examine(server->hardware, search.indexed, 1);
    if (queue->mismatches) {
        int64_t examined = turn_of(backlog, shard, queue->mismatches, each_ns);
        queue->mismatches -= examined;
        search.examined = (double)examined;
        return charge(backlog, shard, &search, search.examined * each_ns);
    }
    double bytes =
        backlog->deletes ? 0 : (double)(portion_mean_bytes(portion) + backlog->grow_bytes);
    each_ns += cost_change_in_bulk(server->hardware, bytes,
                                   backlog->deletes ? collection->layout.indexes : 0);
    int64_t turn = turn_of(backlog, shard, *allowance, each_ns), served = 0;
    while (served < turn && queue->pending) {
        served += (queue->first_debt ? pay_debt : serve_listed)(backlog, shard, turn - served);
    }
    *allowance -= served;
    search.examined = search.returned = (double)served;
    int64_t done_ns = charge(backlog, shard, &search, search.returned * each_ns);
    shard_apply_on_secondaries(server, now_ns, done_ns, search.returned * each_ns);
    return shard_flush(server, now_ns, done_ns, search.returned * bytes);
}
