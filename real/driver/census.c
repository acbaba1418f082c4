#include "real/driver/census.h"

#include "base/numbers.h"
#include "models/phase_traits.h"
#include "real/driver/history.h"

void census_init(struct census *census, struct local_cluster *cluster, const struct target *target,
                 struct arena *arena)
{
    *census = (struct census){
        .cluster = cluster,
        .arena = arena,
        .each = arena_allocate(arena, target->collection_count, sizeof *census->each),
        .count = target->collection_count,
    };
    for (size_t i = 0; i < census->count; i++) {
        const struct target_collection *names = &target->collections[i];
        census->each[i].handle = (struct handle){cluster, .names = names, .spec = names->spec};
        census->each[i].changes = -1;
    }
}

const struct handle *census_handle(struct census *census, size_t collection)
{
    census->each[collection].handle.router = census->cluster->router;
    return &census->each[collection].handle;
}

void census_note_phase(struct census *census, const struct phase_spec *phase)
{
    for (size_t i = 0; i < phase->load.operation_count; i++) {
        if (phase->load.operations[i].kind != OPERATION_QUERY) {
            census->each[phase->load.operations[i].collection].changes = -1;
        }
    }
    const struct collection_spec *subject = phase_collection(census->cluster->scenario, phase);
    if (subject && !phase_is_load(phase)) {
        census->each[subject->number].changes = -1;
    }
    for (size_t i = 0; phase->kind == PHASE_MOVE_PRIMARY && i < census->count; i++) {
        if (census->each[i].handle.spec->database == phase->database) {
            census->each[i].changes = -1;
        }
    }
}

bool census_update(struct census *census, struct error *error)
{
    for (size_t i = 0; i < census->count; i++) {
        struct census_entry *entry = &census->each[i];
        const struct handle *handle = census_handle(census, i);
        int64_t changes;
        if (!history_count(handle->router, handle->names->namespace, &changes, error)) {
            return false;
        }
        bool unchanged = changes == entry->changes && !handle->spec->ttl_index_count;
        entry->changes = changes;
        if (!unchanged && !placement_read(handle, census->arena, &entry->placement, error)) {
            return false;
        }
    }
    return true;
}

bool census_count_expired(struct census *census, int64_t *documents, struct error *error)
{
    const struct local_cluster *cluster = census->cluster;
    int64_t total = 0;
    for (size_t i = 0; scenario_expires(cluster->scenario) && i < cluster->shards_added; i++) {
        int64_t deleted;
        if (!mongo_number(cluster->shards[i].clients[0], "admin",
                          BCON_NEW("serverStatus", BCON_INT32(1)), "metrics.ttl.deletedDocuments",
                          &deleted, error)) {
            return false;
        }
        total += deleted;
    }
    *documents = total - census->expired;
    census->expired = total;
    return true;
}

static void add_sizes(struct result_shard *sum, const struct result_shard *part)
{
    sum->documents += part->documents;
    sum->chunks += part->chunks;
    sum->jumbo += part->jumbo;
    sum->orphans += part->orphans;
    sum->data_bytes += part->data_bytes;
    sum->allocated_bytes += part->allocated_bytes;
}

void census_describe(const struct census *census, struct result_phase *result)
{
    int64_t fullest = 0, total = 0, holding = 0;
    result->shard_count = census->cluster->shards_added;
    for (size_t i = 0; i < result->shard_count; i++) {
        struct result_shard *shard = &result->shards[i];
        *shard = (struct result_shard){
            .operations = shard->operations,
            .inserts = shard->inserts,
            .utilization = shard->utilization,
            .draining = census->cluster->shards[i].membership != MEMBER,
        };
        for (size_t k = 0; k < census->count; k++) {
            struct result_shard *part = &result->collections[k].shards[i];
            *part = census->each[k].placement.shards[i];
            part->draining = shard->draining;
            add_sizes(shard, part);
        }
        fullest = max64(fullest, shard->data_bytes);
        total += shard->data_bytes;
        holding += shard_is_in_use(shard);
    }
    result->size_imbalance = (double)(fullest * holding) / (double)total;
}
