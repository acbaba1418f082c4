#include "models/balancers/adaptive/transfer.h"

#include "base/numbers.h"
#include "models/balancers/builtin.h"

#include <math.h>

enum { MERGES_PER_MOVE = 32 };

bool may_take(const struct shardsim_cluster *cluster, int32_t shard,
              const struct shardsim_chunk *chunk)
{
    return !chunk->jumbo && shardsim_accepts(cluster, shard, chunk) &&
           !shardsim_has_orphans(cluster, shard, chunk);
}

static const char *reason_for(const struct transfer *transfer)
{
    static const char *const reasons[] = {
        [SEGMENT_RANGE] = "a hot range",
        [SEGMENT_KEY] = "a hot key",
        [SEGMENT_TOP] = "the newest keys",
        [SEGMENT_LATEST] = "the latest documents",
        [SEGMENT_AHEAD] = "ahead of a drifting load",
    };
    return reasons[transfer->is_wide ? SEGMENT_RANGE : transfer->kind];
}

/* Makes the key a bound between chunks, if the donor owns it. */
static bool cut_at(struct shardsim_cluster *cluster, const struct transfer *transfer,
                   shardsim_key key)
{
    const struct shardsim_chunk *chunk = shardsim_chunk_at(cluster, key);
    return chunk->shard != transfer->donor || key == chunk->min || key >= chunk->max ||
           shardsim_split(cluster, chunk, key, reason_for(transfer));
}

/* Every move has its overhead, so this makes the chunk as large as a move may be. */
static bool fit_to_a_move(struct shardsim_cluster *cluster, const struct transfer *transfer,
                          const struct shardsim_chunk *chunk)
{
    for (int merges = 0; merges < MERGES_PER_MOVE && chunk->max < transfer->max; merges++) {
        const struct shardsim_chunk *next = shardsim_next_chunk(cluster, chunk);
        if (next->shard != chunk->shard || next->zone != chunk->zone ||
            (double)(chunk->bytes + next->bytes) > largest_move_bytes(cluster) ||
            !may_take(cluster, transfer->recipient, next) ||
            !shardsim_merge(cluster, chunk, "to go in one move")) {
            break;
        }
    }
    double moves = ceil((double)chunk->bytes / largest_move_bytes(cluster));
    if (moves <= 1) {
        return true;
    }
    shardsim_key key = shardsim_key_at(cluster, chunk, (int64_t)((double)chunk->documents / moves));
    /* If one key fills it, the donor will flag it as jumbo. */
    key = key > shardsim_key_at(cluster, chunk, 0) ? key : key_after(cluster, chunk, key);
    return key == chunk->max || cut_at(cluster, transfer, key);
}

void transfer_start(struct shardsim_cluster *cluster, struct transfer *transfer)
{
    shardsim_key asked_to = transfer->min;
    bool is_cut_out = transfer_is_open(transfer) && cut_at(cluster, transfer, transfer->max) &&
                      cut_at(cluster, transfer, transfer->min);
    int moves = !is_cut_out ? 0 : transfer->is_wide ? WIDE_MOVES_MAX : MOVES_MAX;
    for (const struct shardsim_chunk *chunk = chunk_from(cluster, transfer->donor, transfer->min);
         moves-- > 0 && chunk && chunk->max <= transfer->max &&
         may_take(cluster, transfer->recipient, chunk) && fit_to_a_move(cluster, transfer, chunk);
         chunk = shardsim_next_chunk_on(cluster, transfer->donor, chunk)) {
        shardsim_move(cluster, chunk, transfer->recipient, reason_for(transfer));
        asked_to = chunk->max;
    }
    transfer->max = asked_to;
}

struct delivery transfer_collect(const struct shardsim_cluster *cluster,
                                 const struct transfer *transfer, int64_t since_ns)
{
    struct delivery moved = {0};
    if (!transfer_is_open(transfer)) {
        return moved;
    }
    for (const struct shardsim_chunk *chunk =
             chunk_from(cluster, transfer->recipient, transfer->min);
         chunk && chunk->min < transfer->max;
         chunk = shardsim_next_chunk_on(cluster, transfer->recipient, chunk)) {
        if (chunk->moved_ns >= since_ns) {
            moved.documents += chunk->documents;
            moved.bytes += chunk->bytes;
            moved.ended_ns = max64(moved.ended_ns, chunk->moved_ns);
            moved.moves++;
        }
    }
    return moved;
}
