#include "models/cluster/meters.h"

#include "base/memory.h"
#include "models/chunks/chunk_table.h"

void key_meter_take(struct key_meter *meter, shardsim_key key)
{
    meter->samples =
        memory_reserve(meter->samples, &meter->capacity, meter->count + 1, sizeof *meter->samples);
    meter->samples[meter->count++] =
        (struct key_sample){key, meter->passed, chunks_find(meter->table, key)->view.shard};
    meter->passed = 0;
    meter->stride = 1 + (int64_t)meter->count / 32;
}
