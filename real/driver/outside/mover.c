#include "real/driver/outside/mover.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { CHUNK_TOO_BIG = 153 };

static void *mover_main(void *argument)
{
    struct mover *mover = argument;
    const struct local_cluster *cluster = mover->link->cluster;
    mongoc_client_t *router = mongo_connect(cluster->routers[0]->port, cluster->request_limit_ns);
    bson_t reply;
    mover->committed = mongo_run(router, "admin", mover->command, &reply, &mover->failure);
    mover->code = member_number(&reply, "code");
    mover->end_ns = link_now_ns(mover->link);
    bson_destroy(&reply);
    mongoc.client_destroy(router);
    mover->ended = true;
    sem_post(mover->bell);
    return NULL;
}

static struct chunk *chunk_of(struct mirror *mirror, const struct planned_move *move)
{
    struct chunk *chunk = chunks_find(&mirror->table, move->min);
    bool same = chunk->view.min == move->min && chunk->view.max == move->max &&
                chunk->view.shard == move->donor;
    return same && !mirror->held ? chunk : NULL;
}

static int64_t documents_in(const struct chunk *chunk, int64_t bytes)
{
    return max64(1, bytes / max64(1, chunk->view.bytes / max64(1, chunk->view.documents)));
}

struct mover *mover_start(struct mirror *mirror, const struct planned_move *move, sem_t *bell)
{
    struct link *link = mirror->link;
    struct chunk *chunk = chunk_of(mirror, move);
    if (!chunk || !link_is_well(link)) {
        return NULL;
    }
    int64_t size_bytes = mirror_chunk_size_bytes(mirror);
    bool has_move_range = link->cluster->scenario->cluster.release->features & FEATURE_MOVE_RANGE;
    bool by_range = move->cuts_range && has_move_range;
    if (move->cuts_range && !by_range && chunk->view.bytes > size_bytes) {
        mirror_cut_after(mirror, chunk, documents_in(chunk, size_bytes));
    }
    struct mover *mover = memory_allocate(1, sizeof *mover);
    mover->move = *move;
    mover->move.max = chunk->view.max;
    mover->bytes = by_range ? min64(chunk->view.bytes, size_bytes) : chunk->view.bytes;
    mover->start_ns = link_now_ns(link);
    mover->link = link;
    mover->bell = bell;
    mover->command = BCON_NEW(by_range ? "moveRange" : "moveChunk",
                              BCON_UTF8(mirror->names->namespace), by_range ? "toShard" : "to",
                              BCON_UTF8(link->cluster->shards[move->recipient].name));
    if (by_range) {
        keys_append(&mirror->keys, mover->command, "min", chunk->view.min);
    } else {
        keys_append_bounds(&mirror->keys, mover->command, chunk->view.min, chunk->view.max);
    }
    if (!has_move_range) { /* a router of that age may not know the cluster's size yet */
        BSON_APPEND_INT64(mover->command, "maxChunkSizeBytes", size_bytes);
    }
    int failure = pthread_create(&mover->thread, NULL, mover_main, mover);
    if (failure) {
        error_system(&link->error, "cannot start a thread: %s", strerror(failure));
        bson_destroy(mover->command);
        free(mover);
        return NULL;
    }
    return mover;
}

void mover_join(struct mover *mover)
{
    pthread_join(mover->thread, NULL);
}

bool mover_conclude(const struct mover *mover, struct mirror *mirror)
{
    if (!mover->committed) {
        link_note_failure(mirror->link, mover->code, &mover->failure);
    }
    mirror->standing.upheavals++;
    mirror_read_table(mirror); /* a move that reports an error may have committed all the same */
    struct chunk *chunk = chunk_of(mirror, &mover->move);
    if (mover->code != CHUNK_TOO_BIG || !chunk) {
        return mover->committed;
    }
    int64_t documents =
        min64(documents_in(chunk, mirror_chunk_size_bytes(mirror)), chunk->view.documents / 2);
    if (!mirror_cut_after(mirror, chunk, documents)) {
        mirror_flag_jumbo(mirror, chunk);
    }
    return true;
}
