#include "models/placement/auto_merge.h"

/* Snapshots and transactions may still need to know a younger chunk's last owner. */
#define HISTORY_NS (5 * MINUTE_NS)

static bool belong_together(const struct shardsim_chunk *a, const struct shardsim_chunk *b)
{
    return a->shard == b->shard && a->zone == b->zone && !a->jumbo && !b->jumbo;
}

static bool is_ready(const struct executor *executor, const struct collection *collection,
                     const struct chunk *chunk)
{
    return executor->cluster->sim.now_ns - chunk->view.moved_ns > HISTORY_NS && !chunk->pins &&
           !executor_obstacle(executor, collection, chunk);
}

bool auto_merge(struct executor *executor, struct collection *collection)
{
    struct chunk_table *table = &collection->layout.table;
    shardsim_key from = table->unmerged_from, left_from = KEY_MAX;
    for (struct chunk *first = chunks_find(table, from - (from > KEY_MIN)); first;
         first = first->next) {
        size_t count = 0;
        for (const struct chunk *next = first->next;
             next && belong_together(&first->view, &next->view); next = next->next) {
            if (!is_ready(executor, collection, first) || !is_ready(executor, collection, next)) {
                left_from = left_from == KEY_MAX ? first->view.min : left_from;
                break;
            }
            count++;
        }
        if (count) {
            executor_merge(executor, collection, first, count, "auto-merger");
        }
    }
    chunks_free_retired(table);
    table->unmerged_from = left_from;
    return left_from == KEY_MAX;
}
