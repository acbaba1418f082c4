#include "models/chunks/key_select.h"

#include "sim/random.h"

int keys_compare(const void *a, const void *b)
{
    shardsim_key x = *(const shardsim_key *)a;
    shardsim_key y = *(const shardsim_key *)b;
    return (x > y) - (x < y);
}

struct key_run key_select(shardsim_key *keys, size_t count, int64_t rank)
{
    for (int64_t skipped = 0;;) {
        shardsim_key pivot = keys[random_below(random_mix(count), count)];
        int64_t below = 0;
        int64_t above = 0;
        for (size_t i = 0; i < count; i++) {
            below += keys[i] < pivot;
            above += pivot < keys[i];
        }
        struct key_run run = {pivot, skipped + below, skipped + (int64_t)count - above};
        if (rank >= run.first && rank < run.end) {
            return run;
        }
        /* Flipping every bit reverses the order, so one loop keeps either side. */
        shardsim_key flip = rank < run.first ? 0 : ~(shardsim_key)0;
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            keys[kept] = keys[i];
            kept += (keys[i] ^ flip) < (pivot ^ flip);
        }
        skipped = flip ? run.end : skipped;
        count = kept;
    }
}
