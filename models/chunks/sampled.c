#include "models/chunks/sampled.h"

#include "base/numbers.h"
#include "models/chunks/chunk_table.h"

#include <math.h>

/* The same shard's next chunk that has keys up to `last`, or NULL. */
static struct chunk *next_reached(const struct holding *holding, const struct chunk *chunk,
                                  shardsim_key last)
{
    if (!chunk->next || chunk->view.max > last) {
        return NULL;
    }
    struct chunk *next = chunk->next->view.shard == chunk->view.shard
                             ? chunk->next
                             : key_map_ceiling(&holding->chunks, chunk->view.max);
    return next && next->view.min <= last ? next : NULL;
}

bool sampled_admits(struct sampled *sampled, int64_t now_ns, double *weight)
{
    if (sampled->most_per_second <= 0) {
        sampled->passed_weight = 0;
        return false;
    }
    int64_t gap_ns = (int64_t)fmin(SECOND_NS / sampled->most_per_second, DAY_NS);
    if (sampled->count && now_ns < sampled->turn_ns + gap_ns) {
        sampled->passed_weight += *weight;
        return false;
    }
    sampled->turn_ns = max64(sampled->count ? sampled->turn_ns + gap_ns : now_ns, now_ns - gap_ns);
    *weight += sampled->passed_weight;
    sampled->passed_weight = 0;
    return true;
}

void chunks_sample(struct chunk_table *table, struct chunk *chunk,
                   struct shardsim_operation operation)
{
    struct holding *holding = &table->holdings[chunk->view.shard];
    struct sampled *sampled = &holding->sampled;
    size_t place = sampled->count++ % SHARDSIM_OPERATIONS_MAX;
    sampled->operations = memory_reserve(sampled->operations, &sampled->capacity, place + 1,
                                         sizeof *sampled->operations);
    sampled->operations[place] = operation;

    double reached = 0;
    for (const struct chunk *each = chunk; each;
         each = next_reached(holding, each, operation.last)) {
        reached++;
    }
    for (; chunk; chunk = next_reached(holding, chunk, operation.last)) {
        shardsim_key key = operation.first > chunk->view.min ? operation.first : chunk->view.min;
        chunk_load_add(&chunk->load, table->load_bucket_ns, operation.at_ns, key,
                       operation.weight / reached);
    }
}

size_t sampled_since(const struct sampled *sampled, int64_t since_ns,
                     struct shardsim_operation operations[SHARDSIM_OPERATIONS_MAX])
{
    size_t count = 0;
    uint64_t end = sampled->count;
    for (uint64_t n = end < SHARDSIM_OPERATIONS_MAX ? 0 : end - SHARDSIM_OPERATIONS_MAX; n < end;
         n++) {
        operations[count] = sampled->operations[n % SHARDSIM_OPERATIONS_MAX];
        count += operations[count].at_ns >= since_ns;
    }
    return count;
}
