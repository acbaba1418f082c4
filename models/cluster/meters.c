#include "models/cluster/meters.h"

#include "base/memory.h"
#include "models/chunks/chunk_table.h"

void key_meter_take(struct key_meter *meter, const shardsim_key *key)
{
    meter->samples =
        memory_reserve(meter->samples, &meter->capacity, meter->count + 1, sizeof *meter->samples);
    meter->samples[meter->count++] =
        (struct key_sample){*key, meter->gap + 1, chunks_find(meter->table, *key)->view.shard};
    meter->gap = meter->left = (int64_t)meter->count / 32;
}

void key_meter_clear(struct key_meter *meter)
{
    meter->count = 0;
    meter->gap -= meter->left;
    meter->left = 0;
}
