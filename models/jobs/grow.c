#include "models/jobs/grow.h"

#include "models/chunks/bulk.h"
#include "models/collection/catalog.h"
#include "models/documents/history.h"

#include <math.h>

/* Under a rising key a step lands on one shard, so steps must be short. Any other step visits every
 * chunk, and spreads well enough to be longer. */
enum { STEPS = 2048, STEPS_PER_SPREAD = 32, PARTS_OF_CHUNK = 8 };

struct growing {
    struct job job;
    struct command *command;
    int64_t start_ns, step;
    struct collection *collection; /* the one in hand */
    struct {
        int64_t documents, until_ns;
    } grown[];
};

static void account(void *context, struct chunk *chunk, int64_t documents, int64_t bytes)
{
    const struct growing *self = context;
    collection_adjust(self->collection, chunk->view.shard, documents, bytes);
    self->collection->portions[chunk->view.shard].inserts += documents;
    auto_split_count(self->command->splitter, self->collection, chunk, 0, bytes);
}

static bool rises(const struct collection *collection)
{
    const struct shard_key *key = &collection->layout.codec->key;
    return !key->parts[0].hashed && key->parts[0].field->monotonic;
}

static void add_documents(struct growing *self, struct collection *collection, int64_t count)
{
    int64_t now_ns = self->job.cluster->sim.now_ns, first = collection->population->numbered;
    int64_t *until_ns = &self->grown[collection->number].until_ns;
    if (collection->documents->history) {
        history_record_stretch(collection->documents->history, first + count,
                               max64(*until_ns, self->start_ns), now_ns);
    }
    population_add(collection->population, count);
    self->collection = collection;
    chunks_add(&collection->layout.table,
               &(struct selection){collection->documents, &collection->layout.codec->key, first,
                                   .end = first + count},
               account, self);
    collection_upheave(collection);
    self->grown[collection->number].documents += count;
    *until_ns = now_ns;
}

static int64_t documents_due(const struct growing *self, size_t number)
{
    const struct population *population = self->command->catalog->collections[number].population;
    double seconds = (double)(self->job.cluster->sim.now_ns - self->start_ns) / SECOND_NS;
    int64_t so_far = llround(self->command->phase->growth_rates[number] * seconds);
    return min64(so_far - self->grown[number].documents, population->limit - population->numbered);
}

/* Whether the documents that are due could fill a disk, were they all to land on it. */
static bool may_fill_a_disk(const struct growing *self)
{
    const struct cluster *cluster = self->job.cluster;
    const struct catalog *catalog = self->command->catalog;
    double bytes = 0;
    for (size_t i = 0; i < catalog->count; i++) {
        const struct collection *collection = &catalog->collections[i];
        bytes += (double)documents_due(self, i) * (double)(collection->documents->mean_size_bytes +
                                                           collection->portions->index_bytes_each);
    }
    bool may = false;
    for (const struct shard *shard = cluster->shards;
         shard < cluster->shards + cluster->shard_count; shard++) {
        may |= !shard->draining && shard->hardware->disk_bytes > 0 &&
               (double)shard->allocated_bytes + bytes > shard->hardware->disk_bytes;
    }
    return may;
}

static void take_step(void *job)
{
    struct growing *self = job;
    struct command *command = self->command;
    struct cluster *cluster = command->cluster;
    const struct phase_spec *phase = command->phase;
    bool last = self->step == STEPS;
    bool spreads = self->step % STEPS_PER_SPREAD == 0 || may_fill_a_disk(self);
    for (size_t i = 0; i < command->catalog->count; i++) {
        struct collection *collection = &command->catalog->collections[i];
        int64_t count = documents_due(self, i);
        bool worthwhile = (double)count * (double)collection->documents->mean_size_bytes >=
                          (double)collection->chunk_size_bytes / PARTS_OF_CHUNK;
        if (count > 0 && (last || (worthwhile && (spreads || rises(collection))))) {
            add_documents(self, collection, count);
        }
    }
    catalog_take_stock(command->catalog);
    if (last || cluster_disk_fill(cluster) > 1) {
        job_end(&self->job);
        command_end(command);
        return;
    }
    int64_t next_ns = (int64_t)((__int128_t)phase->duration_ns * ++self->step / STEPS);
    job_then(&self->job, take_step, self->start_ns + next_ns);
}

void grow_start(struct command *command)
{
    struct growing *self =
        job_create(command->cluster, sizeof *self + command->catalog->count * sizeof *self->grown);
    self->command = command;
    self->start_ns = command->cluster->sim.now_ns;
    job_then(&self->job, take_step, self->start_ns);
}
